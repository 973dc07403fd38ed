import type { HarnessInfo } from './harness-info.ts';

export const generic: HarnessInfo = {
  title: 'Another program',
  keys: ['cmd_template'],
  template: {
    hint: '{prompt}, {prompt_file}, {instructions}, {workspace} and {model} are replaced.',
    example: '[my-agent, "{prompt}"]',
    placeholder: 'my-agent\n--message\n{prompt}',
  },
  isPlainProgram: true,
  readOnly: null,
  isReadOnly: () => false,
  describeAccess: (_agent, _isReadOnly, program) => program,
  describeAbility: () => 'a custom program. Use it only if the goal asks for it',
  hasSessions: false,
  providers: [],
  settingsNames: [],
  executes: { settings: [] },
  stateVariables: [],
  advice: { logIn: 'Log in to that program, or check its API key.' },
};
