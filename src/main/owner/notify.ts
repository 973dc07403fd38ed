// Runs the `notify` command of the user's config when a run ends or needs a person.

import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import { runWarning } from '../../shared/run/model/events.ts';
import type { Notice } from '../../shared/run/views/notice.ts';
import { noticeOf } from '../../shared/run/views/notice.ts';
import { abbreviate } from '../../shared/text.ts';
import type { Recorder } from '../journal/recorder.ts';
import { userEnvironment } from '../process/environment.ts';
import { startSupervisor } from '../process/supervisor.ts';
import { loadNotifyCommand, resolveBin } from '../project/agents/config.ts';
import type { Engine } from '../storage/engine.ts';

const TIMEOUT_S = 20;

/** Disposal waits for the commands under way, so that none outlives the run and its warning can be recorded. */
export function notifyOfRun({ home }: Engine, recorder: Recorder): AsyncDisposable {
  let queue = Promise.resolve();
  let hasAsked = false;

  async function tell({ event, title, body, detail }: Notice): Promise<void> {
    const command = await loadNotifyCommand(home);
    if (!command?.length) return;
    const { id: run_id, name, project: repo } = recorder.run.info;
    const message = `${title}. ${body}${detail ? `\n${abbreviate(detail, 600)}` : ''}`;
    const failure = await runCommand(command, home, `${JSON.stringify({ event, run_id, name, repo, message })}\n`);
    if (failure) await recorder.record(runWarning(`The \`notify\` command of your config ${failure}`));
  }

  const subscription = recorder.subscribe((events) => {
    // One notice is enough for the items of a group that all ask at once.
    const waiting = events.find(
      (event) =>
        event.type === 'graph.held' ||
        (event.type === 'task.waiting' && recorder.run.tasks.get(event.taskId)?.stage === 'waiting'),
    );
    const ended = events.find((event) => event.type === 'run.ended');
    const isKnown = ended?.outcome === 'waiting' && (hasAsked || waiting);
    hasAsked ||= waiting !== undefined;
    for (const event of [waiting ?? [], (!isKnown && ended) || []].flat()) {
      const notice = noticeOf(recorder.run, event);
      // Only a journal that cannot be written makes this throw, and the run reports that itself.
      queue = queue.then(() => tell(notice)).catch(() => undefined);
    }
  });
  return {
    async [Symbol.asyncDispose]() {
      subscription[Symbol.dispose]();
      await queue;
    },
  };
}

/** Says how it failed, if it did. Its output may quote a token, so that goes nowhere. */
async function runCommand([program = '', ...args]: string[], home: string, stdin: string): Promise<string | undefined> {
  await using supervisor = startSupervisor();
  const file = resolveBin({ bin: program }, home).bin;
  const request = { file, args, stdin, cwd: homedir(), env: await userEnvironment(), marker: `notify-${randomUUID()}` };
  await using child = supervisor.spawn(request, AbortSignal.timeout(TIMEOUT_S * 1000));
  while (await child.read());
  const { code, signal, failure, stopped } = await child.exit;
  if (failure) return `could not start: ${failure.message}`;
  if (stopped) return `was ended after ${TIMEOUT_S} seconds.`;
  return code === 0 ? undefined : `ended with ${signal ?? `exit status ${code}`}.`;
}
