import { formatCost, formatDuration, formatSpentTokens, plural } from '../../../shared/format.ts';
import { type TraceRow, traceOf } from '../../../shared/run/views/trace.ts';
import { readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { spendLine, statusLabel } from '../output/run-text.ts';
import { print, printJson, style, table } from '../output/terminal.ts';
import { resolveRun } from './find-run.ts';

export async function trace(name: string, options: CommonOptions): Promise<number> {
  using engine = await openEngine();
  const run = await readRun(engine, await resolveRun(engine, name, options));
  const leaves = traceOf(run, Date.now());
  if (options.json) {
    printJson({ run_id: run.info.id, leaves });
    return EXIT.ok;
  }
  const paint = style(process.stdout);
  const phased = leaves.some(({ phase }) => phase);
  const heading = [phased ? 'PHASE' : '', 'TASK', 'STATUS', 'AGENT', 'SESSION', 'TRIES', 'TIME', 'SPENT', 'FILES'];
  const rows = leaves.map((leaf) => [
    paint('plain', leaf.phase ?? ''),
    paint('plain', nameOf(leaf)),
    statusLabel(leaf.status, paint),
    paint('plain', leaf.agent ?? 'command'),
    paint('plain', leaf.session_id ?? '-'),
    String(leaf.attempts),
    formatDuration(leaf.duration_ms),
    leaf.agent ? `${formatSpentTokens(leaf.spend)}, ${formatCost(leaf.spend)}` : '-',
    leaf.files.length > 0 ? plural(leaf.files.length, 'file') : '-',
  ]);
  print(table([heading.map((cell) => cell && paint('dim', cell)), ...rows]).join('\n'), '', spendLine(run));
  return EXIT.ok;
}

function nameOf({ task, candidate, purpose, accepted }: TraceRow): string {
  const verdict = accepted === null ? '' : accepted ? ': accepted' : ': not accepted';
  return `${task}${candidate ? ` #${candidate}` : ''}${purpose === 'task' ? '' : ` (${purpose}${verdict})`}`;
}
