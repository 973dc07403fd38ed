// The commands that show, test and apply a run's code.

import { Option } from 'commander';
import { count, repeated } from './arguments.ts';
import type { Grammar } from './grammar.ts';
import { RUN, withLimits } from './grammar.ts';

const TASKS = 'these and the tasks they depend on (default: the selection)';
const ALL = 'also what is unticked in Review';

export function addResultCommands({ command, lazy }: Grammar): void {
  command('diff', "print one task's patch, or the combined result")
    .argument('<RUN>', RUN)
    .argument('[TASK...]', 'default: the selection')
    .option('--all', ALL)
    .option('--candidate <N>', 'this candidate of a best_of task, instead of the winner', count(1))
    .addOption(new Option('--thread', 'together with the runs that it follows').conflicts('candidate'))
    .option('--stat', 'list the files instead')
    .action(lazy(async () => (await import('./commands/diff.ts')).diff));
  command('checkout', 'make a folder with a result, to try it before applying')
    .argument('<RUN>', RUN)
    .argument('[TASK...]', TASKS)
    .option('--all', ALL)
    .option('--candidate <N>', 'this candidate of a best_of task, instead of the winner', count(1))
    .action(lazy(async () => (await import('./commands/checkout.ts')).checkout));
  command('verify', 'test your working tree as an apply would leave it, in a clean clone')
    .argument('<RUN>', RUN)
    .argument('[TASK...]', TASKS)
    .option('--all', ALL)
    .option('--command <CMD>', "default: the plan's verify, or else the project's test command")
    .action(lazy(async () => (await import('./commands/verify.ts')).verify));
  withLimits(command('resolve', 'have an agent resolve the conflicts that keep a result from being applied'))
    .argument('<RUN>', RUN)
    .argument('[TASK...]', TASKS)
    .option('--all', ALL)
    .action(lazy(async () => (await import('./commands/resolve.ts')).resolve));
  command('apply', 'merge results into your working tree, all or nothing')
    .argument('<RUN>', RUN)
    .argument('[TASK...]', TASKS)
    .option('--all', ALL)
    .option('--check', 'only say what it would do')
    .option('--force', 'also if it has failed verify, or leaves out stale tasks')
    .option('--file <PATH>', 'only this file of what `diff` shows; may be repeated', repeated)
    .option('--branch <NAME>', 'make a new branch instead, one commit a task')
    .addOption(
      new Option('--onto <BRANCH>', 'add those commits to a branch that is not checked out').conflicts('branch'),
    )
    .option('--with-uncommitted', 'on the branch, first commit the uncommitted files that the result changes')
    .option('--include <PATH>', 'commit this uncommitted file or folder there too; may be repeated', repeated)
    .action(lazy(async () => (await import('./commands/apply.ts')).apply));
  command('undo', 'take the latest apply back out of your working tree')
    .argument('[RUN]', `${RUN} (default: whichever was applied last)`)
    .option('--check', 'only say whether it can be undone')
    .action(lazy(async () => (await import('./commands/undo.ts')).undo));
}
