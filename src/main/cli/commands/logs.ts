import { once } from 'node:events';
import { openEngine } from '../../engine/engine.ts';
import { taskTranscript } from '../../engine/task-transcript.ts';
import { transcriptPrinter } from '../../engine/transcript-text.ts';
import { EXIT } from '../exit-status.ts';
import { type CommonOptions, resolveRun } from '../find-run.ts';
import { note, printJson, style } from '../terminal.ts';

type LogsOptions = CommonOptions & { follow?: boolean; raw?: boolean };

export async function logs(name: string, taskId: string, options: LogsOptions): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  const paint = style(process.stdout);
  const printer = transcriptPrinter(options.raw ?? false, paint);
  let any = false;
  for await (const records of taskTranscript(engine, runId, taskId, options)) {
    for (const record of records) {
      any = true;
      if (options.json) printJson(record, 0);
      else process.stdout.write(printer.print(record));
    }
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain').catch(() => undefined);
    if (!process.stdout.writable) break;
  }
  process.stdout.write(printer.end());
  if (!any) note(paint('plain', `${taskId} has no transcript, because it has not started.`));
  return EXIT.ok;
}
