// Joins the work that the chat's calls name with the project's records, and keeps apart what the chat did not touch.
import type { Cell, Facts, RunFacts } from './facts.ts';
import type { State } from './state.ts';

export interface Work {
  runs: RunFacts[];
  cells: Cell[];
}

/** `others` may be another chat's, the person's or long abandoned, so the chat is never told to take it up. */
export function workOf(facts: Facts, state: State): { own: Work; others: Work } {
  const runs = runsOf(facts, state);
  const ownRuns = new Set(
    [...facts.touchedRuns.keys()].flatMap((named) => {
      const matches = runs.filter(({ id }) => id.startsWith(named));
      // The start of an id that fits several runs names none of them.
      return matches.length > 1 ? matches.filter(({ id }) => id === named) : matches;
    }),
  );
  return {
    own: { runs: runs.filter((run) => ownRuns.has(run)), cells: ownCells(facts, state) },
    others: {
      runs: runs.filter((run) => !ownRuns.has(run)),
      cells: state.cells.filter(({ id, status }) => status !== 'closed' && !facts.cells.has(id)),
    },
  };
}

/** Live runs, then this chat's, latest first. The journal is newer than any tool's output. */
function runsOf(facts: Facts, state: State): RunFacts[] {
  const named = [...facts.runs.values()]
    .reverse()
    .map((seen) => state.runs.find(({ id }) => id.startsWith(seen.id)) ?? { ...seen, isFromChatOnly: true });
  const runs = [...new Set([...named, ...state.runs])];
  return runs.sort((a, b) => Number(b.status === 'running') - Number(a.status === 'running'));
}

function ownCells(facts: Facts, state: State): Cell[] {
  const cells = new Map(facts.cells);
  for (const stored of state.cells) {
    const seen = cells.get(stored.id);
    // The file is written later than the calls, so `open` there may be out of date.
    if (seen) cells.set(stored.id, { ...stored, status: stored.status === 'open' ? seen.status : stored.status });
  }
  return [...cells.values()];
}
