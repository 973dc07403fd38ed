// The open plan. Its text is the only state: the graph and the problems are read from it after every edit.

import { useDeferredValue } from 'react';
import { create } from 'zustand';
import { criticalPath } from '../../../shared/graph/schedule.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { isEditable, reachedTasks } from '../../../shared/plan/edit/edits.ts';
import type { PlanListing } from '../../../shared/plan/stored.ts';
import type { ValidateOptions } from '../../../shared/plan/validate.ts';
import { type Config, type Inspection, inspectPlan } from '../../../shared/plan/validate.ts';
import type { Problem } from '../../../shared/problem.ts';
import { listNames } from '../../../shared/text.ts';
import { readSource, type Source } from '../../../shared/yaml/source.ts';
import { request } from '../../state/bridge.ts';
import { onProjectSwitch, useOpened } from '../../state/project.ts';
import { orToast, toast } from '../../ui/toast.tsx';
import { debounceTyping, flushTyping } from './typing.ts';

const MOST_UNDO_STEPS = 200;
/** A pause this long in typing begins a new undo step. */
const PAUSE_MS = 1000;
/** In characters. A plan of up to this length is parsed within a frame. */
const LONGEST_PARSED_AT_ONCE = 10_000;

export interface OpenPlan extends Inspection {
  file: string;
  /** The file's text as last read or written. Null if there is no file yet. */
  saved: string | null;
  source: Source;
  /** The longest chain of tasks. */
  critical: string[];
  past: string[];
  future: string[];
  /** Edits in a row with the same topic, such as keystrokes in one field, are undone together. */
  topic?: string;
}

type Tab = 'graph' | 'yaml';

interface Editor {
  plans?: PlanListing[];
  config?: Config;
  plan?: OpenPlan;
  /** Why no plan is shown. */
  failure?: { file?: string; problem: Problem };
  selected: string[];
  /** The latest change is a drag or its drop. */
  byDrag?: boolean;
  tab: Tab;
  /** The line that the YAML tab is to put its cursor on. */
  wantedLine?: number;
  /** The file has changed on disk under the unsaved changes. */
  conflict?: boolean;
  /** The cycle that the last attempt to connect would have closed. */
  refusedCycle?: string[];
  /** Present while the text is the graph of a run, and in no file. */
  ofRun?: { file: string; options: ValidateOptions };
}

export const useEditor = create<Editor>(() => ({ selected: [], tab: 'graph' }));

onProjectSwitch(() => useEditor.setState(useEditor.getInitialState(), true));

type History = Pick<OpenPlan, 'file' | 'saved' | 'past' | 'future' | 'topic'>;

let readable: OpenPlan | undefined;
let lastEditAt = 0;
let lastKept: string | undefined;
let lastReached = '';

/** The open plan, with all that has been typed. */
export function currentPlan(): OpenPlan | undefined {
  flushTyping();
  return useEditor.getState().plan;
}

/** Runs a field's `apply`, which writes its text into the plan: at once, or in a large plan when typing pauses. */
export function applyTyping(field: string, apply: () => void): void {
  if ((useEditor.getState().plan?.source.text.length ?? 0) > LONGEST_PARSED_AT_ONCE) debounceTyping(field, apply);
  else apply();
}

/** The open plan as it last stood without a syntax error. Half-typed YAML often has one. */
export function lastReadable(): OpenPlan | undefined {
  return readable;
}

export const moveTopic = (ids: Iterable<string>): string => `move ${JSON.stringify([...ids])}`;
const isMove = (topic: string | undefined): boolean => topic?.startsWith('move ') === true;

/** `value`, but what a drag or its drop does to it is drawn between frames, so that the card moves smoothly. */
export function useAfterDrag<T>(value: T): T {
  const later = useDeferredValue(value);
  return useEditor((editor) => editor.byDrag) ? later : value;
}

export function isUnsaved({ source, saved }: OpenPlan): boolean {
  return source.text !== (saved ?? '');
}

export function canEdit({ source, modelWritten }: OpenPlan): boolean {
  return !modelWritten && isEditable(source);
}

export function isBroken(plan: OpenPlan): boolean {
  return !plan.modelWritten && !canEdit(plan);
}

