// Puts a drafted plan in a file. No file is ever replaced.
import { constants } from 'node:fs';
import { access, lstat, stat } from 'node:fs/promises';
import { dirname, extname, join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { PLANS_FOLDER } from '../../../shared/plan/stored.ts';
import type { DraftedPlan } from '../../../shared/planner/drafting.ts';
import { FanfoldError, notWritten } from '../../../shared/problem.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { readSource } from '../../../shared/yaml/source.ts';
import { runDir } from '../../storage/data-folder.ts';
import { fileStem, writeNumbered } from '../plans/new-plan-file.ts';
import { PLAN_FILE } from '../repository/project-paths.ts';

/** The full path of `out`. Refuses now what would fail after the draft has been paid for. */
export async function checkOutFile(out: string): Promise<string> {
  const file = resolve(out);
  const refuse = (why: string, next: string): FanfoldError =>
    new FanfoldError('bad_input', { message: `${out} ${why}.`, next });
  if (!PLAN_FILE.test(file)) throw refuse('is not the name of a plan', 'End it with .yaml or .json.');
  if (await lstat(file).catch(() => undefined))
    throw refuse('exists already', 'Name another file, or remove it first.');
  for (let folder = dirname(file); ; folder = dirname(folder)) {
    const found = await stat(folder).catch(() => undefined);
    if (!found && folder !== dirname(folder)) continue;
    const denial = await access(folder, constants.W_OK).catch((error: unknown) => error);
    if (found?.isDirectory() && !denial) return file;
    throw refuse(`cannot be written: ${folder} is not a folder that you may write to`, 'Name another file.');
  }
}

/** Gives the file's path. If the name is taken by a different file, it gets a number. */
export async function writeDraft(home: string, { info }: Run, draft: DraftedPlan): Promise<string> {
  const wanted = resolve(
    runDir(home, info.id),
    info.drafting?.out ?? join(info.folder, PLANS_FOLDER, `${fileStem(draft.name)}.yaml`),
  );
  const extension = extname(wanted);
  const isJson = extension.toLowerCase() === '.json';
  const text = isJson ? `${JSON.stringify(readSource(draft.text).root?.value, null, 2)}\n` : draft.text;
  return writeNumbered(wanted, text).catch(async (cause: unknown) => {
    const spare = join(runDir(home, info.id), `draft${extension}`);
    await writeFileAtomic(spare, text);
    throw notWritten(wanted, cause, `The draft is in ${spare}.`);
  });
}
