// The open plan. Its text is the only state: the graph and the problems are read from it after every edit.
import { create } from 'zustand';
import type { JsonObject } from '../../shared/json.ts';
import { type Config, type Inspection, inspectPlan } from '../../shared/plan/check.ts';
import { isEditable } from '../../shared/plan/edit/edits.ts';
import { readSource, type Source } from '../../shared/plan/source.ts';
import type { PlanListing } from '../../shared/plan/stored.ts';
import type { Problem } from '../../shared/problem.ts';
import { request } from '../state/bridge.ts';
import { useOpened } from '../state/project.ts';
import { toastError } from '../ui/toast.tsx';

const MOST_UNDO_STEPS = 200;

export interface OpenPlan extends Inspection {
  file: string;
  /** The file's text as last read or written. Null if there is no file yet. */
  saved: string | null;
  source: Source;
  past: string[];
  future: string[];
  /** Edits in a row with the same topic, such as keystrokes in one field, are undone together. */
  topic?: string;
}

interface Editor {
  plans?: PlanListing[];
  config?: Config;
  plan?: OpenPlan;
  /** Why no plan is shown. */
  failure?: { file?: string; problem: Problem };
  selected: string[];
  /** The cycle that the last attempt to connect would have closed. */
  refusedCycle?: string[];
}

export const useEditor = create<Editor>(() => ({ selected: [] }));

useOpened.subscribe((now, before) => {
  if (now.project?.folder !== before.project?.folder) useEditor.setState({ selected: [] }, true);
});

type History = Pick<OpenPlan, 'file' | 'saved' | 'past' | 'future' | 'topic'>;

export function isUnsaved({ source, saved }: OpenPlan): boolean {
  return source.text !== (saved ?? '');
}

export function canEdit({ source, modelWritten }: OpenPlan): boolean {
  return !modelWritten && isEditable(source);
}

export function show({ file, saved, past, future, topic }: History, source: Source): void {
  const { config, selected } = useEditor.getState();
  const inspection = inspectPlan(source, { ...config, file, top: useOpened.getState().project?.top }, schemaFault);
  const ids = new Set(inspection.draft?.tasks.map(({ id }) => id));
  useEditor.setState({
    plan: { ...inspection, file, saved, past, future, topic, source },
    selected: selected.filter((id) => ids.has(id)),
    failure: undefined,
    refusedCycle: undefined,
  });
}

/** Shows a new text and has the main process keep it, so that no quit, crash or switch loses it. */
export function change(history: History, source: Source): void {
  const { file, saved } = history;
  show(history, source);
  request('plan.keep', { file, saved, text: source.text }).catch((error) =>
    toastError('Could not back up your changes', error),
  );
}

/** Throws if the edit is refused. */
export function applyEdit(action: (source: Source) => Source, topic?: string): void {
  const { plan } = useEditor.getState();
  if (!plan || !canEdit(plan)) return;
  const source = action(plan.source);
  if (source.text === plan.source.text) return;
  const past = topic !== undefined && topic === plan.topic ? plan.past : [...plan.past, plan.source.text];
  change({ ...plan, past: past.slice(-MOST_UNDO_STEPS), future: [], topic }, source);
}

export function edit(action: (source: Source) => Source, topic?: string): void {
  try {
    applyEdit(action, topic);
  } catch (error) {
    toastError('Could not change the plan', error);
  }
}

export function undo(): void {
  const { plan } = useEditor.getState();
  const text = plan?.past.at(-1);
  if (!plan || text === undefined) return;
  change(
    { ...plan, past: plan.past.slice(0, -1), future: [...plan.future, plan.source.text], topic: undefined },
    readSource(text),
  );
}

export function redo(): void {
  const { plan } = useEditor.getState();
  const text = plan?.future.at(-1);
  if (!plan || text === undefined) return;
  change(
    { ...plan, past: [...plan.past, plan.source.text], future: plan.future.slice(0, -1), topic: undefined },
    readSource(text),
  );
}

export function select(ids: string[]): void {
  useEditor.setState({ selected: ids, refusedCycle: undefined });
}

const schemaFaults = new Map<string, string | undefined>();

// Compiling a schema needs eval, which the page may not use. So the main process is asked, and the plan checked again.
function schemaFault(value: JsonObject): string | undefined {
  const schema = JSON.stringify(value);
  if (!schemaFaults.has(schema)) {
    schemaFaults.set(schema, undefined);
    request('plan.checkSchema', { schema }).then(
      ({ fault }) => {
        const { plan } = useEditor.getState();
        schemaFaults.set(schema, fault);
        if (fault && plan) show(plan, plan.source);
      },
      () => schemaFaults.delete(schema),
    );
  }
  return schemaFaults.get(schema);
}
