import { readableShell } from '../../shared/plan/shell.ts';
import { quoted } from '../../shared/shell-words.ts';
import { NO_SPEND } from '../../shared/spend.ts';
import { shellCommand } from '../process/platform.ts';
import type { Adapter } from './adapter.ts';
import type { CommandCall } from './call.ts';
import { describeEnding } from './failures.ts';
import { plainOutputParser } from './plain-output.ts';

export function commandAdapter({ command }: CommandCall): Adapter {
  const isShell = typeof command === 'string';
  return {
    format: 'text',
    prompt: isShell ? readableShell(command) : command.map(quoted).join(' '),
    launch() {
      const program = isShell ? shellCommand(command) : { file: command[0] ?? '', args: command.slice(1) };
      return { ...program, stdin: '', env: {} };
    },
    createParser: () =>
      plainOutputParser({
        spend: () => NO_SPEND,
        failure: (ending) =>
          ending.code === 0
            ? undefined
            : { problem: { code: 'command', message: `The command ${describeEnding(ending)}` } },
      }),
  };
}
