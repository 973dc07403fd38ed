// The supervisor process. It outlives its owner by just long enough to end the owner's children.
import { rmSync } from 'node:fs';
import { ignoringErrors } from '../../shared/problem.ts';
import { canMark } from './limit-mark.ts';
import { processTable } from './process-table.ts';
import type { Exit, Report, SpawnRequest, SupervisorRequest } from './protocol.ts';
import { preparePipes } from './stdio.ts';
import { failedStart, type Job, startJob } from './supervised-job.ts';
import { updateProcessTree } from './sweep.ts';

const jobs = new Map<number, Job>();
const unsent: Report[] = [];
let closing = false;
let whenOrphaned: (() => void) | undefined;

/** Reports that are made together travel together, and wake the owner once. */
function report(message: Report): void {
  if (unsent.push(message) === 1) queueMicrotask(sendReports);
}

function sendReports(): void {
  const reports = unsent.splice(0);
  // The callback takes the error of writing to an owner that has just died.
  if (process.connected) process.send?.(reports, () => {});
}

async function supervise(id: number, request: SpawnRequest): Promise<void> {
  let exit: Exit;
  try {
    const job = startJob(id, request, report);
    jobs.set(id, job);
    exit = await job.ended;
  } catch (error) {
    exit = failedStart(error as Error);
  }
  jobs.delete(id);
  // During a shutdown nothing is reported, or the owner would think that the child had ended by itself.
  if (!closing) return report({ id, type: 'ended', exit });
  // A folder that cannot be removed must not keep the other children from being ended.
  ignoringErrors(() => request.tempDir && rmSync(request.tempDir, { recursive: true, force: true }));
}

function superviseAlone({ id, request, timeoutMs }: SupervisorRequest & { type: 'spawn-if-orphaned' }): void {
  void supervise(id, request);
  setTimeout(() => jobs.get(id)?.stop(), timeoutMs);
}

function handle(message: SupervisorRequest): void {
  if (closing) return;
  const job = jobs.get(message.id);
  if (message.type === 'spawn') void supervise(message.id, message.request);
  else if (message.type === 'spawn-if-orphaned') whenOrphaned = () => superviseAlone(message);
  else if (message.type === 'write') job?.write(message.text);
  else if (message.type === 'end-input') job?.endInput();
  else if (message.type === 'taken') job?.taken(message.length);
  else job?.stop();
}

async function close(): Promise<void> {
  for (const job of jobs.values()) job.stop();
  if (!closing && !process.connected) whenOrphaned?.();
  closing = true;
  await Promise.allSettled([...jobs.values()].map((job) => job.ended));
  process.exit(0);
}

// Records descendants while their parents are alive. Without a limit mark, an orphan that has cleared its environment
// cannot be found later.
function trackDescendants(): void {
  if (jobs.size === 0) return;
  const all = processTable.list();
  for (const job of jobs.values()) updateProcessTree(job.tree, all);
}

process.on('message', handle);
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, close);
// Output waits while it looks, and the mark leaves little for it to find.
setInterval(trackDescendants, processTable.watchMs * (canMark() ? 10 : 1));
// Now, while the owner is still making the first workspace, so that the first child need not wait for it.
preparePipes();
// The owner may have died while this file was loading.
if (!process.connected) void close();
