// How a run reads at the terminal.

import { formatDuration, formatSpentTokens, formatTokens, formatUsd, plural } from '../../../shared/format.ts';
import { formatCommand } from '../../../shared/plan/command-line.ts';
import { describeProblem } from '../../../shared/problem.ts';
import { groupOf, inputsOf, itemLabel, itemsIn } from '../../../shared/run/model/graph.ts';
import { unansweredMessages } from '../../../shared/run/model/past-results.ts';
import {
  changedNothing,
  changeOf,
  isReused,
  shownStatus,
  spendOf,
  type TaskStatus,
  taskSpend,
  tokenMeter,
  workersOf,
} from '../../../shared/run/model/select.ts';
import { isStale, needsResume } from '../../../shared/run/model/stale.ts';
import type { Run, RunStatus, TaskState } from '../../../shared/run/model/state.ts';
import {
  agentNameOf,
  failedOrStopped,
  hasEnded,
  isApproval,
  isGroup,
  itemIdsOf,
  problemOf,
  questionOf,
  waitsFor,
} from '../../../shared/run/model/task.ts';
import { awaitsApproval, isUnapproved, openApprovals } from '../../../shared/run/rules/approvals.ts';
import { isCarried, staleTasksToCarry } from '../../../shared/run/rules/carry.ts';
import {
  describeEvidence,
  evidenceOf,
  isVerifyingWhole,
  taskActivity,
  wholeEvidence,
} from '../../../shared/run/rules/checks.ts';
import { followUpRefusal } from '../../../shared/run/rules/follow-ups.ts';
import { proposalsOf } from '../../../shared/run/rules/proposals.ts';
import { lacksNetwork, revisionsOf, standingRevision } from '../../../shared/run/rules/revisions.ts';
import { costOf, describeCost, describePayers } from '../../../shared/run/views/cost.ts';
import { needsOf, openQuestions } from '../../../shared/run/views/needs.ts';
import { summarizePull } from '../../../shared/run/views/pull.ts';
import { describeAway, describeOvershoot, latestWaitOf } from '../../../shared/run/views/report.ts';
import { summarize } from '../../../shared/run/views/summary.ts';
import { tallyOf } from '../../../shared/run/views/tally.ts';
import { taskTime } from '../../../shared/run/views/timeline.ts';
import { tokensOf } from '../../../shared/spend.ts';
import { abbreviate, listNames, oneLine, visible } from '../../../shared/text.ts';
import { candidateLines } from './candidate-text.ts';
import { proposalLines } from './proposal-text.ts';
import { pullLines } from './pull-text.ts';
import { indented, type Paint, type Tone, table } from './terminal.ts';

type Shown = TaskStatus | RunStatus | 'stale' | 'needs a resume';

const LOOKS: Record<Shown, [mark: string, tone: Tone]> = {
  pending: ['·', 'dim'],
  waiting: ['…', 'yellow'],
  running: ['●', 'blue'],
  done: ['✓', 'green'],
  completed: ['✓', 'green'],
  failed: ['✗', 'red'],
  skipped: ['-', 'dim'],
  cancelled: ['■', 'yellow'],
  interrupted: ['!', 'yellow'],
  stale: ['!', 'yellow'],
  'needs a resume': ['!', 'yellow'],
};

const LONGEST_LABEL = 32;
/** Of a longer list, a report shows only the items that need a look. */
const MOST_ITEMS_LISTED = 100;

export function statusLabel(status: Shown, paint: Paint): string {
  const [mark, tone] = LOOKS[status];
  return paint(tone, `${mark} ${status}`);
}

