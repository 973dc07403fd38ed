import { FanfoldError } from '../../../shared/problem.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { awaitsApproval, openApprovals } from '../../../shared/run/rules/approvals.ts';
import { listNames } from '../../../shared/text.ts';
import { send } from '../../client/send.ts';
import { checkMayAsk } from '../../client/who-may-ask.ts';
import { readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { proposalLines } from '../output/proposal-text.ts';
import { harmless, note, style } from '../output/terminal.ts';
import { askYesOrNo, isPersonThere } from './ask-person.ts';
import { resolveRun } from './find-run.ts';
import { follow } from './run-to-end.ts';

export async function approve(
  name: string,
  named: string | undefined,
  options: CommonOptions & { reject?: boolean },
): Promise<number> {
  using engine = await openEngine();
  // Before it shows or asks anything.
  await checkMayAsk(engine, 'approve');
  const run = await readRun(engine, await resolveRun(engine, name, options));
  const runId = run.info.id;
  const taskId = named ?? soleApproval(run);
  let approved: boolean | undefined = !options.reject;
  if (approved && taskId === undefined && (awaitsApproval(run) || run.held)) {
    note(`${proposalLines(run, style(process.stderr)).join('\n')}\n`);
    // The person may have only the coordinator's word for what is in it.
    if (isPersonThere(options))
      approved = await askYesOrNo(`${run.held ? 'Allow' : 'Run'} it? y, n, or Enter to answer later: `);
    if (approved === undefined) return EXIT.waiting;
  }

  const askedAt = taskId === undefined ? run.held?.at : findTask(run, taskId).endedAt;
  const command = { type: 'approve', taskId, approved, askedAt } as const;
  // A run from a chat goes on in the background, as it began.
  const receipt = await send(engine, runId, command, { isAttached: !run.info.coordinator });
  note(
    harmless(`${approved ? 'Approved' : 'Rejected'} ${taskId ?? `${run.held ? 'the edit of ' : ''}run ${runId}`}.\n`),
  );
  return await follow(engine, options, receipt);
}

/** The task that an answer with no task is meant for. Undefined if it is meant for the run as a whole. */
function soleApproval(run: Run): string | undefined {
  if (awaitsApproval(run) || run.held) return undefined;
  const ids = openApprovals(run).map(({ id }) => id);
  if (ids.length === 1) return ids[0];
  const { id } = run.info;
  throw ids.length === 0
    ? new FanfoldError('refused', {
        message: `Nothing in run ${id} waits for an approval.`,
        next: `\`fanfold status ${id}\` shows where it stands.`,
      })
    : new FanfoldError('bad_input', {
        message: `More than one approval waits: ${listNames(ids)}.`,
        next: `Name one, as in \`fanfold approve ${id} TASK\`.`,
      });
}
