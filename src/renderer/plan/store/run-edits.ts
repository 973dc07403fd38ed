// The edits of a run's graph that have not been applied. The editor holds that graph as the text of a plan, and what is
// pending is how this differs from `base`. They are kept like any typed text, so they outlast a change of view and a quit.

import { stringify } from 'yaml';
import { create } from 'zustand';
import type { JsonObject } from '../../../shared/json.ts';
import { isRecord } from '../../../shared/json.ts';
import { tasksOf } from '../../../shared/plan/edit/edits.ts';
import type { Config } from '../../../shared/plan/validate.ts';
import { writtenTask } from '../../../shared/plan/written-task.ts';
import { ignoringErrors } from '../../../shared/problem.ts';
import { tasksOf as tasksOfRun } from '../../../shared/run/model/graph.ts';
import type { TaskStatus } from '../../../shared/run/model/select.ts';
import { shownStatus } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import type { WantedEdit } from '../../../shared/run/rules/check-edit.ts';
import { editableSpecs, optionsForRun, planValue } from '../../../shared/run/rules/check-edit.ts';
import { hasBegun } from '../../../shared/run/rules/edits.ts';
import type { Source } from '../../../shared/yaml/source.ts';
import { readSource } from '../../../shared/yaml/source.ts';
import { useShownRun } from '../../state/runs.ts';
import { boxOfEdits, keepTyped, typedIn } from '../../state/typed.ts';
import { currentPlan, show, useEditor } from './editor.ts';
import { flushTyping } from './typing.ts';

interface Pending {
  runId: string;
  /** The run's tasks, as written, when the text was last brought up to date with them. */
  base: Record<string, JsonObject>;
  /** For each edited task: whether the person knew then that the edit throws work away. */
  known: Record<string, boolean>;
  /** Edited here and, since then, elsewhere. */
  clashes: string[];
}

export const useRunEdits = create<Pending | undefined>(() => undefined);

const canonical = (task: JsonObject | undefined): string =>
  JSON.stringify(task && Object.entries(task).sort(([a], [b]) => (a < b ? -1 : 1)));
const isSame = (a: JsonObject | undefined, b: JsonObject | undefined): boolean => canonical(a) === canonical(b);
/** With no prototype, since any text can be an id. */
const byId = <T>(entries: Iterable<readonly [string, T]>): Record<string, T> =>
  Object.assign(Object.create(null), Object.fromEntries(entries));

function writtenIn(source: Source): Record<string, JsonObject> {
  return byId(tasksOf(source).flatMap(({ id, node: { value } }) => (isRecord(value) ? [[id, value] as const] : [])));
}

const wanted = new WeakMap<Source, WantedEdit & { base: object }>();

export function wantedOf(source: Source, { base }: Pending): WantedEdit {
  const known = wanted.get(source);
  if (known?.base === base) return known;
  const now = writtenIn(source);
  const tasks = Object.entries(now).flatMap(([id, task]) => (isSame(task, base[id]) ? [] : { ...task, id }));
  const edit = { tasks, removed: Object.keys(base).filter((id) => !(id in now)), base };
  wanted.set(source, edit);
  return edit;
}

export function editedIds({ tasks, removed }: WantedEdit): string[] {
  return [...tasks.map(({ id }) => String(id)), ...removed];
}

/** Puts the run's graph in the editor, with the pending edits on top. `dropped` are the tasks whose edits are given up. */
function showRun(run: Run, before: Pending, source: Source | undefined, dropped: readonly string[] = []): void {
  const { config, ofRun } = useEditor.getState();
  const base = byId<JsonObject>(editableSpecs(run).map((spec) => [spec.id, writtenTask(spec)]));
  const typed = source ? writtenIn(source) : before.base;
  const isEdited = (id: string): boolean =>
    !dropped.includes(id) && !isSame(typed[id], before.base[id]) && !isSame(typed[id], base[id]);
  const ids = [...new Set([...Object.keys(base), ...Object.keys(typed)])];
  const tasks = ids.map((id) => (isEdited(id) ? typed[id] : base[id])).filter((task) => task !== undefined);
  const clashes = ids.filter(
    (id) => isEdited(id) && (before.clashes.includes(id) || !isSame(before.base[id], base[id])),
  );
  const layout = source?.root?.entries?.get('layout')?.value;
  const value = { ...planValue(tasks, run.info.args, run.budget), ...(layout && { layout }) };
  const file = ofRun?.file ?? '';
  if (config) useEditor.setState({ ofRun: { file, options: optionsForRun(run, config) } });
  useRunEdits.setState({ ...before, base, clashes }, true);
  show(
    { file, saved: null, past: [], future: [] },
    readSource(stringify(value, { aliasDuplicateObjects: false, lineWidth: 0 })),
  );
}

