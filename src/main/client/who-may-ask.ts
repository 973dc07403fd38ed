// Who may ask for what. A task must not start work that its run's budget does not count, nor act for a person, and an
// agent in a chat may not spend without a limit. This runs in the process that asks, since its ancestors tell what it is.

import { constants } from 'node:fs';
import { access } from 'node:fs/promises';
import { agentsCalledBy } from '../../shared/plan/reviewers.ts';
import { FanfoldError, fromProblem, refused } from '../../shared/problem.ts';
import { FENCE_ADVICE } from '../../shared/remedy.ts';
import { specsOf } from '../../shared/run/model/graph.ts';
import type { Leaf, Run } from '../../shared/run/model/state.ts';
import type { RunCommand } from '../../shared/run/rules/commands.ts';
import { requireBudget } from '../../shared/run/rules/limits.ts';
import { stillRunning } from '../../shared/run/rules/resume.ts';
import { mergeBudget } from '../../shared/spend.ts';
import { enclosingAttempt } from '../process/enclosing-attempt.ts';
import { hasRun, readRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import type { Coordinator } from './requests.ts';

type Act = RunCommand['type'] | 'start' | 'apply' | 'publish' | 'verify' | 'undo' | 'gc' | 'accept' | 'allow';

/**
 * `person`: nothing that works for any run. `outsider`: no task of a run in this data folder, which leaves a test free
 * to use a data folder of its own. `command`: also a command that a person put in a plan, but no agent.
 */
const RULES: Record<Act, [who: 'person' | 'outsider' | 'command' | 'anyone', doing: string]> = {
  approve: ['person', 'answer an approval'],
  choose: ['person', 'choose a candidate'],
  restore: ['person', 'choose a revision'],
  resolve: ['outsider', 'have a conflict resolved'],
  verify: ['outsider', 'test a result'],
  stop: ['outsider', 'stop a run'],
  interrupt: ['outsider', 'stop a run'],
  resume: ['outsider', 'resume a run'],
  retry: ['outsider', 'retry a task'],
  revise: ['outsider', 'revise a task'],
  raise: ['outsider', 'raise a budget'],
  edit: ['outsider', 'edit a run'],
  hold: ['outsider', 'edit a run'],
  skip: ['outsider', 'skip a task'],
  accept: ['person', 'accept a proposal'],
  allow: ['person', 'send a repository to a pool'],
  decline: ['person', 'decline a proposal'],
  dismiss: ['outsider', 'dismiss a run'],
  apply: ['outsider', 'apply a result'],
  publish: ['outsider', 'push, or contact a forge'],
  undo: ['outsider', 'undo an apply'],
  gc: ['outsider', 'remove runs or clones'],
  start: ['command', 'start a run'],
  // These two only bring the journal up to date with what has happened.
  record: ['anyone', ''],
  recover: ['anyone', ''],
};

/** Throws unless this process may. A chat that is itself a task of a run may do nothing. */
export async function checkMayAsk(engine: Engine, act: Act, coordinator?: Coordinator): Promise<void> {
  const [who, doing] = RULES[act];
  if (who === 'anyone') return;
  const marker = enclosingAttempt();
  const isForPerson = who === 'person' || coordinator !== undefined;
  if (isForPerson && (marker || process.env.FANFOLD_RUN)) throw refusal(doing);

  const leaf = marker ? await leafOf(engine, marker) : undefined;
  if (!leaf) return;
  if (who === 'outsider' || leaf.agent) throw refusal(doing);
  await access(engine.home, constants.W_OK).catch(() => {
    const message = 'This process is part of a task in a Fanfold run, and its fence closes the data folder.';
    throw new FanfoldError('fence', { message, next: `Give it a FANFOLD_HOME of its own. ${FENCE_ADVICE}` });
  });
}

/** What an agent in a chat may not have a run do. */
export function checkForCoordinator(run: Run, command: RunCommand, { allowCommands }: Coordinator): void {
  const { id, source, agents } = run.info;
  if (command.type === 'edit' || command.type === 'skip') {
    const { tasks = [], agents: more = [] } = command.type === 'edit' ? command.edit : {};
    requireBudget(
      mergeBudget(run.budget, command.budget),
      agentsCalledBy([...specsOf(run), ...tasks], [...more, ...agents], run.info.settings),
    );
  }
  if (command.type !== 'resume' && command.type !== 'retry') return;
  if (run.status === 'running') throw fromProblem(stillRunning(id));
  if (source.kind === 'script' && !allowCommands) {
    const message = `Run ${id} is a script, and resuming it would execute that file.`;
    throw fromProblem(refused(message, `Ask the person to run \`fanfold resume ${id}\`.`));
  }
  requireBudget(mergeBudget(run.budget, command.budget), agentsCalledBy(specsOf(run), agents, run.info.settings));
}

/** The leaf in this data folder that the marker belongs to. A script's process has none. */
async function leafOf(engine: Engine, marker: string): Promise<Leaf | undefined> {
  const [runId, prefix] = marker.split('-');
  if (!runId || !prefix || !(await hasRun(engine, undefined, runId))) return undefined;
  return [...(await readRun(engine, runId)).leaves.values()].find(({ id }) => id.startsWith(prefix));
}

function refusal(doing: string): FanfoldError {
  return new FanfoldError('refused', {
    message: `This process is part of a task in a Fanfold run, so it cannot ${doing}.`,
    next: 'Do the task itself. If you need a person, end your answer with a line `BLOCKED: <question>`.',
  });
}
