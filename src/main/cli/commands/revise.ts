import { randomUUID } from 'node:crypto';
import { NETWORK_ALLOWED } from '../../../shared/run/rules/revisions.ts';
import { send } from '../../client/send.ts';
import { harmless } from '../../reading/harmless-text.ts';
import { openEngine } from '../../storage/engine.ts';
import { note } from '../output/terminal.ts';
import { resolveRun } from './find-run.ts';
import { budgetOf, type LimitOptions } from './limits.ts';
import { follow } from './run-to-end.ts';

export async function revise(
  name: string,
  taskId: string,
  typed: string | undefined,
  options: LimitOptions & { network?: true },
): Promise<number> {
  const { network } = options;
  const message = { id: randomUUID(), text: typed ?? (network ? NETWORK_ALLOWED : ''), network };
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  const command = { type: 'revise', taskId, message, budget: budgetOf(options) } as const;
  const receipt = await send(engine, runId, command, { isAttached: true });
  if (!receipt.hasStarted)
    note(harmless(`${taskId} has the message. Follow it with \`fanfold logs ${runId} ${taskId} -f\`.\n`));
  return await follow(engine, options, receipt);
}
