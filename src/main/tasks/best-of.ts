import { sumLines } from '../../shared/changes.ts';
import { fromProblem, isOfChecks, type Problem, toProblem } from '../../shared/problem.ts';
import { isFor } from '../../shared/run/model/candidates.ts';
import type { CandidateOutcome, RunFact } from '../../shared/run/model/events.ts';
import { findTask } from '../../shared/run/model/graph.ts';
import { asIfChosen, baseOf, changeOf, resultOfCandidate } from '../../shared/run/model/select.ts';
import { protectedGlobs } from '../../shared/run/rules/checks.ts';
import { listNames } from '../../shared/text.ts';
import { listChanges } from '../git/patch.ts';
import { changedPaths } from '../git/trees.ts';
import { storeOf } from '../storage/project-store.ts';
import { type Answer, type Checks, checkedAnswer } from './checked-answer.ts';
import type { TaskContext } from './context.ts';
import { judgeCandidates } from './judge-candidates.ts';
import type { LeafRequest } from './leaf-request.ts';
import { briefOf } from './revision-request.ts';

export interface Contest {
  candidates: LeafRequest[];
  /** An agent, `me` or `smallest`. */
  judge: string;
}

/** A new test weakens nothing. A change to one that was there may, and so may any file that tells a runner what to run. */
const TEST =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__)\/|(^|[/._-])(tests?|specs?)([._-][^/]*)?\.\w+$|[a-z](Tests?|Spec)\.\w+$/;
const TEST_SETTINGS =
  /(^|\/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|\.mocharc[^/]*|\.rspec|phpunit\.xml[^/]*|(jest|vitest|playwright|karma|ava)\.(config|conf|setup|workspace)\.\w+)$/;

interface Entry {
  candidate: number;
  outcome: CandidateOutcome;
  /** Absent if it failed. */
  answer?: Answer;
}

/** Runs the candidates side by side, each through the task's checks, and has one chosen. After that only it goes on. */
export async function bestOf(
  context: TaskContext,
  shared: LeafRequest,
  { candidates, judge }: Contest,
  checks: Checks,
  signal: AbortSignal,
): Promise<RunFact[]> {
  const { recorder } = context;
  const { taskId } = shared.leaf;
  const entered = candidates.map(({ leaf }) => ({ agent: leaf.agent ?? '', leafId: leaf.id }));
  await recorder.record({ type: 'candidates.entered', taskId, candidates: entered });
  const { choice, messages, candidates: known } = findTask(recorder.run, taskId);

  async function compete(first: LeafRequest, candidate: number): Promise<Entry> {
    const own = messages.filter((message) => isFor(message, candidate));
    const ending: { answer?: Answer; problem?: Problem } = await checkedAnswer(
      context,
      first,
      own,
      checks,
      signal,
    ).then(
      (answer) => ({ answer, ...(answer.question && { problem: { code: 'blocked', message: answer.question } }) }),
      (error) => ({ problem: toProblem(error) }),
    );
    signal.throwIfAborted();
    const { answer, problem } = ending;
    const outcome = { problem, value: answer?.value, ...(await measure(context, first, candidate)) };
    await recorder.record({ type: 'candidate.ended', taskId, candidate, outcome });
    return { candidate, outcome, answer };
  }

  /** The candidate was taken over from a reused run, and has not been through this run's checks yet. */
  const isUnchecked = ({ leaf }: LeafRequest, index: number): boolean =>
    !known?.[index]?.outcome && recorder.run.leaves.get(leaf.id)?.reused !== undefined;
  const running = candidates.flatMap((first, index) =>
    !choice || choice.candidate === index + 1 || isUnchecked(first, index) ? compete(first, index + 1) : [],
  );
  // The task must not end while any of its attempts is under way.
  await Promise.allSettled(running);
  const entries = await Promise.all(running);
  const passed = entries.flatMap(({ answer, ...entry }) => (answer && !answer.question ? { ...entry, answer } : []));
  if (passed.length === 0) {
    const question = entries.find(({ answer }) => answer)?.answer?.question;
    if (question) return [{ type: 'task.waiting', taskId, waitingFor: { kind: 'answer', question } }];
    throw fromProblem(problemOf(entries));
  }

  const warnings = entries.flatMap((entry) => warningOf(taskId, entry));
  const stands = passed.some(({ candidate }) => candidate === choice?.candidate);
  if (choice && !stands) {
    const message = `Candidate ${choice.candidate} was chosen in the reused run, and does not pass in this one.`;
    warnings.push({ type: 'run.warned', taskId, message });
  }
  const winner = stands
    ? choice
    : await judgeCandidates(context, { shared, judge, brief: briefOf(shared, messages), passed }, signal);
  const guarded = stands
    ? []
    : (passed.find(({ candidate }) => candidate === winner?.candidate)?.outcome.guarded ?? []);
  if (guarded.length > 0) {
    const message = `Candidate ${winner?.candidate} would win, but it changes ${listNames(guarded)}, which may weaken a test. So the choice is yours.`;
    warnings.push({ type: 'run.warned', taskId, message, untilResume: true });
  }
  if (!winner || guarded.length > 0)
    return [...warnings, { type: 'task.waiting', taskId, waitingFor: { kind: 'choice' } }];
  const result = resultOfCandidate(recorder.run, findTask(recorder.run, taskId), winner.candidate);
  return [
    ...warnings,
    { type: 'task.chosen', taskId, choice: winner, reopened: [] },
    { type: 'task.finished', taskId, result },
  ];
}

