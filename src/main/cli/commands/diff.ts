import { BINARY_DATA, type FileChange, sumLines } from '../../../shared/changes.ts';
import { plural } from '../../../shared/format.ts';
import { describeUncommitted } from '../../../shared/landing.ts';
import { shownCandidate } from '../../../shared/run/model/candidates.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { asItStands } from '../../../shared/run/model/past-results.ts';
import { diffOf } from '../../landing/results/diff.ts';
import { readSettledRun } from '../../landing/results/selection.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { cautionsJson, leftOutLines } from '../output/selection-text.ts';
import { harmless, note, type Paint, print, printJson, style, type Tone, table, warn } from '../output/terminal.ts';
import { resolveResult } from './find-run.ts';

export async function diff(
  name: string,
  taskIds: string[],
  options: CommonOptions & { stat?: boolean; all?: boolean; candidate?: number; thread?: boolean },
): Promise<number> {
  using engine = await openEngine();
  const journaled = await readSettledRun(engine, await resolveResult(engine, name, options));
  const { all, candidate, thread } = options;
  const { files, patch, conflicts, cautions, uncommitted } = await diffOf(
    engine,
    journaled,
    { taskIds, all, candidate, thread },
    !!options.json || !options.stat,
  );
  const run = asItStands(journaled);
  const text = (): string => new TextDecoder('utf-8', { ignoreBOM: true }).decode(patch);
  const paint = style(process.stdout);

  for (const id of options.candidate === undefined && files.length > 0 ? taskIds : []) {
    const task = findTask(run, id);
    if (task.candidates && !task.choice) {
      note(harmless(`${id} has no winner. This is candidate ${shownCandidate(task)}; --candidate shows another.`));
    } else if (task.stage !== 'done') note(harmless(`${id} did not finish, so its patch is partial.`));
  }
  for (const line of cautions ? leftOutLines(cautions) : []) note(harmless(line));
  for (const { path, reason } of conflicts) note(harmless(`The tasks conflict with each other: ${path} ${reason}.`));
  if (uncommitted.length > 0) warn(describeUncommitted(uncommitted));
  if (options.json) {
    const listed = files.map(({ path, oldPath, status, additions, deletions, binary }) => {
      return { path, old_path: oldPath ?? null, status, additions, deletions, binary };
    });
    printJson({
      run_id: run.info.id,
      files: listed,
      conflicts: conflicts.map(({ path }) => path),
      ...(cautions && cautionsJson(cautions)),
      patch: text(),
    });
  } else if (files.length === 0) note('No changes.');
  else if (options.stat) print(stat(files, paint).join('\n'));
  else if (process.stdout.isTTY) print(coloured(text(), paint));
  else process.stdout.write(patch);
  return EXIT.ok;
}

function stat(files: FileChange[], paint: Paint): string[] {
  const counts = (added: number, deleted: number): string =>
    `${paint('green', `+${added}`)} ${paint('red', `-${deleted}`)}`;
  const { added, removed } = sumLines(files);
  const rows = files.map(({ status, path, oldPath, binary, additions, deletions }) => [
    paint('dim', status),
    paint('plain', (oldPath ? `${oldPath} → ${path}` : path).replaceAll('\n', '\\n')),
    binary ? 'binary' : counts(additions, deletions),
  ]);
  return [...table(rows), `${plural(files.length, 'file')}, ${counts(added, removed)}`];
}

function coloured(patch: string, paint: Paint): string {
  const tones: Record<string, Tone> = { '+': 'green', '-': 'red', '@': 'cyan' };
  let inHeader = false;
  return patch
    .replace(BINARY_DATA, 'Binary file\n')
    .replace(/\n$/, '')
    .split(/\r?\n/)
    .map((line) => {
      inHeader = line.startsWith('diff --git ') || (inHeader && !line.startsWith('@@'));
      // Shown rather than stripped: a reviewer should see that a file holds terminal codes.
      return paint(inHeader ? 'bold' : (tones[line.charAt(0)] ?? 'plain'), line.replaceAll('\x1b', '␛'));
    })
    .join('\n');
}
