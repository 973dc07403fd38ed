import { formatBytes, plural } from '../../../shared/format.ts';
import { listNames } from '../../../shared/text.ts';
import { collectGarbage, type GcOutcome } from '../../landing/gc/collect-garbage.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { print, printJson, warn } from '../output/terminal.ts';
import { currentProject } from './find-run.ts';

export async function gc(options: CommonOptions & { olderThan: number; force?: boolean }): Promise<number> {
  using engine = await openEngine();
  const { olderThan: olderThanDays, force } = options;
  const project = options.repo === undefined ? undefined : await currentProject(options);
  const outcome = await collectGarbage(engine, { olderThanDays, force, project, onRecovery: warn });
  const { bytes, workspaces, runs, demos, unapplied, live, problems } = outcome;
  for (const problem of problems) warn(problem);
  if (options.json) printJson({ freed: { bytes, workspaces, runs, demos }, kept: { unapplied, live }, problems });
  else print(...describe(outcome, olderThanDays));
  return problems.length > 0 ? EXIT.failed : EXIT.ok;
}

function describe({ bytes, workspaces, runs, demos, unapplied, live }: GcOutcome, days: number): string[] {
  const counts = { workspace: workspaces, run: runs.length, demo: demos };
  const things = Object.entries(counts).flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : []));
  const what = things.length > 0 ? `: ${things.join(', ')}` : '';
  const lines = [what || bytes > 0 ? `Freed ${formatBytes(bytes)}${what}.` : 'Nothing to free.'];
  if (unapplied.length > 0) {
    lines.push(`Kept for unapplied work: ${listNames(unapplied)}. Apply it, or give it up with --force.`);
  }
  if (live.length > 0) lines.push(`Spared the repositories of live runs: ${listNames(live)}.`);
  if (days > 0) lines.push(`Runs of the last ${plural(days, 'day')} stay. --older-than changes that.`);
  return lines;
}
