import { describeCommand } from '../../shared/plan/command-line.ts';
import type { Command } from '../../shared/plan/plan.ts';
import { remedy } from '../../shared/remedy.ts';
import { latestAttempt } from '../../shared/run/rules/past-attempts.ts';
import { abbreviate } from '../../shared/text.ts';
import { afterSetup } from '../executor/run-setup.ts';
import { headOf, tailOf } from '../harness/common/bounded-text.ts';
import { attemptRecords } from '../reading/transcript/transcript.ts';
import { transcriptFile } from '../storage/data-folder.ts';
import { checkRequest, type FailedCheck, tagged, type Work } from './check-request.ts';
import type { TaskContext } from './context.ts';

const SHOWN_COMMAND = 500;
/** A compiler's first error and a test runner's summary are at opposite ends. */
const [OUTPUT_HEAD, OUTPUT_TAIL] = [4000, 12_000];

export interface VerifyFailure extends FailedCheck {
  /** It was `setup` that failed on the work's files. */
  isOfSetup: boolean;
}

/** Runs `verify` on the work's files. `again` is the leaf of an earlier run of it on the same work. */
export async function verifyWork(
  context: TaskContext,
  work: Work,
  command: Command,
  again: string | undefined,
  signal: AbortSignal,
): Promise<VerifyFailure | undefined> {
  const shown = abbreviate(describeCommand(command).trim(), SHOWN_COMMAND);
  const request = await checkRequest(context, work, {
    purpose: 'verify',
    call: { kind: 'command', command },
    about: again ? [again] : [],
    command: shown,
  });
  const { problem } = await context.runLeaf(request, signal);
  if (!problem) return undefined;

  const leafId = request.leaf.id;
  const isOfSetup = problem.code === 'setup';
  const { place } = request;
  const setup = isOfSetup && place.kind === 'clone' ? place.setup : undefined;
  return {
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
        'Fix the cause. Do not weaken the check or its tests to get past it.',
      ].join('\n\n');
    },
  };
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