/** Time, tokens and files, then why the task waits or did not finish. Some may be empty. */
export function taskFacts(run: Run, task: TaskState): string[] {
  const spend = taskSpend(run, task);
  const change = task.stage === 'started' || waitsFor(task, 'choice') ? undefined : changeOf(run, task);
  const files = change?.files.length
    ? plural(change.files.length, 'file')
    : changedNothing(run, task)
      ? 'no changes'
      : '';
  // A group keeps its start while its run is at rest.
  const taken = taskTime(run, task, run.status === 'running' ? Date.now() : run.updatedAt);
  const time = taken === undefined ? '' : formatDuration(taken);
  return [
    task.stage === 'done' && isReused(run, task) ? 'reused' : time,
    tokensOf(spend) > 0 ? formatSpentTokens(spend) : '',
    files && task.stage !== 'done' ? `${files} (partial)` : files,
    oneLine(reasonOf(run, task)),
  ];
}

function reasonOf(run: Run, task: TaskState): string {
  const wait = latestWaitOf(run, task);
  if (wait) return 'until' in wait ? `until ${new Date(wait.until).toLocaleString()}. ${wait.message}` : wait.message;
  if (questionOf(task)) return isApproval(task) ? 'needs your approval' : 'has a question';
  if (isStale(run, task) && task.stage === 'done') return 'a task before it was revised';
  if (task.stage === 'omitted') return task.reason;
  if (itemIdsOf(task).length) return tallyOf(run, itemsIn(run, task));
  if (isGroup(task) && task.stage === 'done') return 'no items';

  if (waitsFor(task, 'choice')) return 'needs your choice';
  if (task.stage === 'started') return taskActivity(run, task) ?? '';
  if (task.stage === 'done')
    return [...(isCarried(run, task) ? ['carried over'] : []), ...describeEvidence(evidenceOf(run, task))].join(', ');
  if (task.stage === 'failed') return task.problem.code;
  if (task.stage === 'skipped') return task.problem.message;
  if (task.isSkipped) return 'given up';
  if (task.stage !== 'pending' || run.status !== 'running') return '';
  const open = inputsOf(run, task).flatMap((input) => (hasEnded(input) ? [] : input.id));
  return open.length > 0 ? `after ${open.join(', ')}` : 'when a slot is free';
}

/** What an item is about. */
export function shortLabel(task: TaskState): string | undefined {
  const label = itemLabel(task);
  return label && abbreviate(label, LONGEST_LABEL);
}

function isWorthARow(run: Run, task: TaskState): boolean {
  const isOneOfMany = (groupOf(run, task)?.list?.items.length ?? 0) > MOST_ITEMS_LISTED;
  return !isOneOfMany || !['done', 'pending', 'skipped', 'omitted'].includes(task.stage);
}

/** Items that failed in the same way, as they do when the budget runs out, share an entry. */
function failuresOf(tasks: TaskState[]): [title: string, text: string][] {
  const failed = tasks.filter((task) => task.stage === 'failed' && itemIdsOf(task).length === 0);
  const alike = Map.groupBy(failed, (task) => JSON.stringify([task.item?.group ?? task.id, problemOf(task)]));
  return [...alike.values()].flatMap((same): [string, string][] => {
    const names = same.map((task) => (!task.item ? task.id : `${task.id} (${shortLabel(task)})`));
    const problem = same[0] && problemOf(same[0]);
    return problem ? [[`${listNames(names, 3)} failed (${problem.code})`, describeProblem(problem)]] : [];
  });
}

function workerOf(run: Run, task: TaskState): string | undefined {
  const others = workersOf(run, task).flatMap(({ agent }) => (agent === agentNameOf(task) ? [] : agent));
  return agentNameOf(task) && [agentNameOf(task), ...others].join(' → ');
}

export function taskTable(run: Run, tasks: TaskState[], paint: Paint): string[] {
  const rows = tasks.map((task) => [
    statusLabel(shownStatus(run, task), paint),
    !task.item ? paint('bold', task.id) : paint('plain', `  ${task.id}`),
    paint(
      'dim',
      shortLabel(task) ??
        (!task.choice && task.candidates ? `best of ${task.candidates.length}` : workerOf(run, task)) ??
        (isApproval(task) ? 'approval' : 'command'),
    ),
    ...taskFacts(run, task).map((fact) => paint('plain', fact)),
  ]);
  return table(rows, '  ');
}

