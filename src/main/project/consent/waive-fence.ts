// On a machine with no fence, the window asks once whether agents may run without one.
import type { Agent } from '../../../shared/agents/agent.ts';
import { isRecord } from '../../../shared/json.ts';
import { rewrite } from '../../../shared/plan/edit/rewrite.ts';
import type { PlannedCommand } from '../../../shared/plan/stored.ts';
import { listNames } from '../../../shared/text.ts';
import { needsFence } from '../../harness/registry.ts';
import { findFence } from '../../process/fence.ts';
import { hashOf } from '../../storage/hash.ts';
import { prepareEdit } from '../agents/edit-agent.ts';

export const WAIVER = hashOf(['no fence']);

export async function waiverQuestion(used: readonly Agent[]): Promise<PlannedCommand[]> {
  // One that a file gives `fence: true` would not start after a yes either.
  const names = used
    .filter((agent) => needsFence(agent) && !agent.fenceWaived && agent.fence !== true)
    .map(({ name }) => name);
  const fence = names.length > 0 && (await findFence());
  if (!fence || !('why' in fence)) return [];
  const command = [
    `Nothing keeps the commands of ${listNames(names)} out of your repository and your home folder: ${fence.why}.`,
    `To get a fence, cancel. ${fence.remedy}`,
    'Allowing this sets "fence: false" in your own config, for every project, until you remove it.',
  ].join('\n');
  return [
    { source: 'This machine has no fence', purpose: 'Run without one', command, fingerprint: WAIVER, accepted: false },
  ];
}

export async function waiveFence(home: string, top: string): Promise<void> {
  const { write } = await prepareEdit(home, top, 'user', (source) =>
    rewrite(source, { ...(isRecord(source.root?.value) && source.root.value), fence: false }),
  );
  await write();
}
