// The commands that change a run's graph. On a run that has no owner they carry it on.

import type { Command } from 'commander';
import type { Grammar } from './grammar.ts';
import { DETACH, RUN, withLimits } from './grammar.ts';

const commaList = (text: string, earlier: string[] = []): string[] => [...earlier, ...(text.match(/[^\s,]+/g) ?? [])];

export function addEditCommands({ command, lazy }: Grammar): void {
  const editing = (name: string, description: string): Command =>
    withLimits(command(name, description)).argument('<RUN>', RUN).option('--detach', DETACH);

  editing('add', 'add a task to a run')
    .argument('[PROMPT]', 'what its agent is to do, or - to read it from stdin')
    .option('--run <CMD>', 'a command, instead of a prompt')
    .option('--id <ID>', 'default: made from the prompt')
    .option('--after <A,B>', 'the tasks whose text and code it receives', commaList)
    .option('--agent <NAME>', 'the agent that does it (default: coder)')
    .option('--verify <CMD>', 'a command that must pass afterwards')
    .action(lazy(async () => (await import('./commands/edit.ts')).add));

  editing('update', 'make a run follow its plan file as it is now')
    .argument('[FILE]', 'default: the file that it began with')
    .option('--check', 'only say what would happen, and what would be paid for again')
    .option('--restart', 'also restart the running tasks that have changed')
    .action(lazy(async () => (await import('./commands/edit.ts')).update));

  editing('skip', 'give up a pending or failed task, so that its dependents go on without it')
    .argument('<TASK>')
    .option('--undo', 'run it after all')
    .action(lazy(async () => (await import('./commands/edit.ts')).skip));

  editing('accept', 'add tasks that agents have proposed')
    .argument('[PROPOSAL...]', 'their ids, as `status` shows them')
    .option('--all', 'every proposal')
    .option('--decline', 'say no instead')
    .action(lazy(async () => (await import('./commands/edit.ts')).accept));
}
