import { CommanderError } from 'commander';
import { type ErrorCode, type Problem, toProblem } from '../../shared/problem.ts';
import { prepareOwner } from '../client/owner-process.ts';
import type { Launcher } from './commands/open.ts';
import { EXIT } from './output/exit-status.ts';
import { noteProblem, printJson } from './output/terminal.ts';
import { createProgram } from './program.ts';

const BAD_INPUT: readonly ErrorCode[] = ['bad_input', 'invalid_plan', 'unknown_agent', 'not_a_repository', 'not_found'];

const STARTS_TASKS = ['do', 'followup', 'run', 'resume', 'demo', 'plan'];

/** Runs one command line and gives its exit status. */
export async function runCli(argv: string[], launcher: Launcher): Promise<number> {
  if (STARTS_TASKS.includes(argv[2] ?? '') && !argv.includes('--detach')) prepareOwner();
  // `fanfold diff | head` closes the pipe early, and a closed terminal must not cut short the stopping of a run.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  let status: number = EXIT.ok;
  try {
    await createProgram(launcher, (result) => {
      status = result;
    }).parseAsync(argv, { from: 'node' });
    return status;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.ok;
    const problem = error instanceof CommanderError ? usageProblem(error) : toProblem(error);
    noteProblem(problem);
    if (argv.includes('--json')) printJson({ error: problem });
    return BAD_INPUT.includes(problem.code) ? EXIT.badInput : EXIT.failed;
  }
}

function usageProblem({ message }: CommanderError): Problem {
  return {
    code: 'bad_input',
    message: message.replace(/^error: /, ''),
    next: '`fanfold --help` lists the commands, and `fanfold COMMAND --help` their options.',
  };
}
