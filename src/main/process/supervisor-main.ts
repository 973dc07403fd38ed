// The supervisor process. It outlives its owner by just long enough to end the owner's children.
import { rmSync } from 'node:fs';
import { processTable } from './process-table.ts';
import type { Exit, Order, Report, SpawnRequest } from './protocol.ts';
import { stockPipes } from './stdio.ts';
import { failedStart, type Job, startJob } from './supervised-job.ts';
import { traceFamily } from './sweep.ts';

const jobs = new Map<number, Job>();
const unsent: Report[] = [];
let closing = false;

/** Reports that are made together travel together, and wake the owner once. */
function report(message: Report): void {
  if (unsent.push(message) === 1) queueMicrotask(sendReports);
}

function sendReports(): void {
  const reports = unsent.splice(0);
  // The callback takes the error of writing to an owner that has just died.
  if (process.connected) process.send?.(reports, () => {});
}

function removeFolder(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    // Ending the other children matters more.
  }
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
  // The owner learns of a shutdown from this process's exit, and so does not take it for the child's own end.
  if (!closing) report({ id, type: 'ended', exit });
  else if (request.tempDir) removeFolder(request.tempDir);
}

function obey(order: Order): void {
  if (closing) return;
  const job = jobs.get(order.id);
  if (order.type === 'spawn') void supervise(order.id, order.request);
  else if (order.type === 'write') job?.write(order.text);
  else if (order.type === 'end-input') job?.endInput();
  else if (order.type === 'taken') job?.taken(order.bytes);
  else job?.stop();
}

async function close(): Promise<void> {
  closing = true;
  for (const job of jobs.values()) job.stop();
  await Promise.allSettled([...jobs.values()].map((job) => job.ended));
  process.exit(0);
}

// Notes descendants while their parents live, in case they later shed both ancestry and marker.
function watchFamilies(): void {
  if (jobs.size === 0) return;
  const all = processTable.list();
  for (const job of jobs.values()) traceFamily(job.family, all);
}

process.on('message', obey);
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, close);
setInterval(watchFamilies, processTable.watchMs);
// The owner is usually still making the first workspace.
stockPipes();
// The owner may have died while this file was loading.
if (!process.connected) void close();
