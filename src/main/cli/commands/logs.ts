import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { FanfoldError } from '../../../shared/problem.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import type { Leaf, TaskState } from '../../../shared/run/model/state.ts';
import { isApproval } from '../../../shared/run/model/task.ts';
import { harmless } from '../../reading/harmless-text.ts';
import { readRun } from '../../reading/read-run.ts';
import { taskTranscript } from '../../reading/transcript/task-transcript.ts';
import { transcriptPrinter } from '../../reading/transcript/transcript-text.ts';
import { ownerLogFile } from '../../storage/data-folder.ts';
import { type Engine, openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { note, printJson, style } from '../output/terminal.ts';
import { resolveRun } from './find-run.ts';

type LogsOptions = CommonOptions & { follow?: boolean; raw?: boolean; candidate?: number };

export async function logs(name: string, taskId: string | undefined, options: LogsOptions): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  if (taskId === undefined) return printOwnerLog(engine, runId, options);
  const paint = style(process.stdout);
  const printer = transcriptPrinter(options.raw ?? false, paint);
  let last: string | undefined;
  for await (const { leaf, records } of taskTranscript(engine, runId, taskId, options)) {
    if (records.length === 0) continue;
    const heading = leaf.id === last || options.json || options.raw ? undefined : headingOf(leaf);
    if (heading) process.stdout.write(`${printer.end()}${last ? '\n' : ''}${paint('cyan', `── ${heading} ──`)}\n`);
    last = leaf.id;
    for (const record of records) {
      if (options.json) printJson({ ...record, leaf_id: leaf.id, purpose: leaf.purpose, candidate: leaf.candidate }, 0);
      else process.stdout.write(printer.print(record));
    }
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain').catch(() => undefined);
    if (!process.stdout.writable) break;
  }
  process.stdout.write(printer.end());
  if (!last) {
    const why = whyNoTranscript(findTask(await readRun(engine, runId), taskId));
    note(paint('plain', `${taskId} has no transcript, because ${why}.`));
  }
  return EXIT.ok;
}

function printOwnerLog({ home }: Engine, runId: string, { json, follow, raw, candidate }: LogsOptions): number {
  if (follow || raw || candidate) {
    throw new FanfoldError('bad_input', { message: "That option is for a task's transcript.", next: 'Name a task.' });
  }
  const file = ownerLogFile(home, runId);
  const log = existsSync(file) ? readFileSync(file, 'utf8') : '';
  if (json) printJson({ run_id: runId, file, log });
  else process.stdout.write(harmless(log));
  return EXIT.ok;
}

function whyNoTranscript(task: TaskState): string {
  if (isApproval(task)) return 'it is an approval';
  return task.stage === 'skipped' || task.stage === 'omitted' ? 'it was skipped' : 'it has not started';
}

/** Nothing for a task's own leaf, which comes first. */
function headingOf({ purpose, candidate, agent }: Leaf): string | undefined {
  if (purpose === 'task' && !candidate) return undefined;
  return [candidate && `candidate ${candidate}`, purpose !== 'task' && purpose, agent].filter(Boolean).join(' · ');
}
