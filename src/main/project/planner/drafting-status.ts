import { PLANNER_AGENT, PLANNER_TASK } from '../../../shared/planner/drafting.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { spendOf } from '../../../shared/run/model/select.ts';
import { agentNameOf, questionOf } from '../../../shared/run/model/task.ts';
import { latestWaitOf } from '../../../shared/run/views/report.ts';
import { abbreviate } from '../../../shared/text.ts';
import type { DraftingStatus } from '../../../shared/window/drafting.ts';
import { selectRunIds } from '../../journal/runs.ts';
import { readRun } from '../../reading/read-run.ts';
import { readTranscript } from '../../reading/transcript/transcript.ts';
import type { Engine } from '../../storage/engine.ts';
import { draftingOf, readDraftedPlan, whyNoDraft } from './read-draft.ts';

const STEPS_SHOWN = 5;

export async function draftingStatus(engine: Engine, runId: string): Promise<DraftingStatus> {
  const run = await readRun(engine, runId);
  const { goal } = draftingOf(run);
  const { status } = run;
  const task = findTask(run, PLANNER_TASK);
  const agent = agentNameOf(task) ?? PLANNER_AGENT;
  const common = { runId, goal, agent, status, spend: spendOf(run), maxTokens: run.budget.max_tokens, activity: [] };
  if (status !== 'running') {
    if (questionOf(task)) return { ...common, question: questionOf(task) };
    const draft = await readDraftedPlan(engine.home, run);
    return { ...common, ...(draft ? { draft } : { problem: whyNoDraft(run) }) };
  }
  const leafId = task.leafIds.at(-1);
  const activity = leafId ? await latestSteps(engine, runId, leafId) : [];
  return { ...common, waiting: latestWaitOf(run, task)?.message, activity };
}

/** The planner's newest run in a project, whichever process started it. */
export async function latestDrafting(engine: Engine, project: string): Promise<DraftingStatus | undefined> {
  const [runId] = await engine.journal.read((db) => selectRunIds(db, { project, limit: 1, drafting: true }));
  return runId === undefined ? undefined : draftingStatus(engine, runId);
}

async function latestSteps(engine: Engine, runId: string, leafId: string): Promise<string[]> {
  const steps = new Map<string, string>();
  for (const record of (await readTranscript(engine, runId, leafId, 'tail')).records) {
    if (record.type !== 'entry' || record.entry.kind !== 'tool') continue;
    const { id, action, name, title } = record.entry;
    steps.set(id, abbreviate(`${action === 'run' ? '$' : name} ${title}`.replace(/\s+/g, ' '), 200));
  }
  return [...steps.values()].slice(-STEPS_SHOWN);
}
