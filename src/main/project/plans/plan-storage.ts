// The editor's reading and writing of a project's plans.
import { mkdir, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { isEditable } from '../../../shared/plan/edit/edits.ts';
import { PLANS_FOLDER, type PlanListing, type StoredPlan, type UnsavedPlan } from '../../../shared/plan/stored.ts';
import { FanfoldError, notWritten } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';
import { readSource } from '../../../shared/yaml/source.ts';
import { encodeTextFile, readTextFileIfAny } from '../../storage/text-file.ts';
import { PLAN_FILE, planPath } from '../repository/project-paths.ts';
import { keepUnsaved, readUnsaved } from './editor-state.ts';

async function savedText(project: Project, file: string): Promise<string | null> {
  return (await readTextFileIfAny(await planPath(project, file)))?.text ?? null;
}

export async function readStoredPlan(home: string, project: Project, file: string): Promise<StoredPlan> {
  return { text: await savedText(project, file), unsaved: readUnsaved(home, project).get(file) };
}

export async function listPlans(home: string, project: Project): Promise<PlanListing[]> {
  const names = await readdir(join(project.folder, PLANS_FOLDER)).catch(() => []);
  const unsaved = readUnsaved(home, project);
  const files = new Set([
    ...names.filter((name) => PLAN_FILE.test(name)).map((name) => `${PLANS_FOLDER}/${name}`),
    ...unsaved.keys(),
  ]);
  const plans: PlanListing[] = [];
  for (const file of [...files].sort()) {
    // A file that cannot be read is still listed, and says why when it is opened.
    const text = unsaved.get(file)?.text ?? (await savedText(project, file).catch(() => null));
    // Parsing only that line keeps a folder of large plans quick to list.
    const line = /^(?:name|[ \t]{1,4}"name"):.*?(?=,?\s*$)/m.exec(text?.slice(0, 4000) ?? '')?.[0];
    const name = readSource(line ?? '').root?.entries?.get('name')?.spelled;
    plans.push({ file, unsaved: unsaved.has(file), ...(typeof name === 'string' && { name }) });
  }
  return plans;
}

/**
 * Writes atomically and in the file's own encoding, unless the file no longer holds `saved`.
 * A file that does not parse is overwritten only by a corrected version of that same text.
 */
export async function savePlan(
  home: string,
  project: Project,
  file: string,
  { text, saved, overwrite = false }: UnsavedPlan & { overwrite?: boolean },
): Promise<{ changed: boolean }> {
  const path = await planPath(project, file);
  const current = await readTextFileIfAny(path);
  if (current && current.text !== text) {
    const isChanged = current.text !== saved;
    if (isChanged && !overwrite) return { changed: true };
    if (isChanged && !isEditable(readSource(current.text))) {
      throw new FanfoldError('refused', {
        message: `${file} cannot be read as a plan, so Fanfold will not overwrite it.`,
        next: 'Load the file and mend it, or save your version as a copy.',
      });
    }
    if (!isEditable(readSource(text))) {
      throw new FanfoldError('refused', {
        message: `This text cannot be read as a plan, so Fanfold will not overwrite ${file} with it.`,
        next: 'Mend the problems in the YAML tab first. Your changes are kept meanwhile.',
      });
    }
  }
  try {
    await mkdir(dirname(path), { recursive: true });
    if (current?.text !== text)
      await writeFileAtomic(path, encodeTextFile({ encoding: 'utf-8', bom: false, ...current, text }));
  } catch (cause) {
    throw notWritten(file, cause, 'Your changes are kept. Try again.');
  }
  // Edits made during the write are still unsaved.
  keepUnsaved(home, project, file, { saved: text, text: readUnsaved(home, project).get(file)?.text ?? text });
  return { changed: false };
}
