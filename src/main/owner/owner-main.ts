// The entry of both processes that hand-over.ts starts.
import { ask, type Order, type Reply } from '../client/hand-over.ts';

// The asker may be gone by now, which changes nothing for the run.
const answer = (reply: Reply): void => void process.send?.(reply, undefined, undefined, () => undefined);

process.once('message', async (order: Order) => {
  // The channel keeps this process alive until the asker has the reply and closes it.
  process.channel?.ref();
  if (process.argv[2] === 'relay') answer(await ask('owner', order));
  // Imported here, so that the relay starts without the engine.
  else await (await import('./own-run.ts')).ownRun(order, answer);
});
