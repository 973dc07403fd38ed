// What the commands' definitions share.

import type { Command } from 'commander';
import { count, dollars } from './arguments.ts';

export const RUN = 'an id, the start of one, or "last"';
export const DETACH = 'print the report so far and return, while the run goes on';

export interface Grammar {
  /** Adds a command that takes `--repo` and `--json`. */
  command(name: string, description: string): Command;
  /** An action whose code is loaded only when it runs, which keeps start-up short. */
  lazy<Args extends unknown[]>(
    load: () => Promise<(...args: Args) => Promise<number>>,
  ): (...args: Args) => Promise<void>;
}

export function grammarOf(program: Command, setStatus: (status: number) => void): Grammar {
  return {
    command: (name, description) =>
      program
        .command(name)
        .description(description)
        .option('--repo <DIR>', 'the repository (default: here)')
        .option('--json', 'print JSON'),
    lazy:
      (load) =>
      async (...args) =>
        setStatus(await (await load())(...args)),
  };
}

export function withLimits(command: Command): Command {
  return command
    .option('--max-tokens <N>', 'the limit on input plus output tokens, such as 20M', count(0))
    .option('--max-usd <N>', 'the limit on cost, in dollars', dollars);
}
