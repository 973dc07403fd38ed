// Further tasks that an agent proposes at the end of its answer, one a line: `PROPOSE: <a prompt>`.
// A proposal is only a prompt. It can name no command, agent or setting, and nothing runs until a person accepts it.

import { taskIdOf } from '../../plan/prompts.ts';
import { findTask } from '../model/graph.ts';
import { textOf } from '../model/select.ts';
import type { TaskSpec } from '../model/spec.ts';
import { isStale } from '../model/stale.ts';
import type { Run } from '../model/state.ts';
import { authorOf } from './added-tasks.ts';

const MOST_OF_A_TASK = 10;
const LONGEST_PROMPT = 2000;
/** As models write it: perhaps in a list, in bold or as code. */
const LINE = /^\s*(?:[-*]\s+|\d+[.)]\s+)?[*_`]*PROPOSE[*_`]*:[*_`]*\s+(\S.*)$/;

export interface Proposal {
  /** The id that it would have. */
  id: string;
  /** It is its key too, so the same words are proposed once. */
  prompt: string;
  /** The task that proposed it, and that it would come after. */
  by: string;
}

export function proposedIn(answer: string): string[] {
  const tail = answer.slice(-2 * MOST_OF_A_TASK * LONGEST_PROMPT);
  if (!tail.includes('PROPOSE')) return [];
  const lines = tail.split(/\r?\n/).filter((line) => line.trim() !== '');
  const last = lines.slice(lines.findLastIndex((line) => !LINE.test(line)) + 1);
  const prompts = last.map((line) =>
    (LINE.exec(line)?.[1] ?? '').trim().replace(/`PROPOSE: /.test(line) ? /`$/ : /$^/, ''),
  );
  return prompts
    .filter((prompt) => prompt.length <= LONGEST_PROMPT && !/^(none|nothing|n\/a)\W*$/i.test(prompt))
    .slice(0, MOST_OF_A_TASK);
}

const known = new WeakMap<Run, Proposal[]>();

/** Those that no person has answered. */
export function proposalsOf(run: Run): Proposal[] {
  const found = known.get(run) ?? findProposals(run);
  known.set(run, found);
  return found;
}

function findProposals(run: Run): Proposal[] {
  if (run.info.source.kind === 'script' || run.info.drafting) return [];
  const byPrompt = new Map<string, Proposal>();
  const ids = new Set<string>();
  for (const task of run.tasks.values()) {
    if (task.stage !== 'done' || task.spec.kind !== 'agent' || task.spec.mends) continue;
    for (const prompt of proposedIn(textOf(run, task))) {
      if (byPrompt.has(prompt) || run.answeredProposals.has(prompt) || isStale(run, task)) continue;
      const id = taskIdOf(prompt, (other) => run.tasks.has(other) || ids.has(other));
      ids.add(id);
      byPrompt.set(prompt, { id, prompt, by: task.id });
    }
  }
  return [...byPrompt.values()];
}

/** It goes to the agent that proposed it, if that may write. */
export function proposedTask(run: Run, { id, prompt, by }: Proposal): TaskSpec {
  const task = findTask(run, by);
  const { protect } = task.spec;
  // A plan can depend on a group, and not on one item.
  const depends_on = [task.spec.id];
  return {
    kind: 'agent',
    id,
    prompt,
    agent: authorOf(run, [task]),
    depends_on,
    isolation: 'worktree',
    required: true,
    protect,
    literal: true,
    added: 'proposal',
  };
}
