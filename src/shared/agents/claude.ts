import type { HarnessInfo } from './harness-info.ts';

/** A rule for a tool that changes nothing on disk, such as `Read` or `Read(src/**)`. */
const HARMLESS_RULE = /^(Read|Grep|Glob|LS|NotebookRead|WebFetch|WebSearch|TodoWrite)(\(|$)/;

export const claude: HarnessInfo = {
  title: 'Claude Code',
  keys: ['allowed_tools', 'skip_permissions'],
  readOnly: { allowed_tools: ['Read', 'Grep', 'Glob'] },
  isReadOnly: ({ allowed_tools: rules, skip_permissions: skips }) =>
    !skips && (rules?.every((rule) => HARMLESS_RULE.test(rule)) ?? false),
  unsafe: {
    key: 'skip_permissions',
    value: true,
    warning: 'no permission checks (skip_permissions)',
    badge: 'skips permissions',
  },
  describeAccess: ({ allowed_tools: rules, skip_permissions: skips }, isReadOnly) =>
    skips ? 'no permission checks' : isReadOnly ? 'read-only' : (rules?.join(', ') ?? 'edits and runs'),
  describeAbility: ({ allowed_tools: rules }) => rules && `has only the tools ${rules.join(', ')}`,
  hasSessions: true,
  resumeArgs: (session) => ['--resume', session],
  providers: ['anthropic'],
  settingsNames: ['CLAUDE.md', 'CLAUDE.local.md', '.claude', '.mcp.json'],
  executes: { settings: ['.claude/settings.json', '.claude/settings.local.json', '.mcp.json'] },
  stateVariables: ['CLAUDE_CONFIG_DIR', 'CLAUDE_CODE_TMPDIR'],
  advice: {
    install: 'Install Claude Code (`npm install -g @anthropic-ai/claude-code`), or set `bin` to its path.',
    logIn: 'Run `claude auth login`, or check ANTHROPIC_API_KEY.',
  },
};
