// Listing, opening and saving plans.

import { freeId } from '../../../shared/plan/edit/edits.ts';
import { PLANS_FOLDER } from '../../../shared/plan/stored.ts';
import { toProblem } from '../../../shared/problem.ts';
import { readSource, type Source } from '../../../shared/yaml/source.ts';
import { request } from '../../state/bridge.ts';
import { useOpened } from '../../state/project.ts';
import { orToast, toastError } from '../../ui/toast.tsx';
import { change, currentPlan, isUnsaved, type OpenPlan, select, show, showKept, useEditor, wasKept } from './editor.ts';

const MOST_HISTORIES = 20;

let latestOpening = 0;
/** The undo history of the plans that were open before, by `historyKey`. */
const histories = new Map<string, Pick<OpenPlan, 'past' | 'future'> & { text: string }>();

const historyKey = (file: string): string => JSON.stringify([useOpened.getState().project?.folder, file]);

useEditor.subscribe(({ plan }) => {
  if (!plan) return;
  const key = historyKey(plan.file);
  histories.delete(key);
  histories.set(key, { past: plan.past, future: plan.future, text: plan.source.text });
  for (const oldest of [...histories.keys()].slice(0, -MOST_HISTORIES)) histories.delete(oldest);
});

/** If the plan has changed since it was open, Undo first brings back what it was. */
function historyOf(file: string, text: string): Pick<OpenPlan, 'past' | 'future'> {
  const earlier = histories.get(historyKey(file));
  if (!earlier || earlier.text === text) return { past: earlier?.past ?? [], future: earlier?.future ?? [] };
  return { past: [...earlier.past, earlier.text], future: [] };
}

export function stemOf(file: string): string {
  return file.replace(/^.*\/|\.\w+$/g, '');
}

/** A file name that no listed plan has. */
export function freeFile(name: string, extension = 'yaml'): string {
  const { plans = [], plan } = useEditor.getState();
  const files = [...plans, ...(plan && (isUnsaved(plan) || plan.saved !== null) ? [plan] : [])].map(({ file }) => file);
  const taken = new Set(
    files.filter((file) => file.startsWith(`${PLANS_FOLDER}/`)).map((file) => stemOf(file).toLowerCase()),
  );
  const words = name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['plan'];
  return `${PLANS_FOLDER}/${freeId(taken, words.join('-').slice(0, 60))}.${extension}`;
}

/** Reads the list, the config and the open plan again. A plan with unsaved changes stays as it is. */
export async function refresh(): Promise<void> {
  const folder = useOpened.getState().project?.folder;
  const isCurrent = (): boolean => folder === useOpened.getState().project?.folder;
  try {
    const listing = await request('plan.list', {});
    if (!isCurrent()) return;
    const plan = currentPlan();
    const { failure, config } = useEditor.getState();
    useEditor.setState(listing);
    if (!plan) {
      const first = listing.plans.find(({ unsaved }) => unsaved) ?? listing.plans[0];
      return await openPlan(failure?.file ?? first?.file ?? freeFile('plan'));
    }
    if (JSON.stringify(config) !== JSON.stringify(listing.config)) show(plan, plan.source);
    const { text, unsaved } = await request('plan.read', { file: plan.file });
    const now = currentPlan();
    // After a save or a switch meanwhile, what was read is stale.
    if (!isCurrent() || now?.file !== plan.file || now.saved !== plan.saved) return;
    // Renaming an agent changes the unsaved text too.
    if (unsaved && unsaved.text !== now.source.text && now.source === plan.source && wasKept(now)) {
      const { file } = now;
      showKept({ file, saved: unsaved.saved, ...historyOf(file, unsaved.text) }, readSource(unsaved.text));
    }
    reconcile(currentPlan() ?? now, text);
  } catch (error) {
    if (!isCurrent()) return;
    if (useEditor.getState().plan) toastError('Could not read the plan again', error);
    else useEditor.setState({ failure: { problem: toProblem(error) } });
  }
}

