// Text that cannot go into the plan yet, such as half a YAML list. It outlives its field, and no run starts without it.

import { create } from 'zustand';
import { onProjectSwitch } from '../../state/project.ts';
import { type OpenPlan, useEditor } from './editor.ts';

/** A key of a task or, without one, of the plan. */
export interface KeyPlace {
  task?: string;
  key: string;
}

interface Typed {
  text: string;
  fault: string;
}

interface Held extends KeyPlace, Typed {
  file: string;
  label: string;
  /** The key's value at the time. If something else changes that, such as an undo, the text no longer counts. */
  over: string;
}

const useHeldTexts = create<Held[]>(() => []);

onProjectSwitch(() => useHeldTexts.setState([], true));

/** Undefined if the task is gone. */
function valueAt({ draft }: OpenPlan, { task, key }: KeyPlace): string | undefined {
  const node = task === undefined ? draft?.node : draft?.tasks.find(({ id }) => id === task)?.node;
  return node && JSON.stringify(node.entries?.get(key)?.value ?? null);
}

const isAt = (place: KeyPlace, { task, key }: KeyPlace): boolean => place.task === task && place.key === key;

export function heldIn(plan: OpenPlan | undefined, all = useHeldTexts.getState()): Held[] {
  return all.filter((held) => plan && held.file === plan.file && held.over === valueAt(plan, held));
}

export function useFirstHeld(plan: OpenPlan): Held | undefined {
  return heldIn(plan, useHeldTexts())[0];
}

/** The text that is held for a field, and a function that holds another or, given nothing, lets it go. */
export function useHeld(place: KeyPlace, label: string): [Typed | undefined, (typed?: Typed) => void] {
  const all = useHeldTexts();
  const held = useEditor(({ plan }) => heldIn(plan, all).find((each) => isAt(place, each)));
  function hold(typed?: Typed): void {
    const { plan } = useEditor.getState();
    const over = plan && valueAt(plan, place);
    if (!plan || over === undefined) return;
    const before = useHeldTexts.getState();
    const others = before.filter((each) => each.file !== plan.file || !isAt(place, each));
    if (typed) useHeldTexts.setState([...others, { ...place, ...typed, file: plan.file, label, over }], true);
    else if (others.length < before.length) useHeldTexts.setState(others, true);
  }
  return [held, hold];
}
