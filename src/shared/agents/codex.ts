import type { HarnessInfo } from './harness-info.ts';

export const codex: HarnessInfo = {
  title: 'Codex',
  keys: ['sandbox', 'network'],
  defaults: { sandbox: 'workspace-write' },
  readOnly: { sandbox: 'read-only' },
  isReadOnly: ({ sandbox }) => sandbox === 'read-only',
  unsafe: {
    key: 'sandbox',
    value: 'danger-full-access',
    warning: 'no sandbox (danger-full-access)',
    badge: 'full access',
  },
  isOffline: ({ sandbox, network }) => sandbox === 'workspace-write' && !network,
  describeAccess: ({ sandbox }) => sandbox,
  hasSessions: true,
  // Without -C, Codex goes back to the session's first folder, which is another task's clone by now.
  resumeArgs: (session, dir) => ['resume', '-C', dir, session],
  providers: ['openai'],
  settingsNames: ['AGENTS.md', 'AGENTS.override.md', '.codex', '.agents'],
  executes: { settings: ['.codex/hooks.json', '.codex/config.toml'] },
  stateVariables: ['CODEX_HOME'],
  advice: {
    install: 'Install Codex (`npm install -g @openai/codex`), or set `bin` to its path.',
    logIn: 'Run `codex login`, or check the API key of its model provider.',
  },
};