/** Borrows the editor until the function that it gives is called. */
export function beginEditing(run: Run, config: Config): () => void {
  const runId = run.info.id;
  const { plan, selected, tab, conflict, failure } = useEditor.getState();
  const kept = ignoringErrors((): Pending & { text: string } => JSON.parse(typedIn(boxOfEdits(runId))));
  const { base = {}, known = {}, clashes = [], text } = kept ?? {};
  useEditor.setState({ config, selected: [], ofRun: { file: `run ${runId}`, options: {} } });
  showRun(
    run,
    { runId, base: byId(Object.entries(base)), known: byId(Object.entries(known)), clashes },
    text === undefined ? undefined : readSource(text),
  );
  const ends = [
    useEditor.subscribe((now, before) => now.plan?.source !== before.plan?.source && noteEdits()),
    useRunEdits.subscribe(keep),
  ];
  return () => {
    flushTyping();
    for (const end of ends) end();
    useRunEdits.setState(undefined, true);
    // A switch of project has emptied the editor already.
    if (useEditor.getState().ofRun) useEditor.setState({ plan, selected, tab, conflict, failure, ofRun: undefined });
  };
}

function noteEdits(): void {
  const [pending, { plan }, { run }] = [useRunEdits.getState(), useEditor.getState(), useShownRun.getState()];
  if (!pending || !plan || !run) return;
  const ids = editedIds(wantedOf(plan.source, pending));
  const hasWork = (id: string): boolean => tasksOfRun(run, [id]).some((task) => hasBegun(run, task));
  useRunEdits.setState({
    known: byId(ids.map((id) => [id, pending.known[id] ?? hasWork(id)])),
    clashes: pending.clashes.filter((id) => ids.includes(id)),
  });
}

function keep(pending: Pending | undefined): void {
  const { plan } = useEditor.getState();
  if (!pending || !plan) return;
  const hasEdits = editedIds(wantedOf(plan.source, pending)).length > 0;
  keepTyped(boxOfEdits(pending.runId), hasEdits ? JSON.stringify({ ...pending, text: plan.source.text }) : '');
}

/** After the run's graph has changed, or to give up the edits of some tasks. */
export function followRun(run: Run, dropped?: readonly string[]): void {
  const [source, pending] = [currentPlan()?.source, useRunEdits.getState()];
  if (pending) showRun(run, pending, source, dropped);
}

/** The person has seen what has become of these tasks, and wants their edits all the same. */
export function acknowledge(ids: readonly string[]): void {
  useRunEdits.setState(
    (pending) =>
      pending && {
        known: byId([...Object.entries(pending.known), ...ids.map((id) => [id, true] as const)]),
        clashes: [],
      },
  );
}
/** How a card in the editor stands in the run whose graph that is. Nothing for a plan in a file. */
export function useCardState(id: string): { status?: TaskStatus | 'stale'; edit?: 'new' | 'edited' } {
  const edits = useRunEdits();
  const status = useShownRun(({ run }) => {
    const task = edits && run?.tasks.get(id);
    return run && task && !task.isRemoved ? shownStatus(run, task) : undefined;
  });
  const isEdited = useEditor(
    ({ plan }) => !!edits && !!plan && wantedOf(plan.source, edits).tasks.some((task) => task.id === id),
  );
  return { status, edit: !isEdited ? undefined : edits?.base[id] ? 'edited' : 'new' };
}
