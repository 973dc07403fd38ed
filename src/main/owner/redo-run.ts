import { withoutSecrets } from '../../shared/agents/agent.ts';
import { isReadOnly } from '../../shared/agents/describe.ts';
import { type AgentTask, DEFAULT_AGENT, DEFAULT_CONTEXT_LIMIT, type Plan } from '../../shared/plan/plan.ts';
import { FanfoldError } from '../../shared/problem.ts';
import type { RunInfo } from '../../shared/run/model/events.ts';
import { plannedTask } from '../../shared/run/model/groups.ts';
import { textOf } from '../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { abbreviate } from '../../shared/text.ts';
import { refuseTaskConflicts } from '../landing/apply/refusal.ts';
import { combinedRange, readSettledRun, type Selection, selectTasks } from '../landing/results/results.ts';
import { settingsToResumeWith } from '../project/runs/resume-agents.ts';
import type { Engine } from '../storage/engine.ts';
import { lockProject } from '../storage/project-store.ts';
import type { RunHandle } from './drive-run.ts';
import { launchPlan, newRunId } from './start-run.ts';

const SHOWN_OF_A_TEXT = 4000;

/**
 * For a result that no longer applies: a new run on the working tree as it is now. Its one task starts with
 * the result merged in, markers and all, so that only the conflicts are paid for.
 */
export async function redoOnCurrentTree(engine: Engine, runId: string, taskIds: readonly string[]): Promise<RunHandle> {
  const run = await readSettledRun(engine, runId);
  const selection = selectTasks(engine, run, taskIds);
  if (!selection)
    throw new FanfoldError('refused', { message: 'There is nothing to redo: those tasks changed no file.' });
  const { from, to } = await mergedResult(run, selection);
  const { agents, fence } = await settingsToResumeWith(engine, run);
  const writers = agents.filter((agent) => !isReadOnly(agent)).map(({ name }) => name);
  const author = selection.tasks.findLast(({ task }) => writers.includes(task.agent ?? ''))?.task.agent;

  const task: AgentTask = {
    kind: 'agent',
    id: 'redo',
    agent: author ?? DEFAULT_AGENT,
    // Through args, which expand once, so that braces in the earlier texts stay as they are.
    prompt: [
      'A change was made on an earlier state of this repository, and the person has edited the same files since.',
      'The change has been merged into your files. Make it work with their edits, and keep every one of those.',
      'This is what the change is for:\n\n{{args.change}}',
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
  const plan: Plan = {
    ...settings,
    args: { change: selection.tasks.map((each) => describeChange(run, each.task)).join('\n\n') },
    context_limit: DEFAULT_CONTEXT_LIMIT,
    tasks: [task],
    layout: {},
  };
  const { top } = selection.store;
  const info: RunInfo = {
    id: newRunId(),
    name: `Redo: ${name.replace(/^Redo: /, '')}`,
    project: top,
    folder: top === project ? folder : top,
    // The file still holds the agents that it declares, for a resume.
    source: { kind: 'plan', file: source.kind === 'plan' ? source.file : undefined, plan },
    settings,
    agents: agents.map(withoutSecrets),
    carries: { from, to },
  };
  return launchPlan(engine, { info, plan, agents, warnings: [] });
}

async function mergedResult(run: Run, selection: Selection): Promise<{ from: string; to: string }> {
  using _lock = await lockProject(selection.store);
  const range = await combinedRange(run, selection);
  refuseTaskConflicts(range.conflicts);
  return range;
}

function describeChange(run: Run, task: TaskState): string {
  const planned = plannedTask(run, task);
  const asked = planned?.kind === 'agent' ? [planned.prompt, ...task.messages.map(({ text }) => text)] : [];
  const parts = [...asked.map((text) => `Asked: ${text}`), `Result: ${textOf(run, task)}`];
  return [`[${task.id}]`, ...parts.map((text) => abbreviate(text, SHOWN_OF_A_TEXT))].join('\n');
}
