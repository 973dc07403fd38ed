// The command line's grammar. Each command's code is loaded only when it runs, which keeps start-up short.

import { Argument, Command } from 'commander';
import { version } from '../../../package.json' with { type: 'json' };
import { DEFAULT_CONCURRENCY } from '../../shared/plan/plan.ts';
import { PLANNER_AGENT } from '../../shared/planner/drafting.ts';
import { DEFAULT_MAX_TASKS, MAX_CONCURRENCY, MAX_TASKS } from '../../shared/yaml/limits.ts';
import { count, days, dollars, keyValue } from './arguments.ts';
import type { Launcher } from './commands/open.ts';
import { addEditCommands } from './edit-commands.ts';
import { grammarOf } from './grammar.ts';
import { addHookCommands } from './hook-commands.ts';
import { addResultCommands } from './result-commands.ts';
import { addRunCommands } from './run-commands.ts';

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

  const grammar = grammarOf(program, setStatus);
  const { command, lazy } = grammar;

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
  command('doctor', 'check git, each agent and each pool').action(
    lazy(async () => (await import('./commands/doctor.ts')).doctor),
  );
  command('init', "write a starter config, with the project's defaults, and a plan")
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
  addRunCommands(grammar);
  addEditCommands(grammar);
  addResultCommands(grammar);
  program
    .command('worker')
    .description("run a pool's tasks on this machine, until Ctrl-C")
    .argument('<POOL>', 'a pool of your config.yaml')
    .option('--slots <N>', 'how many tasks it runs at once', count(1, MAX_CONCURRENCY), DEFAULT_CONCURRENCY)
    .option('--name <NAME>', "its name in the pool (default: the machine's)")
    .action(lazy(async () => (await import('./commands/workers.ts')).worker));
  command('workers', "list each pool's workers, their load and their agents")
    .argument('[POOL]')
    .option('--allow', 'let plans that name this pool send it this repository')
    .action(lazy(async () => (await import('./commands/workers.ts')).workers));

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
  program
    .command('completion')
    .description('print the script that completes commands, runs and tasks in a shell')
    .addArgument(new Argument('<SHELL>').choices(['bash', 'zsh', 'fish']))
    .argument('[WORD...]', 'what the script passes: the words typed so far')
    .action(async (shell, words) =>
      setStatus(await (await import('./commands/completion.ts')).completion(program, shell, words)),
    );

  addHookCommands(program, setStatus);

  for (const each of program.commands) each.allowExcessArguments(false);
  return program;
}
