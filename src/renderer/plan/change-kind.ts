// Turns a task into an agent task, a command or an approval.

import { formatCommand } from '../../shared/plan/command-line.ts';
import { type DraftTask, isGiven } from '../../shared/plan/draft.ts';
import { setTaskKeys, tasksOf } from '../../shared/plan/edit/edits.ts';
import { BODY_KEYS, KEYS_NOT_FOR } from '../../shared/plan/keys.ts';
import { listNames } from '../../shared/text.ts';
import type { Source } from '../../shared/yaml/source.ts';
import { toast } from '../ui/toast.tsx';
import { edit } from './store/editor.ts';

/** The arrow keys choose each kind on the way, so changes in a row all start from the task as it first was. */
let latest: { id: string; from: Source; result: string } | undefined;

/** The keys that a task of this kind cannot have. */
export function foreignKeys(kind: DraftTask['kind']): string[] {
  return [...Object.values(BODY_KEYS).filter((key) => key !== BODY_KEYS[kind]), ...KEYS_NOT_FOR[kind]];
}

/** The text is carried over, between `prompt`, `run` and `approval`. */
export function changeKind(id: string, kind: DraftTask['kind']): void {
  edit((source) => {
    const from = latest?.id === id && latest.result === source.text ? latest.from : source;
    const task = tasksOf(from).find((each) => each.id === id);
    if (!task || task.kind === kind) return from;
    const body = BODY_KEYS[task.kind];
    const dropped = Object.fromEntries(foreignKeys(kind).map((key) => [key, undefined]));
    const edited = setTaskKeys(from, id, { ...dropped, [BODY_KEYS[kind]]: formatCommand(task.values[body] ?? '') });
    latest = { id, from, result: edited.text };
    const lost = foreignKeys(kind).filter((key) => key !== body && isGiven(task.node, key));
    if (lost.length > 0)
      toast(`Removed ${listNames(lost)} from ${id}`, 'To get them back, undo or choose its first kind again.');
    return edited;
  }, `kind ${id}`);
}
