// The entry of an owner's process and of its relay. `client/owner-process.ts` starts both.

import { enableCompileCache } from 'node:module';
import { askOwner, prepareOwner } from '../../client/owner-process.ts';
import type { OwnerAnswer, ToOwner } from '../../client/requests.ts';
import { prepareSupervisor } from '../../process/supervisor.ts';

const [role, compileCache] = process.argv.slice(2);
if (compileCache) enableCompileCache(compileCache);

const asked = new Promise<ToOwner>((resolve) => process.once('message', resolve));

/** The asker may be gone by now, which changes nothing for a run that is not attached to it. */
function answer(message: OwnerAnswer): Promise<void> {
  return new Promise((resolve) => process.send?.(message, undefined, undefined, () => resolve()));
}

if (role === 'owner') prepareSupervisor();
else prepareOwner();
// Loaded late, so that the supervisor starts meanwhile, and the relay without the engine.
const serve = role === 'owner' ? (await import('./serve.ts')).serve : undefined;
const message = await asked;
if (message.type === 'own') await (serve ? serve(message, answer) : answer((await askOwner(message, 'owner')).answer));
process.exit();
