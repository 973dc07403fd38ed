import { awaitsApproval } from '../../../shared/run/rules/approvals.ts';
import { refuseInsideRun } from '../../client/inside-run.ts';
import { approveRun, soleApproval } from '../../owner/approve-run.ts';
import { readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { printRun } from '../output/print-run.ts';
import { proposalLines } from '../output/proposal-text.ts';
import { harmless, note, style } from '../output/terminal.ts';
import { askYesOrNo, isPersonThere } from './ask-person.ts';
import { resolveRun } from './find-run.ts';
import { runToEnd } from './run-to-end.ts';

export async function approve(
  name: string,
  named: string | undefined,
  options: CommonOptions & { reject?: boolean },
): Promise<number> {
  refuseInsideRun('answer an approval');
  using engine = await openEngine();
  const run = await readRun(engine, await resolveRun(engine, name, options));
  const runId = run.info.id;
  const taskId = named ?? soleApproval(run);
  let approved: boolean | undefined = !options.reject;
  if (approved && taskId === undefined && awaitsApproval(run)) {
    note(`${proposalLines(run, style(process.stderr)).join('\n')}\n`);
    // The person may have only the coordinator's word for what is in it.
    if (isPersonThere(options)) approved = await askYesOrNo('Run it? y, n, or Enter to answer later: ');
    if (approved === undefined) return EXIT.waiting;
  }

  const handle = await approveRun(engine, runId, { taskId, approved });
  note(harmless(`${approved ? 'Approved' : 'Rejected'} ${taskId ?? `run ${runId}`}.\n`));
  if (handle) return await runToEnd(engine, options, async () => handle);
  printRun(engine, await readRun(engine, runId), options);
  return EXIT.ok;
}
