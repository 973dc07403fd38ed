import type { Run } from '../../../shared/run/model/state.ts';
import { visible } from '../../../shared/text.ts';
import type { Paint } from './terminal.ts';

/** All that a coordinator's run would execute, with nothing cut and nothing hidden. */
export function proposalLines({ proposal }: Run, paint: Paint): string[] {
  const escaped = (text: string): string => visible(text).replaceAll('\n', '\\n');
  return [
    paint('yellow', 'An agent has proposed this run. Once approved, it executes these with your rights:'),
    ...(proposal?.commands ?? []).flatMap(({ source, purpose, command }) => [
      `  ${paint('bold', escaped(purpose))}  ${paint('dim', escaped(source))}`,
      ...visible(command)
        .split('\n')
        .map((line) => `    ${paint('plain', line)}`),
    ]),
  ];
}
