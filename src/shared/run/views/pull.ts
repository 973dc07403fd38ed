import { abbreviate, oneLine } from '../../text.ts';
import type { Pull, PullCheck, PullComment, PullState } from '../model/pull.ts';
import { standingOfPull } from '../model/pull.ts';

/** A pull request in `--json`, as of the last look. The field names are public. */
export interface PullReport {
  url: string | null;
  number: number | null;
  branch: string;
  state: PullState | null;
  checks: Omit<PullCheck, 'isHandled'>[];
  comments: (Omit<PullComment, 'place'> & { path: string | null; line: number | null })[];
  conflicts: string[];
}

export function pullReportOf({ url, number, branch, seen }: Pull): PullReport {
  return {
    url: url ?? null,
    number: number ?? null,
    branch,
    state: seen && number !== undefined ? standingOfPull(seen).state : null,
    checks: (seen?.checks ?? []).map(({ isHandled: _, ...check }) => check),
    comments: (seen?.comments ?? []).map(({ place, ...comment }) => ({
      ...comment,
      path: place?.path ?? null,
      line: place?.line ?? null,
    })),
    conflicts: seen?.conflict?.files ?? [],
  };
}

/** An open pull request in a list of runs. */
export interface PullSummary {
  words: string;
  needsYou: boolean;
  /** Only a reader that can ask the system fills this in. */
  isWatched?: boolean;
}

export function summarizePull({ number, seen, problem }: Pull): PullSummary | undefined {
  if (number === undefined || (seen && seen.state !== 'open')) return undefined;
  const { state, words } = seen ? standingOfPull(seen) : { state: undefined, words: 'open' };
  return {
    words: `#${number}: ${problem ? abbreviate(oneLine(problem.message), 300) : words}`,
    needsYou: problem !== undefined || state === 'work' || state === 'stuck',
  };
}
