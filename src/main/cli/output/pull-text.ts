// How a push and a pull request read at the terminal.

import { plural } from '../../../shared/format.ts';
import { describeProblem } from '../../../shared/problem.ts';
import type { Published } from '../../../shared/pull.ts';
import { COMMENT_WORDS } from '../../../shared/pull.ts';
import type { Pull, PullCheck, PullComment } from '../../../shared/run/model/pull.ts';
import { standingOfPull } from '../../../shared/run/model/pull.ts';
import { abbreviate, listNames, oneLine } from '../../../shared/text.ts';
import { cautionLines, testedLines } from './selection-text.ts';
import type { Paint, Tone } from './terminal.ts';
import { indented } from './terminal.ts';

const MOST_LISTED = 50;
const CHECK_LOOKS: Record<PullCheck['state'], [mark: string, tone: Tone]> = {
  passed: ['✓', 'green'],
  failed: ['✗', 'red'],
  pending: ['…', 'yellow'],
};

const logOf = (commits: Published['commits']): string[] =>
  indented(commits.map(({ id, subject }) => `${id.slice(0, 8)} ${subject}`.trim()));

export function exposureLines({ exposure: { commits, files }, remote }: Published, tense: 'would' | 'did'): string[] {
  const more = commits.length > MOST_LISTED ? [`  and ${commits.length - MOST_LISTED} more`] : [];
  const verb = tense === 'would' ? 'would also become' : 'also became';
  return [
    ...(commits.length > 0
      ? [
          `These commits of yours, which ${remote} lacked, ${verb} public:`,
          ...logOf(commits.slice(0, MOST_LISTED)),
          ...more,
        ]
      : []),
    ...(files.length > 0 ? [`These uncommitted files of yours ${verb} public:`, ...indented(files)] : []),
  ];
}

export function publishedLines(runId: string, published: Published): string[] {
  const { outcome, commits, remote, branch, base, number, url, tested, cautions } = published;
  const isDone = outcome !== 'checked';
  const what = `${plural(commits.length, 'commit')} to ${branch} on ${remote}`;
  const closing = {
    opened: [
      `Opened pull request #${number} into ${base}: ${url}`,
      `\`fanfold pr ${runId} --watch\` fixes what its checks and reviewers find.`,
    ],
    updated: [`Pull request #${number}: ${url}`],
    pushed: [
      url
        ? `Open a pull request into ${base}: ${url}`
        : `Its remote is on no forge, so ask for ${branch} to be merged into ${base}.`,
    ],
    checked: [number === undefined ? `Its pull request would go into ${base}.` : `Pull request #${number}: ${url}`],
    asks: [],
  };
  return [
    ...(commits.length > 0 ? testedLines(runId, tested) : []),
    ...cautionLines(cautions),
    commits.length > 0
      ? `${isDone ? 'Pushed' : 'This would push'} ${what}:`
      : `${branch} on ${remote} has these changes already.`,
    ...logOf(commits),
    ...exposureLines(published, isDone ? 'did' : 'would'),
    ...closing[outcome],
  ];
}

/** As of the last look. */
export function pullLines({ number, url = '', branch, seen, problem }: Pull, paint: Paint): string[] {
  if (number === undefined) return seen ? [paint('plain', `Pushed to ${branch}. ${url}`.trim())] : [];
  const { checks = [], comments = [], conflict } = seen ?? {};
  const placeOf = ({ place }: PullComment): string =>
    place ? ` on ${place.path}${place.line ? `:${place.line}` : ''}` : '';
  return [
    `${paint('bold', `Pull request #${number}`)}${seen ? `: ${standingOfPull(seen).words}` : ''}  ${paint('dim', url)}`,
    ...checks.map(({ name, state, summary }) =>
      `  ${paint(CHECK_LOOKS[state][1], CHECK_LOOKS[state][0])} ${paint('plain', oneLine(name))}  ${paint('dim', oneLine(summary))}`.trimEnd(),
    ),
    ...(conflict ? [paint('red', `  It conflicts with its base in ${oneLine(listNames(conflict.files))}.`)] : []),
    ...comments
      .filter(({ state }) => state !== 'resolved')
      .map(
        (comment) =>
          `  ${paint('bold', oneLine(comment.author + placeOf(comment)))} ${paint('dim', `(${COMMENT_WORDS[comment.state]})`)} ${paint('plain', abbreviate(oneLine(comment.body), 200))}`,
      ),
    ...(problem ? [`${paint('yellow', 'It needs you:')} ${paint('plain', describeProblem(problem))}`] : []),
  ];
}
