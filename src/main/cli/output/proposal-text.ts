import type { Run } from '../../../shared/run/model/state.ts';
import { describeHeld } from '../../../shared/run/views/edit-text.ts';
import { visible } from '../../../shared/text.ts';
import type { Paint } from './terminal.ts';

/** All that a coordinator's run or edit would execute, with nothing cut and nothing hidden. */
export function proposalLines(run: Run, paint: Paint): string[] {
  const { held, proposal } = run;
  const escaped = (text: string): string => visible(text).replaceAll('\n', '\\n');
  return [
    paint(
      'yellow',
      held
        ? 'An agent in a chat wants to change this run:'
        : 'An agent has proposed this run. Once approved, it executes these with your rights:',
    ),
    ...(held ? describeHeld(run, held) : []).map((line) => paint('plain', `  ${escaped(line)}`)),
    ...((held ?? proposal)?.commands ?? []).flatMap(({ source, purpose, command }) => [
      `  ${paint('bold', escaped(purpose))}  ${paint('dim', escaped(source))}`,
      ...visible(command)
        .split('\n')
        .map((line) => `    ${paint('plain', line)}`),
    ]),
  ];
}
