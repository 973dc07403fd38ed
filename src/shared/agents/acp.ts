import type { HarnessInfo } from './harness-info.ts';

const OPENCODE_CONFIGS = ['opencode.json', 'opencode.jsonc'];

/** Any agent that speaks the Agent Client Protocol, which does not say how a person reopens a session. */
export const acp: HarnessInfo = {
  title: 'An ACP agent',
  keys: ['read_only', 'cmd_template'],
  template: {
    hint: 'It must start the agent in Agent Client Protocol mode.',
    example: '[opencode, acp]',
    placeholder: 'opencode\nacp',
  },
  readOnly: { read_only: true },
  isReadOnly: ({ read_only }) => read_only === true,
  describeAccess: (_agent, isReadOnly, program) => (isReadOnly ? `${program} · read-only` : program),
  hasSessions: true,
  providers: ['anthropic', 'openai'],
  settingsNames: [...OPENCODE_CONFIGS, '.opencode', 'GEMINI.md', '.gemini', '.cursor', '.cursorrules'],
  executes: {
    settings: [...OPENCODE_CONFIGS, ...OPENCODE_CONFIGS.map((name) => `.opencode/${name}`), '.gemini/settings.json'],
    modules: '.opencode/{plugin,plugins,tool,tools}/*.{js,ts}',
  },
  stateVariables: [],
  advice: { logIn: 'Log in with that program (for OpenCode, `opencode auth login`), or check its API key.' },
};
