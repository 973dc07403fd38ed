import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { findTask, itemsIn } from '../../shared/run/model/graph.ts';
import { changeOf, taskSpend } from '../../shared/run/model/select.ts';
import { hasEnded, isGroup, parsedAnswerOf } from '../../shared/run/model/task.ts';
import { resultOf } from '../../shared/run/rules/inputs.ts';
import { type TaskReport, taskReportOf } from '../../shared/run/views/report.ts';
import { tokensOf } from '../../shared/spend.ts';
import { abbreviate, firstCharacters } from '../../shared/text.ts';
import { runDir } from '../storage/data-folder.ts';
import { coded, findRun, RUN_ID, shortGoal, TaskView, viewTask } from './run-view.ts';
import { bounded, defineTool, READS } from './tool.ts';

const PAGE_CHARACTERS = 12_000;
const LONGEST_REASONS = 1500;

const Verify = z.object({
  command: z.string(),
  runs: z.int(),
  output: z.string().describe('The end of its last run’s.'),
});
const Review = z.object({ agent: z.string(), rounds: z.int(), reasons: z.string().describe('Of the last verdict.') });
const Candidate = z.object({
  candidate: z.int(),
  agent: z.string(),
  status: z.string(),
  lines: z.string(),
  spent_tokens: z.number(),
  error: z.string().optional(),
  flagged: z.array(z.string()).describe('Files of its dependencies that it edited, such as a test.'),
});
const Checks = z
  .object({ verify: Verify, review: Review, candidates: z.array(Candidate), choice_reasons: z.string() })
  .partial();

function viewChecks({ verify, review, candidates, choice }: TaskReport): z.infer<typeof Checks> {
  return {
    verify: verify && {
      command: abbreviate(verify.command, 300),
      runs: verify.runs,
      output: verify.output.slice(-LONGEST_REASONS),
    },
    review: review && {
      agent: review.agent,
      rounds: review.verdicts.length,
      reasons: abbreviate(review.verdicts.at(-1)?.reasons ?? '', LONGEST_REASONS),
    },
    candidates: candidates?.map(({ candidate, agent, status, added, removed, spend, error, flagged }) => ({
      candidate,
      agent,
      status,
      lines: `+${added} -${removed}`,
      spent_tokens: tokensOf(spend),
      error: error ? coded(error, 150) : undefined,
      flagged: bounded(flagged, 3, 100),
    })),
    choice_reasons: choice?.reasons && abbreviate(choice.reasons, LONGEST_REASONS),
  };
}

export const receiptTool = defineTool({
  name: 'fanfold_get_receipt',
  title: 'Read a task’s result',
  description:
    'Step 5. What one task produced: its answer, the files it changed, its checks, what it cost and, if it failed, why and how far it got. With `part: "patch"` it returns the diff instead of the answer. Long texts come a page at a time. The changes are not in the person’s folder until they apply them.',
  annotations: READS,
  input: z.object({
    run_id: RUN_ID,
    task: z.string().describe('The task’s id.'),
    part: z.enum(['text', 'patch']).default('text'),
    offset: z.int().min(0).default(0).describe('The `next_offset` of the page before.'),
  }),
  output: TaskView.extend({
    run_id: z.string(),
    goal: z.string(),
    files: z.array(z.string()),
    patch_file: z.string().optional(),
    spent_tokens: z.number(),
    spent_usd: z.number(),
    session_id: z.string().optional(),
    ...Checks.shape,
    value: z.unknown().optional().describe('The parsed answer of a task with a schema. If it is long, read `text`.'),
    text: z.string().optional(),
    patch: z.string().optional(),
    next_offset: z.int().optional().describe('Present if there is more.'),
    next: z.string().optional(),
  }),
  async run({ run_id, task: taskId, part, offset }, call) {
    const run = await findRun(call, run_id);
    const task = findTask(run, taskId);
    const dir = runDir(call.engine.home, run.info.id);
    const report = taskReportOf(run, task);
    const { receipt, error } = report;
    const patchFile = receipt?.patch?.patch ? join(dir, receipt.patch.patch) : undefined;
    // A group has no receipt of its own. It answers with its items', as it does to its dependents.
    const group = isGroup(task) ? resultOf(run, task) : undefined;
    const value = group ? group.value : parsedAnswerOf(task);
    const files = group
      ? new Set(itemsIn(run, task).flatMap((item) => changeOf(run, item)?.files ?? []))
      : receipt?.patch?.files;
    const spend = taskSpend(run, task);
    const whole =
      part === 'text' ? ((group || receipt)?.text ?? '') : patchFile ? await readFile(patchFile, 'utf8') : '';
    const page = firstCharacters(whole.slice(offset), PAGE_CHARACTERS);
    const end = offset + page.length;
    const showsValue = part === 'text' && offset === 0 && JSON.stringify(value ?? null).length <= PAGE_CHARACTERS / 2;

    return {
      run_id: run.info.id,
      goal: shortGoal(run),
      ...viewTask(run, report),
      error: error ? coded(error, 3000) : undefined,
      files: bounded([...(files ?? [])], 50, 200),
      patch_file: patchFile,
      spent_tokens: tokensOf(spend),
      spent_usd: spend.usd,
      session_id: receipt?.session_id ?? undefined,
      ...(part === 'text' && offset === 0 && viewChecks(report)),
      value: showsValue ? value : undefined,
      [part]: page,
      next_offset: end < whole.length ? end : undefined,
      next: !hasEnded(task)
        ? 'The task has not ended. Call fanfold_wait.'
        : group && `Each item, such as ${taskId}[0], has a receipt and a patch of its own.`,
    };
  },
});