function reconcile(plan: OpenPlan, onDisk: string | null): void {
  if (onDisk === plan.saved) useEditor.setState({ conflict: false });
  // A deleted plan stays open, as unsaved work.
  else if (onDisk === null || onDisk === plan.source.text) change({ ...plan, saved: onDisk }, plan.source);
  else if (isUnsaved(plan)) useEditor.setState({ conflict: true });
  else replaceWith(onDisk);
}

/** Follows changes to `file` on disk, from now on. */
export async function watch(file: string): Promise<void> {
  // A file that cannot be watched cannot be read either, and `refresh` says why.
  await request('plan.watch', { file }).catch(() => {});
  await refresh();
}

async function refreshList(): Promise<void> {
  useEditor.setState(await request('plan.list', {}));
}

export async function openPlan(file: string): Promise<void> {
  const opening = ++latestOpening;
  try {
    const [{ text, unsaved }] = await Promise.all([request('plan.read', { file }), refreshList()]);
    if (opening !== latestOpening) return;
    select([]);
    const source = readSource(unsaved?.text ?? text ?? '');
    showKept({ file, saved: unsaved ? unsaved.saved : text, ...historyOf(file, source.text) }, source);
  } catch (error) {
    if (opening === latestOpening)
      useEditor.setState({ plan: undefined, failure: { file, problem: toProblem(error) } });
  }
}

export async function browsePlans(): Promise<void> {
  await orToast('Could not open that plan', async () => {
    const { file } = await request('plan.browse', {});
    if (file) await openPlan(file);
  });
}

/** Shows a new plan in the editor. Nothing is written to the repository until it is saved. */
export async function createPlan(name: string, source: () => Source): Promise<void> {
  await orToast('Could not make the plan', async () => {
    // A plan may have appeared since the last listing, and its name is not free.
    await refreshList();
    change({ file: freeFile(name), saved: null, past: [], future: [] }, source());
    select([]);
    await refreshList();
  });
}

/** Undo brings back what this replaces. */
function replaceWith(saved: string | null): void {
  const plan = currentPlan();
  if (plan)
    change({ file: plan.file, saved, past: [...plan.past, plan.source.text], future: [] }, readSource(saved ?? ''));
}

export async function revert(): Promise<void> {
  const plan = currentPlan();
  if (plan) replaceWith((await request('plan.read', { file: plan.file })).text);
}

/** False if the file was changed by something else, and so was left alone. */
export async function save({ overwrite = false } = {}): Promise<boolean> {
  const plan = currentPlan();
  if (!plan || !(isUnsaved(plan) || overwrite)) return true;
  const { file, source } = plan;
  const { changed } = await request('plan.save', { file, saved: plan.saved, text: source.text, overwrite });
  const now = currentPlan();
  if (now?.file !== file) return !changed;
  if (changed) useEditor.setState({ conflict: true });
  else change({ ...now, saved: source.text, topic: undefined }, now.source);
  return !changed;
}

export async function saveCopy(): Promise<void> {
  const plan = currentPlan();
  if (!plan) return;
  await refreshList();
  const file = freeFile(`${stemOf(plan.file)} copy`, plan.file.split('.').at(-1));
  change({ ...plan, file, saved: null }, plan.source);
  await save();
  await request('plan.keep', { file: plan.file, saved: null, text: '' });
  await refreshList();
}

/** Deletes the open plan, and opens another. */
export async function removePlan(): Promise<void> {
  const plan = currentPlan();
  if (!plan) return;
  await request('plan.remove', { file: plan.file });
  useEditor.setState({ plan: undefined, failure: undefined, conflict: false });
  histories.delete(historyKey(plan.file));
  // The watch may have seen the file go, and kept the open plan as unsaved work.
  await request('plan.keep', { file: plan.file, saved: null, text: '' });
  await refresh();
}

export async function renamePlan(name: string): Promise<void> {
  const plan = currentPlan();
  if (!plan) return;
  const { file } = await request('plan.rename', { file: plan.file, name });
  change({ ...plan, file }, plan.source);
  histories.delete(historyKey(plan.file));
  await request('plan.keep', { file: plan.file, saved: null, text: '' });
  await refreshList();
}
