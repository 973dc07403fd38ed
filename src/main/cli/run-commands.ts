// The commands that start, steer and show runs.

import { Option } from 'commander';
import { MAX_CANDIDATES } from '../../shared/plan/checks.ts';
import { DEFAULT_MAX_TASKS, MAX_POOL_CONCURRENCY } from '../../shared/yaml/limits.ts';
import { count, keyValue, numberOnForge, repeated } from './arguments.ts';
import type { Grammar } from './grammar.ts';
import { DETACH, RUN, withLimits } from './grammar.ts';

const IMAGE = 'show the agent this image; may be repeated';
const ON = 'run the tasks on this pool of workers, which sends it the repository, or on `local`';

export function addRunCommands({ command, lazy }: Grammar): void {
  withLimits(command('do', 'run each prompt as a task, side by side, with no plan file'))
    .argument('[PROMPT...]', 'what you want done, in quotes, or - to read it from stdin')
    .option('--agent <NAME>', 'the agent that does it (default: coder)')
    .option('--verify <CMD>', "a command that the whole result must pass (default: the project's)")
    .option('--review', 'have another agent review each patch')
    .option('--best-of <N>', 'how many candidates try each prompt', count(1, MAX_CANDIDATES))
    .option('--image <FILE>', IMAGE, repeated)
    .option('--concurrency <N>', 'how many tasks run at once', count(1, MAX_POOL_CONCURRENCY))
    .option('--on <POOL>', ON)
    .addOption(new Option('--plan', 'have the planner split the goal first, and ask before it runs').conflicts('image'))
    .addOption(
      new Option('--issue <N>', 'resolve this issue, which the pull request then closes')
        .argParser(numberOnForge)
        .conflicts(['plan', 'pr']),
    )
    .addOption(new Option('--pr <N>', "work on this pull request's branch").argParser(numberOnForge).conflicts('plan'))
    .option('--yes', 'with --plan, --issue or --pr: run it without asking')
    .option('--detach', DETACH)
    .action(lazy(async () => (await import('./commands/do.ts')).doPrompts));

  withLimits(command('run', 'run a plan (.yaml, .json) or a script (.ts, .js, .mjs)'))
    .argument('<FILE>')
    .option('--arg <K=V>', 'set one of its args', keyValue)
    .option('--reuse <RUN>', 'start from the same files as that run, and take over its unchanged work at no cost')
    .option('--rebase', 'with --reuse: start from the working tree as it is now')
    .option('--concurrency <N>', 'how many tasks run at once', count(1, MAX_POOL_CONCURRENCY))
    .option('--on <POOL>', ON)
    .option('--max-tasks <N>', 'how many tasks to keep of a plan that a model wrote', count(1), DEFAULT_MAX_TASKS)
    .option('--approve <ID>', 'say yes to this approval task in advance; may be repeated', repeated)
    .option('--detach', DETACH)
    .action(lazy(async () => (await import('./commands/run.ts')).run));

  withLimits(command('followup', "continue a run's agent in a new run, on your files as they are now"))
    .argument('<RUN>', RUN)
    .argument('<MESSAGE>', 'what to do next, or - to read it from stdin')
    .option('--task <ID>', 'whose session to continue (default: the last task that changed files)')
    .option('--image <FILE>', IMAGE, repeated)
    .option('--detach', DETACH)
    .action(lazy(async () => (await import('./commands/followup.ts')).followup));
  withLimits(command('resume', 'go on with a run that was interrupted, stopped or failed'))
    .argument('[RUN]', RUN)
    .option('--all', 'each interrupted run of this repository, instead of one')
    .option('--detach', DETACH)
    .addOption(
      new Option(
        '--carry',
        "merge stale tasks' patches onto the new results, and call an agent only if that fails",
      ).conflicts('fresh'),
    )
    .option('--on <POOL>', ON)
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
  command('approve', 'answer an approval, or a run or an edit that an agent in a chat has asked for')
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
  command('inbox', 'list what needs you, what is running and what is ready to review, in all repositories')
    .option('--dismiss <RUN>', 'first take this run off the list; may be repeated', repeated)
    .action(lazy(async () => (await import('./commands/inbox.ts')).inbox));

  command('status', 'show where a run stands')
    .argument('<RUN>', RUN)
    .addOption(
      new Option('--markdown', 'print what was asked, what changed, the checks and the cost').conflicts('json'),
    )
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
  command('save', 'write a run as a plan')
    .argument('<RUN>', RUN)
    .option('--out <FILE>', 'where to write it (default: a new file in .fanfold/)')
    .action(lazy(async () => (await import('./commands/save.ts')).save));
}
