import { isReadOnly } from '../../../shared/agents/describe.ts';
import { DEFAULT_AGENT } from '../../../shared/plan/plan.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { TaskSpec } from '../../../shared/run/model/events.ts';
import { textOf } from '../../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { agentNameOf, askedOfAgent } from '../../../shared/run/model/task.ts';
import { abbreviate } from '../../../shared/text.ts';
import type { RedoStart } from '../../client/requests.ts';
import { refuseTaskConflicts } from '../../landing/apply/refusal.ts';
import { combinedRange, readSettledRun, type Selection, selectTasks } from '../../landing/results/results.ts';
import { settingsToResumeWith } from '../../project/runs/resume-agents.ts';
import type { Engine } from '../../storage/engine.ts';
import { lockProject } from '../../storage/project-store.ts';
import type { NewRun } from './create-run.ts';

const SHOWN_OF_A_TEXT = 4000;

/**
 * For a result that no longer applies: a new run on the working tree as it is now. Its one task starts with
 * the result merged in, markers and all, so that only the conflicts are paid for.
 */
export async function newRedoRun(engine: Engine, { runId, taskIds }: RedoStart): Promise<NewRun> {
  const run = await readSettledRun(engine, runId);
  const selection = selectTasks(engine, run, taskIds);
  if (!selection)
    throw new FanfoldError('refused', { message: 'There is nothing to redo: those tasks changed no file.' });
  const { from, to } = await mergedResult(run, selection);
  const { agents, fence } = await settingsToResumeWith(engine, run);
  const writers = agents.filter((agent) => !isReadOnly(agent)).map(({ name }) => name);
  const author = selection.tasks.map(({ task }) => agentNameOf(task)).findLast((name = '') => writers.includes(name));

  const change = selection.tasks.map((each) => describeChange(run, each.task)).join('\n\n');
  const task: TaskSpec = {
    kind: 'agent',
    id: 'redo',
    agent: author ?? DEFAULT_AGENT,
    literal: true,
    prompt: [
      'A change was made on an earlier state of this repository, and the person has edited the same files since.',
      'The change has been merged into your files. Make it work with their edits, and keep every one of those.',
      `This is what the change is for:\n\n${change}`,
    ].join('\n'),
    depends_on: [],
    isolation: 'worktree',
    required: true,
  };
  const { source, name, project, folder } = run.info;
  const settings = {
    ...run.info.settings,
    fence: fence.fence,
    writable: fence.writable,
    budget: run.budget,
    base: undefined,
  };
  const { top } = selection.store;
  const info: NewRun['info'] = {
    name: `Redo: ${name.replace(/^Redo: /, '')}`,
    project: top,
    folder: top === project ? folder : top,
    // The file still holds the agents that it declares, for a resume.
    source: { kind: 'plan', file: source.kind === 'plan' ? source.file : undefined },
    args: run.info.args,
    settings,
    contextLimit: 0,
    carries: { from, to },
  };
  return { info, agents, tasks: [task], facts: [] };
}

async function mergedResult(run: Run, selection: Selection): Promise<{ from: string; to: string }> {
  using _lock = await lockProject(selection.store);
  const range = await combinedRange(run, selection);
  refuseTaskConflicts(range.conflicts);
  return range;
}

function describeChange(run: Run, task: TaskState): string {
  const parts = [
    ...askedOfAgent(task)
      .filter(Boolean)
      .map((text) => `Asked: ${text}`),
    `Result: ${textOf(run, task)}`,
  ];
  return [`[${task.id}]`, ...parts.map((text) => abbreviate(text, SHOWN_OF_A_TEXT))].join('\n');
}