export function show({ file, saved, past, future, topic }: History, source: Source): void {
  // What was typed belongs to the plan that is still open.
  flushTyping();
  const { config, selected, tab, conflict, byDrag, ofRun, plan: before } = useEditor.getState();
  // A plan that was still being read when a run's graph was opened.
  if (ofRun && file !== ofRun.file) return;
  const inspection = inspectPlan(
    source,
    { ...(ofRun?.options ?? config), file, top: useOpened.getState().project?.top },
    schemaFault,
  );
  const ids = new Set(inspection.draft?.tasks.map(({ id }) => id));
  const critical = criticalPath(inspection.draft?.tasks ?? []);
  const plan = { ...inspection, critical, file, saved, past, future, topic, source };
  const isSameFile = before?.file === file;
  if (source.root || !isSameFile) readable = plan;
  useEditor.setState({
    plan,
    tab: isBroken(plan) ? 'yaml' : isSameFile ? tab : 'graph',
    conflict: conflict && isSameFile && before.saved === saved,
    selected: selected.every((id) => ids.has(id)) ? selected : selected.filter((id) => ids.has(id)),
    // A field must show what is typed into it at once.
    byDrag: byDrag && isMove(topic),
    failure: undefined,
    refusedCycle: undefined,
  });
}

/** Shows a new text and has the main process keep it, so that no quit, crash or switch loses it. */
export function change(history: History, source: Source): void {
  const { file, saved } = history;
  show(history, source);
  if (useEditor.getState().ofRun) return;
  lastKept = undefined;
  void orToast('Could not back up your changes', async () => {
    await request('plan.keep', { file, saved, text: source.text });
    lastKept = source.text;
  });
}

/** Shows a text that the main process has just given. */
export function showKept(history: History, source: Source): void {
  show(history, source);
  lastKept = source.text;
}

/** Whether the main process has been given this very text. If it has another now, it changed that itself. */
export function wasKept({ source }: OpenPlan): boolean {
  return source.text === lastKept;
}

function record(plan: OpenPlan, source: Source, topic: string | undefined): void {
  if (source.text === plan.source.text) return;
  const goesOn = topic !== undefined && topic === plan.topic && performance.now() - lastEditAt < PAUSE_MS;
  const past = goesOn ? plan.past : [...plan.past, plan.source.text];
  change({ ...plan, past: past.slice(-MOST_UNDO_STEPS), future: [], topic }, source);
  lastEditAt = performance.now();
}

/** An edit in the YAML tab, which may leave any text at all. */
export function typeText(text: string): void {
  const plan = currentPlan();
  if (plan) record(plan, readSource(text), 'yaml');
}

/** Throws if the edit is refused. */
export function applyEdit(action: (source: Source) => Source, topic?: string): void {
  const plan = currentPlan();
  if (!plan || !canEdit(plan)) return;
  const edited = action(plan.source);
  record(plan, edited, topic);
  const reached = listNames(reachedTasks(plan.source, edited));
  // Once for all that is typed into one field.
  const isTold = topic !== undefined && topic === plan.topic && reached === lastReached;
  if (reached && !isTold) toast(`This also changes ${reached}`, 'They share it through a YAML anchor.');
  lastReached = reached;
}

export function edit(action: (source: Source) => Source, topic?: string): void {
  void orToast('Could not change the plan', () => applyEdit(action, topic));
}

export function undo(): void {
  const plan = currentPlan();
  if (plan) restore(plan, plan.past.at(-1), plan.past.slice(0, -1), [...plan.future, plan.source.text]);
}

export function redo(): void {
  const plan = currentPlan();
  if (plan) restore(plan, plan.future.at(-1), [...plan.past, plan.source.text], plan.future.slice(0, -1));
}

function restore({ file, saved }: OpenPlan, text: string | undefined, past: string[], future: string[]): void {
  if (text !== undefined) change({ file, saved, past, future }, readSource(text));
}

export function showTab(tab: Tab): void {
  const task = currentPlan()?.draft?.tasks.find(({ id }) => id === useEditor.getState().selected[0]);
  useEditor.setState({ tab, wantedLine: tab === 'yaml' ? (task?.node.line ?? 1) : undefined });
}

export function select(ids: string[]): void {
  flushTyping();
  useEditor.setState({ selected: ids, byDrag: false, refusedCycle: undefined });
}

const schemaFaults = new Map<string, string | undefined>();

// Compiling a schema needs eval, which the page may not use. So the main process is asked, and the plan checked again.
function schemaFault(value: JsonObject): string | undefined {
  const schema = JSON.stringify(value);
  if (!schemaFaults.has(schema)) {
    schemaFaults.set(schema, undefined);
    request('plan.validateSchema', { schema }).then(
      ({ fault }) => {
        const plan = currentPlan();
        schemaFaults.set(schema, fault);
        if (fault && plan) show(plan, plan.source);
      },
      () => schemaFaults.delete(schema),
    );
  }
  return schemaFaults.get(schema);
}