export function spendLine(run: Run): string {
  const spend = spendOf(run);
  const { reserved, free } = tokenMeter(run);
  const { max_tokens: maxTokens, max_usd: maxUsd } = run.budget;
  return [
    `${formatSpentTokens(spend)}${spend.estimated ? ' (estimated)' : ''}`,
    spend.cached_input_tokens > 0 && `${formatTokens(spend.cached_input_tokens)} of them cached`,
    reserved > 0 && `${formatTokens(reserved)} reserved`,
    maxTokens !== undefined && `${formatTokens(free ?? 0)} of ${formatTokens(maxTokens)} free`,
    `${describeCost(costOf(run))}${maxUsd === undefined ? '' : ` (limit ${formatUsd(maxUsd)})`}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

export function runReport(run: Run, paint: Paint): string[] {
  const { id, name, source, follows } = run.info;
  const tasks = [...run.tasks.values()];
  const elapsed = formatDuration((run.status === 'running' ? Date.now() : run.updatedAt) - run.createdAt);
  const entry = (tone: Tone, title: string, text: string): string =>
    `${paint(tone, `${title}:`)} ${paint('plain', text.replaceAll('\n', '\n  '))}`;
  const sections = [
    [
      `${paint('bold', name)}  ${statusLabel(needsResume(run) ? 'needs a resume' : run.status, paint)}  ${paint('dim', `run ${id} · ${follows ? `follows ${follows.runId} · ` : ''}${elapsed}`)}`,
    ],
    taskTable(
      run,
      tasks.filter((task) => isWorthARow(run, task)),
      paint,
    ),
    ...tasks.map((task) => candidateLines(run, task, paint)),
    tasks.flatMap((task) => revisionLines(run, task)).map((line) => paint('plain', line)),
    wholeLines(run, paint),
    run.pull ? pullLines(run.pull, paint) : [],
    [spendLine(run), ...describePayers(costOf(run)).map((payer) => paint('dim', `Paid by ${payer}`))],
    awaitsApproval(run) || run.held ? proposalLines(run, paint) : [],
    proposalsOf(run).map(({ id, by, prompt }) => entry('cyan', `${by} proposes ${id}`, visible(prompt))),
    [
      ...failuresOf(tasks).map(([title, text]) => entry('red', title, text)),
      ...tasks.flatMap((task) => (questionOf(task) ? entry('yellow', `${task.id} asks`, questionOf(task) ?? '') : [])),
      ...(run.problem ? [entry('red', `The run failed (${run.problem.code})`, describeProblem(run.problem))] : []),
      ...[...describeAway(run), ...describeOvershoot(run)].map((message) => entry('yellow', 'warning', message)),
      ...run.warnings.map(({ taskId, message }) =>
        entry('yellow', taskId ? `warning (${taskId})` : 'warning', message),
      ),
    ],
    source.kind === 'script' && run.result != null
      ? [entry('bold', 'Result', JSON.stringify(run.result, null, 2))]
      : [],
    table(nextSteps(run).map(([what, command]) => [paint('dim', what), command])),
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}

/** Only where the latest revision is not the one that stands. */
function revisionLines(run: Run, task: TaskState): string[] {
  const number = task.stage === 'done' || failedOrStopped(task) ? standingRevision(run, task)?.number : undefined;
  if (number === undefined || (number === revisionsOf(run, task).length && !task.withdrawn && task.stage === 'done'))
    return [];
  const stands = `Revision ${number} of ${task.id} stands.`;
  if (task.withdrawn)
    return [
      `${stands} The one that was stopped is withdrawn, with its message:`,
      ...indented(task.withdrawn.map(({ text }) => abbreviate(text, 2000))),
    ];
  if (unansweredMessages(task).length === 0) return [stands];
  const drop = formatCommand(['fanfold', 'choose', run.info.id, task.id, '--revision', String(number)]);
  return [`${stands} A resume sends your message again, and \`${drop}\` drops it.`];
}

