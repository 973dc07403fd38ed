// The owner's log. An owner has no terminal, so this is where it says what it did and why it ended. It holds no prompt
// and no answer.

import { appendFileSync } from 'node:fs';
import type { RunEvent } from '../../shared/run/model/events.ts';
import type { Recorder } from '../journal/recorder.ts';
import { ownerLogFile } from '../storage/data-folder.ts';

/** A log that cannot be written is no reason to fail a run. */
export function writeLog(home: string, runId: string, text: string): void {
  try {
    appendFileSync(ownerLogFile(home, runId), `${new Date().toISOString()} [${process.pid}] ${text}\n`, {
      mode: 0o600,
    });
  } catch {}
}

export function logEvents(home: string, recorder: Recorder): Disposable {
  return recorder.subscribe((events) => {
    for (const line of events.flatMap((event) => lineFor(event) ?? [])) writeLog(home, recorder.run.info.id, line);
  });
}

function lineFor(event: RunEvent): string | undefined {
  switch (event.type) {
    case 'run.ended':
      return `the run has ended: ${event.outcome}`;
    case 'agent.held':
      return `${event.agent}: ${event.code} until ${new Date(event.until).toISOString()}`;
    case 'graph.edited':
      return `the graph is now version ${event.edit.version + 1}`;
    case 'task.started':
      return `${event.taskId}: started`;
    case 'task.finished':
      return `${event.taskId}: done`;
    case 'task.waiting':
      return `${event.taskId}: waits for a person's ${event.waitingFor.kind}`;
    case 'task.ended':
      return `${event.taskId}: ${event.status} (${event.problem.code})`;
    default:
      return undefined;
  }
}
