// Gives a run to a process that outlives this one, also when this one's whole group or tree is killed.
import { fromProblem, messageOf, type Problem } from '../../shared/problem.ts';
import type { ResumeOptions } from '../owner/resume-run.ts';
import type { PlanRunOptions } from '../owner/start-run.ts';
import { spawnDetached } from '../process/own-runtime.ts';

/** Plain JSON, with absolute paths. */
export type Order = { home: string } & (
  | { start: PlanRunOptions }
  | { runId: string; resume: Pick<ResumeOptions, 'budget' | 'fresh' | 'retry' | 'answer' | 'choose' | 'byCoordinator'> }
);
export type Reply = { runId: string } | { problem: Problem };

/** Resolves to the run's id once it is in the journal and its owner is no descendant of this process. */
export async function handOver(order: Order): Promise<string> {
  const reply = await ask('relay', order);
  if ('problem' in reply) throw fromProblem(reply.problem);
  return reply.runId;
}

/** The relay starts the owner and exits, which takes the owner out of the asker's tree. */
export async function ask(role: 'relay' | 'owner', order: Order): Promise<Reply> {
  const child = spawnDetached('detached-owner', [role]);
  const { promise, resolve } = Promise.withResolvers<Reply>();
  let reply: Reply | undefined;
  child.once('message', (message: Reply) => {
    reply = message;
    child.disconnect();
    if (role === 'relay') return;
    child.unref();
    resolve(reply);
  });
  child.once('error', (error) => resolve(lost(messageOf(error))));
  child.once('exit', (code, signal) => resolve(reply ?? lost(signal ?? `exit status ${code}`)));
  child.send(order);
  return promise;
}

function lost(how: string): Reply {
  return {
    problem: {
      code: 'internal',
      message: `The process that was to own the run ended before it had answered (${how}).`,
      next: 'See whether the run is listed before you try again.',
    },
  };
}