/** Candidates are expected to fail checks. Any other failure, such as a CLI that is not logged in, must not go unnoticed. */
function warningOf(taskId: string, { candidate, outcome: { problem } }: Entry): RunFact[] {
  if (!problem || isOfChecks(problem)) return [];
  return [
    { type: 'run.warned', taskId, message: `Candidate ${candidate} dropped out (${problem.code}): ${problem.message}` },
  ];
}

async function measure(
  { engine, recorder: { run } }: TaskContext,
  { leaf: { taskId, start } }: LeafRequest,
  candidate: number,
): Promise<Pick<CandidateOutcome, 'added' | 'removed' | 'flagged' | 'guarded'>> {
  const change = changeOf(run, asIfChosen(run, findTask(run, taskId), candidate));
  if (!start || !change) return { added: 0, removed: 0, flagged: [] };
  const store = storeOf(engine, start.project);
  const files = await listChanges(store, start.commit, change.commit);
  const inherited = new Set(await changedPaths(store, baseOf(run, start.project), start.commit));
  const paths = files.map(({ path, oldPath }) => oldPath ?? path);
  const ofTests = paths.filter(
    (path, at) => TEST_SETTINGS.test(path) || (files[at]?.status !== 'added' && TEST.test(path)),
  );
  const ofProtected = await changedPaths(
    store,
    start.commit,
    change.commit,
    protectedGlobs(run, findTask(run, taskId)),
  );
  const guarded = [...new Set([...ofTests, ...ofProtected])];
  return {
    ...sumLines(files),
    guarded,
    flagged: [...new Set([...paths.filter((path) => inherited.has(path)), ...guarded])],
  };
}

/**
 * Why all candidates failed. A cause that a person can remove, such as the budget, is reported before a failed check.
 */
function problemOf(entries: readonly Entry[]): Problem {
  const failures = entries.flatMap(({ candidate, outcome: { problem } }) => (problem ? { candidate, ...problem } : []));
  const liftable = failures.find(({ code }) => ['budget', 'rate_limit', 'outage', 'auth'].includes(code));
  const main = liftable ?? failures.find(isOfChecks) ?? failures[0];
  if (!main) throw new Error('A task has no candidates.');
  const { candidate, ...problem } = main;
  if (failures.length === 1) return problem;
  const list = failures.map((each) => `${each.candidate}: ${each.code}`).join(', ');
  return { ...problem, message: `No candidate is left (${list}). Candidate ${candidate}: ${problem.message}` };
}
