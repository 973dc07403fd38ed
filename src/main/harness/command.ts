import { readableShell } from '../../shared/plan/shell.ts';
import { quoted } from '../../shared/shell-words.ts';
import { NO_SPEND } from '../../shared/spend.ts';
import { shellCommand } from '../process/platform.ts';
import type { Adapter, Failure, ProcessEnd } from './common/adapter.ts';
import type { CommandCall } from './common/call.ts';
import { describeExit } from './common/failures.ts';
import { plainOutputParser } from './common/plain-output.ts';

function failure(ending: ProcessEnd): Failure | undefined {
  if (ending.code === 0) return undefined;
  return { problem: { code: 'command', message: `The command ${describeExit(ending)}` } };
}

export function commandAdapter({ command }: CommandCall): Adapter {
  const isShell = typeof command === 'string';
  return {
    format: 'text',
    prompt: isShell ? readableShell(command) : command.map(quoted).join(' '),
    launch() {
      const program = isShell ? shellCommand(command) : { file: command[0] ?? '', args: command.slice(1) };
      return { ...program, stdin: '', env: {} };
    },
    createParser: () => plainOutputParser({ spend: () => NO_SPEND, failure }),
  };
}
