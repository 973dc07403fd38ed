// What an edit does, in words.

import { formatSpentTokens } from '../../format.ts';
import type { Spend } from '../../spend.ts';
import { NO_SPEND, sumSpend, tokensOf } from '../../spend.ts';
import { listNames } from '../../text.ts';
import type { EditEffects, HeldEdit } from '../model/edits.ts';
import { tasksOf } from '../model/graph.ts';
import { taskSpend } from '../model/select.ts';
import type { Run } from '../model/state.ts';
import { effectsOf } from '../rules/edits.ts';

const WORDS: Record<keyof EditEffects, [will: string, did: string]> = {
  added: ['Adds', 'Added'],
  changed: ['Changes before they start', 'Changed before they started'],
  again: ['Runs again', 'Running again'],
  restarted: ['Restarts', 'Restarted'],
  rechecked: ['Keeps the work, and checks again', 'Kept the work, and checking again'],
  after: ['Runs again only if what they receive differs', 'To run again only if what they receive differs'],
  removed: ['Removes', 'Removed'],
  kept: ['Leaves running as they were', 'Left running as they were'],
};

const EFFECTS = Object.keys(WORDS) as (keyof EditEffects)[];

export function hasEffects(effects: EditEffects): boolean {
  return EFFECTS.some((effect) => effects[effect].length > 0);
}

/** What these tasks have cost so far. */
export function spendOfTasks(run: Run, ids: readonly string[]): Spend {
  return sumSpend(tasksOf(run, ids).map((task) => taskSpend(run, task)));
}

/** `run` is as it was before the edit. */
export function describeEffects(run: Run, effects: EditEffects, isDone = false): string[] {
  return EFFECTS.filter((effect) => effects[effect].length > 0).map((effect) => {
    const spend = ['again', 'restarted', 'after'].includes(effect) ? spendOfTasks(run, effects[effect]) : NO_SPEND;
    const cost =
      tokensOf(spend) > 0
        ? ` (${formatSpentTokens(spend)} so far, ${effect === 'after' ? 'perhaps ' : ''}to be paid for again)`
        : '';
    return `${WORDS[effect][isDone ? 1 : 0]}: ${listNames(effects[effect])}${cost}`;
  });
}

/** All that a person needs in order to answer a chat's edit, besides its commands. */
export function describeHeld(run: Run, { command, reasons }: HeldEdit): string[] {
  return [
    ...reasons,
    ...(command.type === 'edit' ? describeEffects(run, effectsOf(run, command.edit, command.restart).effects) : []),
  ];
}
