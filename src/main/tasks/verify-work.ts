import { describeCommand, showCommand } from '../../shared/plan/command-line.ts';
import type { Command } from '../../shared/plan/plan.ts';
import { remedy } from '../../shared/remedy.ts';
import type { Change } from '../../shared/run/model/events.ts';
import { OUTPUT_SHOWN } from '../../shared/run/rules/checks.ts';
import { latestAttempt } from '../../shared/run/rules/past-attempts.ts';
import type { TaskCode } from '../../shared/run/rules/selected-tasks.ts';
import { listNames } from '../../shared/text.ts';
import { afterSetup } from '../executor/run-setup.ts';
import { keepTree } from '../git/merge.ts';
import { changedPaths, withPathsOf } from '../git/trees.ts';
import { headOf, tailOf } from '../harness/common/bounded-text.ts';
import { withoutProtectedChanges } from '../landing/results/protected-files.ts';
import { attemptRecords } from '../reading/transcript/transcript.ts';
import { transcriptFile } from '../storage/data-folder.ts';
import { storeOf } from '../storage/project-store.ts';
import { checkRequest, type FailedCheck, tagged, type Work } from './check-request.ts';
import type { TaskContext } from './context.ts';

/** A compiler's first error and a test runner's summary are at opposite ends. */
const [OUTPUT_HEAD, OUTPUT_TAIL] = [4000, 12_000];

export interface VerifyFailure extends FailedCheck {
  /** It was `setup` that failed on the work's files. */
  isOfSetup: boolean;
}

export interface Verified {
  /** The end of what it printed. */
  output: string;
  failure?: VerifyFailure;
}

export interface Verify {
  /** With its templates expanded. */
  command: Command;
  /** It sees the paths that match as they are in the task's start. */
  protect: string[];
  /** The tasks whose own changes to such paths are in that start, and are not to be seen either. */
  distrusted?: TaskCode[];
}

/** Runs `verify` on the work's files. `again` is the leaf of an earlier run of it on the same work. */
export async function verifyWork(
  context: TaskContext,
  work: Work,
  verify: Verify,
  again: string | undefined,
  signal: AbortSignal,
): Promise<Verified> {
  const { command } = verify;
  const shown = showCommand(command);
  const { change, putBack } = await withoutProtected(context, work, verify);
  const request = await checkRequest(
    context,
    { ...work, change },
    {
      purpose: 'verify',
      call: { kind: 'command', command },
      about: again ? [again] : [],
      command: shown,
    },
  );
  const { problem, text = '' } = await context.runLeaf(request, signal);
  if (!problem) return { output: text.slice(-OUTPUT_SHOWN) };

  const leafId = request.leaf.id;
  const isOfSetup = problem.code === 'setup';
  const { place } = request;
  const setup = isOfSetup && place.kind === 'clone' ? place.setup : undefined;
  const failure: VerifyFailure = {
    leafId,
    isOfSetup,
    problem: {
      code: 'verify',
      message: `\`${shown}\` did not pass. ${problem.message}`,
      ...remedy({
        kind: 'verify_again',
        hasAgent: work.request.call.kind === 'agent',
        wasFenced: problem.remedy?.kind === 'open_fence',
      }),
    },
    async feedback() {
      const output = await outputOf(context, leafId);
      const [ending = ''] = problem.message.split('\n', 1);
      return [
        `Your work was checked with this command, which did not pass:\n${shown}`,
        output.trim() ? `${ending}\n${tagged('output', output)}` : problem.message,
        ...(setup ? [`That set-up command worked before your change:\n${describeCommand(setup)}`] : []),
        ...(putBack.length > 0
          ? [`These files are protected, so the check saw them without any change: ${listNames(putBack)}.`]
          : []),
        'Fix the cause. Do not weaken the check or its tests to get past it.',
      ].join('\n\n');
    },
  };
  return { output: problem.message, failure };
}

/** The work with its changes to protected paths taken out, be they edits, deletions or new files. */
async function withoutProtected(
  { engine, recorder }: TaskContext,
  { request, change }: Work,
  { protect, distrusted }: Verify,
): Promise<{ change?: Change; putBack: string[] }> {
  const { start } = request.leaf;
  if (!start || !change) return { change, putBack: [] };
  const store = storeOf(engine, start.project);
  const from = distrusted ? await withoutProtectedChanges(recorder.run, store, distrusted, start.commit) : start.commit;
  const putBack = await changedPaths(store, from, change.commit, protect);
  if (putBack.length === 0) return { change, putBack };
  const tree = await withPathsOf(store, from, change.commit, protect);
  return { change: { ...change, commit: await keepTree(store, recorder.run.info.id, tree, change.commit) }, putBack };
}

/** Both streams in order, which only the transcript has. */
async function outputOf({ engine, recorder: { run } }: TaskContext, leafId: string): Promise<string> {
  const records = attemptRecords(transcriptFile(engine.home, run.info.id, leafId), latestAttempt(run, leafId).number);
  let [head, tail, length] = ['', '', 0];
  for await (const record of afterSetup(records)) {
    if (record.type !== 'entry' || record.entry.kind !== 'output') continue;
    const { text } = record.entry;
    const start = tail === '' ? headOf(text, OUTPUT_HEAD - head.length) : '';
    head += start;
    tail = tailOf(tail + text.slice(start.length), OUTPUT_TAIL);
    length += text.length;
  }
  const omitted = length - head.length - tail.length;
  // No argument can hold a NUL, and a generic agent may take its prompt as one.
  return `${head}${omitted > 0 ? `\n[… ${omitted} characters left out …]\n` : ''}${tail}`.replaceAll('\0', '');
}
