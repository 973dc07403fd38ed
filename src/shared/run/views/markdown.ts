// A run for someone who has not seen it, as in a CI summary or a pull request. All that a person, a plan or an agent
// wrote stands in code spans and blocks, where it cannot link, mention, close an issue or load anything. The limits
// keep it under the 65,536 characters that GitHub takes.

import type { FileChange } from '../../changes.ts';
import { sumLines } from '../../changes.ts';
import { formatDuration, formatSpentTokens, plural, withCommas } from '../../format.ts';
import type { Cautions } from '../../landing.ts';
import { describeCommand } from '../../plan/command-line.ts';
import { abbreviate, codeBlock, listNames, oneLine } from '../../text.ts';
import type { Verdict } from '../model/events.ts';
import { countedTasks, itemLabel } from '../model/graph.ts';
import { goalOf, shownStatus, spendOf, textOf } from '../model/select.ts';
import { needsResume } from '../model/stale.ts';
import type { Run, TaskState } from '../model/state.ts';
import { agentNameOf } from '../model/task.ts';
import { evidenceOf } from '../rules/checks.ts';
import { askedAsSent } from '../rules/inputs.ts';
import { costOf, describeCost } from './cost.ts';
import { tallyOf } from './tally.ts';
import { workedTime } from './timeline.ts';

const MOST_TASKS = 15;
const MOST_LISTED = 60;
const LONGEST_TEXT = 1200;

/** The selection. `verdict` is of that very tree. */
export interface Shown {
  files: FileChange[];
  cautions?: Cautions;
  verdict?: Verdict;
}

function codeSpan(text: string): string {
  const line = abbreviate(oneLine(text), 120);
  const ticks = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return ticks.length > 1 || line === '' ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

const block = (text: string): string => codeBlock(abbreviate(text.trim(), LONGEST_TEXT), 'text');

function list<T>(items: readonly T[], describe: (item: T) => string): string {
  const more = items.length > MOST_LISTED ? [`and ${withCommas(items.length - MOST_LISTED)} more`] : [];
  return [...items.slice(0, MOST_LISTED).map(describe), ...more].map((line) => `- ${line}`).join('\n');
}

export function markdownOf(run: Run, shown: Shown): string {
  const { id, name } = run.info;
  const tasks = countedTasks(run).filter(({ stage }) => stage !== 'omitted');
  const status = needsResume(run) ? 'needs a resume' : run.status;
  return [
    `## ${codeSpan(name)}`,
    `Fanfold run \`${id}\`: **${status}**, ${tallyOf(run, tasks)}.`,
    '### What was asked',
    ...asked(run, tasks),
    '### What changed',
    ...changed(shown),
    '### Checks',
    ...checks(run, tasks, shown),
    '### Cost',
    `${formatSpentTokens(spendOf(run))}, ${describeCost(costOf(run))}, ${formatDuration(workedTime(run, run.updatedAt))}.`,
  ].join('\n\n');
}

function asked(run: Run, tasks: TaskState[]): string[] {
  const described = tasks.slice(0, MOST_TASKS).flatMap((task) => {
    const { spec } = task;
    const who = agentNameOf(task);
    const body =
      spec.kind === 'command'
        ? describeCommand(spec.run)
        : spec.kind === 'approval'
          ? spec.approval
          : askedAsSent(run, task).join('\n\n');
    const answer = who && textOf(run, task).trim();
    return [
      `**${codeSpan(task.id)}** (${who ? codeSpan(who) : spec.kind}): ${shownStatus(run, task)}`,
      block(body),
      ...(answer ? [`<details><summary>Its answer</summary>\n\n${block(answer)}\n\n</details>`] : []),
    ];
  });
  const rest = tasks.slice(MOST_TASKS);
  return [
    ...(run.info.coordinator ? [block(goalOf(run))] : []),
    ...described,
    ...(rest.length > 0
      ? [list(rest, (task) => `${codeSpan(itemLabel(task) ?? task.id)}: ${shownStatus(run, task)}`)]
      : []),
  ];
}

function changed({ files, cautions }: Shown): string[] {
  const { added, removed } = sumLines(files);
  const { unticked = [], stale = [], unfinished = [], partFiles = [] } = cautions ?? {};
  const leftOut = [...unticked, ...stale, ...unfinished, ...partFiles];
  const describe = ({ path, status, binary, additions, deletions }: FileChange): string =>
    `${codeSpan(path)} ${status}, ${binary ? 'binary' : `+${additions} −${deletions}`}`;
  return [
    ...(files.length === 0
      ? ['No file.']
      : [`${plural(files.length, 'file')}, +${added} −${removed}`, list(files, describe)]),
    ...(leftOut.length > 0 ? [`Left out, wholly or in part: ${listNames(leftOut.map(codeSpan), 10)}.`] : []),
  ];
}

function checks(run: Run, tasks: TaskState[], { verdict, cautions }: Shown): string[] {
  const word = (passed: boolean | null): string =>
    passed === null ? 'not finished' : passed ? 'passed' : '**failed**';
  const lines = tasks.flatMap((task) => {
    const { verify, review } = evidenceOf(run, task);
    const name = codeSpan(task.id);
    return [
      ...(verify ? [`${name}: ${codeSpan(verify.command)} ${word(verify.passed)}`] : []),
      ...(review ? [`${name}: the review by the agent ${codeSpan(review.agent)} ${word(review.accepted)}`] : []),
      ...(task.stage === 'failed' ? [`${name} **failed**: ${codeSpan(task.problem.message)}`] : []),
    ];
  });
  const whole = verdict
    ? `These changes together: ${codeSpan(verdict.command)} ${word(verdict.passed)}`
    : 'These changes together: not tested';
  const guarded = (cautions?.protectedFiles ?? []).map(
    (path) => `${codeSpan(path)} is protected, and was tested without its change`,
  );
  return [
    list([whole, ...guarded, ...lines], (line) => line),
    ...(verdict?.passed === false ? [block(verdict.output.slice(-LONGEST_TEXT))] : []),
  ];
}
