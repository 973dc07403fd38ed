# yaml-language-server: $schema=../resources/plan.schema.json
# Codex and Claude Code each try a fix. The test drops a wrong one, and you choose among the rest.
# Run it with --arg bug="what goes wrong".
name: Fix a hard bug
args:
  bug:
budget: { max_tokens: 30M }
setup: npm ci
agents:
  codex: { harness: codex }
  claude: { harness: claude }

tasks:
  - id: reproduce
    prompt: "Write a test that fails because of this bug, and do not fix it: {{args.bug}}"

  - id: fix
    depends_on: [reproduce]
    prompt: "Fix this bug at its cause, without changing the new test: {{args.bug}}"
    best_of: [codex, claude]
    verify: npm test
    retries: 1
    review: true
    judge: me
