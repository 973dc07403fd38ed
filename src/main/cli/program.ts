// The command line's grammar. Each command's code is loaded only when it runs, which keeps start-up short.

import { Command, Option } from 'commander';
import { version } from '../../../package.json' with { type: 'json' };
import { PLANNER_AGENT } from '../../shared/planner/drafting.ts';
import { DEFAULT_MAX_TASKS, MAX_CONCURRENCY, MAX_TASKS } from '../../shared/yaml/limits.ts';
import { count, days, dollars, keyValue, repeated } from './arguments.ts';
import type { Launcher } from './commands/open.ts';
import { addHookCommands } from './hook-commands.ts';

const RUN = 'an id, the start of one, or "last"';
const DETACH = 'print the report so far and return, while the run goes on';
const TASKS = 'these and the tasks they depend on (default: the selection)';
const ALL = 'also what is unticked in Review';
const DEFAULT_GC_DAYS = 30;

export function createProgram(launcher: Launcher, setStatus: (status: number) => void): Command {
  const program = new Command('fanfold')
    .description('Run a team of coding agents on one git repository.')
    .usage('[DIR] | COMMAND [options]')
    .version(version)
    .exitOverride()
    .enablePositionalOptions()
    // main.ts prints the error, in the same form as every other.
    .configureOutput({ outputError: () => undefined })
    .helpCommand(true)
    .addHelpText('after', '\nNew here? `fanfold demo` needs no agent and no account.');

  const command = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .option('--repo <DIR>', 'the repository (default: here)')
      .option('--json', 'print JSON');
  const withLimits = (each: Command): Command =>
    each
      .option('--max-tokens <N>', 'the limit on input plus output tokens, such as 20M', count(0))
      .option('--max-usd <N>', 'the limit on cost, in dollars', dollars);
  const lazy =
    <Args extends unknown[]>(load: () => Promise<(...args: Args) => Promise<number>>) =>
    async (...args: Args): Promise<void> =>
      setStatus(await (await load())(...args));

  program
    .argument('[DIR]', 'open the window on this repository, or on the welcome screen')
    .allowExcessArguments()
    .action(async (dir: string | undefined) => {
      const { openWindow } = await import('./commands/open.ts');
      const commands = program.commands.map((each) => each.name());
      setStatus(await openWindow(dir, { launcher, commands, extra: program.args.slice(1) }));
    });

  program
    .command('demo')
    .description('run a sample plan on a scratch repository, with a scripted agent')
    .option('--json', 'print JSON')
    .action(lazy(async () => (await import('./commands/run.ts')).demo));
  command('doctor', 'check git and each agent').action(lazy(async () => (await import('./commands/doctor.ts')).doctor));
  command('init', 'write a starter config and plan')
    .option('--network', "let Codex's sandbox use the network")
    .action(lazy(async () => (await import('./commands/init.ts')).init));
  command('plan', 'have an agent read the repository and draft a plan for a goal')
    .argument('<GOAL>', 'what you want done, in quotes')
    .option('--agent <NAME>', 'the agent that drafts it', PLANNER_AGENT)
    .option('--max-tasks <N>', 'the most tasks in the plan', count(1, MAX_TASKS), DEFAULT_MAX_TASKS)
    .option('--out <FILE>', 'where to write it (default: a new file in .fanfold/)')
    .option('--max-tokens <N>', 'the limit on tokens for drafting (default: 5M)', count(0))
    .option('--max-usd <N>', 'the limit on the cost of drafting, in dollars', dollars)
    .action(lazy(async () => (await import('./commands/plan.ts')).plan));
  command('validate', 'check a plan or config without running anything')
    .argument('<FILE>')
    .option('--arg <K=V>', "set one of the plan's args", keyValue)
    .option('--max-tasks <N>', 'how many tasks to keep of a plan that a model wrote', count(1), DEFAULT_MAX_TASKS)
    .action(lazy(async () => (await import('./commands/validate.ts')).validate));
  withLimits(command('run', 'run a plan (.yaml, .json) or a script (.ts, .js, .mjs)'))
    .argument('<FILE>')
    .option('--arg <K=V>', 'set one of its args', keyValue)
    .option('--reuse <RUN>', 'start from the same files as that run, and take over its unchanged work at no cost')
    .option('--rebase', 'with --reuse: start from the working tree as it is now')
    .option('--concurrency <N>', 'how many tasks run at once', count(1, MAX_CONCURRENCY))
    .option('--max-tasks <N>', 'how many tasks to keep of a plan that a model wrote', count(1), DEFAULT_MAX_TASKS)
    .option('--detach', DETACH)
    .action(lazy(async () => (await import('./commands/run.ts')).run));
  withLimits(command('resume', 'go on with a run that was interrupted, stopped or failed'))
    .argument('[RUN]', RUN)
    .option('--all', 'each interrupted run of this repository, instead of one')
    .option('--detach', DETACH)
    .option('--fresh', 'start cut-short tasks over instead of continuing their sessions')
    .action(lazy(async () => (await import('./commands/resume.ts')).resume));

  command('watch', 'follow a run to its end; leaving leaves it running')
    .argument('<RUN>', RUN)
    .action(lazy(async () => (await import('./commands/watch.ts')).watch));
  withLimits(command('revise', "send a task's agent feedback, an answer or a change of course"))
    .argument('<RUN>', RUN)
    .argument('<TASK>')
    .argument('[MESSAGE]')
    .option('--network', "let the task's agent use the network from here on")
    .action(lazy(async () => (await import('./commands/revise.ts')).revise));
  command('approve', 'answer an approval, or let a run that an agent has proposed start')
    .argument('<RUN>', RUN)
    .argument('[TASK]', 'default: the run itself, or its one approval that waits')
    .option('--reject', 'say no')
    .action(lazy(async () => (await import('./commands/approve.ts')).approve));
  command('choose', "make one of a task's candidates or revisions its result")
    .argument('<RUN>', RUN)
    .argument('<TASK>')
    .argument('[CANDIDATE]', 'its number, or its agent')
    .option('--revision <N>', 'this finished revision, instead of a candidate', count(1))
    .action(lazy(async () => (await import('./commands/choose.ts')).choose));
  command('stop', 'stop a run, or one of its tasks')
    .argument('<RUN>', RUN)
    .argument('[TASK]')
    .action(lazy(async () => (await import('./commands/stop.ts')).stop));
  command('runs', "list this repository's runs")
    .option('--all', 'list the runs of every repository')
    .option('--limit <N>', 'how many to list', count(1), 50)
    .action(lazy(async () => (await import('./commands/runs.ts')).runs));
  command('status', 'show where a run stands')
    .argument('<RUN>', RUN)
    .action(lazy(async () => (await import('./commands/status.ts')).status));
  command('trace', 'show each agent call of a run: its session, time, spend and files')
    .argument('<RUN>', RUN)
    .action(lazy(async () => (await import('./commands/trace.ts')).trace));
  command('logs', "print a task's transcript")
    .argument('<RUN>', RUN)
    .argument('[TASK]', "default: the log of the run's owner")
    .option('-f, --follow', 'keep printing until the task ends')
    .option('--candidate <N>', 'only this candidate of a best_of task', count(1))
    .option('--raw', "print the CLI's own event lines")
    .action(lazy(async () => (await import('./commands/logs.ts')).logs));
  command('diff', "print one task's patch, or the combined result")
    .argument('<RUN>', RUN)
    .argument('[TASK...]', 'default: the selection')
    .option('--all', ALL)
    .option('--candidate <N>', 'this candidate of a best_of task, instead of the winner', count(1))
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
  program
    .command('gc')
    .description('free pooled workspaces and old runs')
    .option('--older-than <DAYS>', 'remove the runs and demos untouched for this long', days, DEFAULT_GC_DAYS)
    .option('--force', 'also remove old runs whose work was never applied')
    .option('--repo <DIR>', 'only this repository (default: all)')
    .option('--json', 'print JSON')
    .action(lazy(async () => (await import('./commands/gc.ts')).gc));

  program
    .command('mcp')
    .description('serve tools on stdio, so that Claude Code, Codex or OpenCode can start and follow runs')
    .option('--repo <DIR>', 'the repository (default: here)')
    .option('--allow-commands', 'start plans with commands, in-place tasks or agents of their own without asking')
    .action(lazy(async () => (await import('./commands/mcp.ts')).mcp));
  addHookCommands(program, setStatus);

  for (const each of program.commands) each.allowExcessArguments(false);
  return program;
}
