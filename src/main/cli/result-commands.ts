// The commands that show, test and apply a run's code.

import { Option } from 'commander';
import { DEFAULT_ROUNDS } from '../../shared/pull.ts';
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
  const OF_A_PUSH = ['branch', 'base', 'draft', 'yes', 'force', 'check', 'include'];
  withLimits(command('pr', 'push the selection and open a pull request, or fix what its checks and reviewers found'))
    .argument('<RUN>', RUN)
    .option('--branch <NAME>', "the remote branch (default: one from the run's name)")
    .option('--base <BRANCH>', 'what it goes into (default: the branch that yours follows, or the main one)')
    .option('--draft', 'open it as a draft')
    .option('--yes', 'also push your unpushed commits and the uncommitted files that it needs, without asking')
    .option('--force', 'also if it has failed verify, or leaves out stale tasks')
    .option('--include <PATH>', 'commit this uncommitted file or folder too; may be repeated', repeated)
    .addOption(new Option('--check', 'only say what it would push').conflicts('watch'))
    .addOption(new Option('--show', 'only read its checks and comments').conflicts([...OF_A_PUSH, 'fix', 'watch']))
    .addOption(
      new Option('--fix', 'hand failed checks and review comments to the agents, test and push').conflicts([
        'branch',
        'base',
        'draft',
        'force',
        'check',
        'include',
      ]),
    )
    .option('--watch', 'keep fixing until it is green with nothing unanswered')
    .option('--rounds <N>', `the most rounds of fixes (default: ${DEFAULT_ROUNDS})`, count(1, 100))
    .option('--detach', 'return, while the fixing goes on')
    .action(lazy(async () => (await import('./commands/pr.ts')).pr));

  command('undo', 'take the latest apply back out of your working tree')
    .argument('[RUN]', `${RUN} (default: whichever was applied last)`)
    .option('--check', 'only say whether it can be undone')
    .action(lazy(async () => (await import('./commands/undo.ts')).undo));
}