function wholeLines(run: Run, paint: Paint): string[] {
  const verify = wholeEvidence(run);
  if (!verify) return [];
  const { command, passed, output } = verify;
  if (passed === null)
    return [paint('dim', `The merged result is ${isVerifyingWhole(run) ? 'being tested' : 'not tested'}: ${command}`)];
  if (passed) return [`${paint('green', '✓ The merged result passed:')} ${paint('plain', command)}`];
  return [
    `${paint('red', '✗ The merged result failed:')} ${paint('plain', command)}`,
    ...indented(output.trimEnd().split('\n')).map((line) => paint('plain', line)),
  ];
}

function nextSteps(run: Run): [what: string, command: string][] {
  const { id } = run.info;
  const { unapplied, trouble } = summarize(run);
  const steps: [string, string][] = [];
  const push: [string, string] = [run.info.issue && !run.pull ? 'Open a pull request' : 'Push', `fanfold pr ${id}`];
  if (unapplied > 0) {
    steps.push(['Review', `fanfold diff ${id}`]);
    if (!run.pull && !run.info.isOnPull) steps.push(['Apply', `fanfold apply ${id}`]);
    if (run.pull || run.info.isOnPull || run.info.issue) steps.push(push);
  }
  if (run.pull && summarizePull(run.pull)?.needsYou) steps.push(['Fix', `fanfold pr ${id} --fix`]);
  if (run.status === 'completed' && run.info.source.kind === 'plan' && !run.info.source.file && !followUpRefusal(run))
    steps.push(['Follow up', `fanfold followup ${id} "…"`]);
  const tasks = [...run.tasks.values()];
  const [approval] = openApprovals(run);
  if (approval || awaitsApproval(run) || run.held) {
    const command = formatCommand(['fanfold', 'approve', id, ...(approval && !run.held ? [approval.id] : [])]);
    steps.push(['Approve', command], ['Reject', `${command} --reject`]);
  }
  if (isUnapproved(run)) return steps;
  const [proposal] = proposalsOf(run);
  if (proposal) steps.push(['Accept', `fanfold accept ${id} ${proposal.id}`]);
  const failed = tasks.find((task) => task.item && task.stage === 'failed' && task.problem.code !== 'budget');
  if (failed && agentNameOf(failed))
    steps.push(['Advise', `${formatCommand(['fanfold', 'revise', id, failed.id])} "…"`]);
  if (failed) steps.push(['Give up', formatCommand(['fanfold', 'skip', id, failed.id])]);
  const [asking] = openQuestions(run);
  if (asking) steps.push(['Answer', `fanfold revise ${id} ${formatCommand([asking.id])} "…"`]);
  for (const task of tasks.filter((each) => lacksNetwork(run, each)).slice(0, 3)) {
    steps.push(['Allow the network', `fanfold revise ${id} ${formatCommand([task.id])} --network`]);
  }
  const undecided = tasks.find((task) => waitsFor(task, 'choice') && !isStale(run, task));
  if (undecided) {
    const which = `${id} ${formatCommand([undecided.id])}`;
    steps.push(['Compare', `fanfold diff ${which} --candidate N`], ['Choose', `fanfold choose ${which} N`]);
  }
  if (run.status === 'running') steps.push(['Follow', `fanfold watch ${id}`], ['Stop', `fanfold stop ${id}`]);
  else if (tasks.some((task) => isStale(run, task))) {
    steps.push(['Update', `fanfold resume ${id}`]);
    if (staleTasksToCarry(run).length > 0) steps.push(['Or keep their patches', `fanfold resume ${id} --carry`]);
  } else if (run.status === 'waiting' ? needsOf(run).length === 0 : run.status !== 'completed') {
    steps.push(['Go on', `fanfold resume ${id}${trouble?.limit ? ` --max-${trouble.limit} N` : ''}`]);
  }
  return steps;
}
