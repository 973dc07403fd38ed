import { agentNamed } from '../../../shared/agents/agent.ts';
import { refuseImagesFor } from '../../../shared/agents/images.ts';
import { DEFAULT_AGENT, DEFAULT_CONTEXT_LIMIT } from '../../../shared/plan/plan.ts';
import { checkPrompt, promptBudget, runNameOf } from '../../../shared/plan/prompts.ts';
import { runWarning } from '../../../shared/run/model/events.ts';
import { asItStands } from '../../../shared/run/model/past-results.ts';
import { attemptsOf, workAttemptsOf } from '../../../shared/run/model/select.ts';
import type { RunInfo, TaskSpec } from '../../../shared/run/model/spec.ts';
import { isStale } from '../../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { askedOfAgent } from '../../../shared/run/model/task.ts';
import { followUpTask, sessionOf, taskToFollow, threadOf } from '../../../shared/run/rules/follow-ups.ts';
import { codeOf } from '../../../shared/run/rules/selected-tasks.ts';
import { mergeBudget } from '../../../shared/spend.ts';
import { abbreviate, blockQuote, listNames } from '../../../shared/text.ts';
import type { FollowUpStart } from '../../client/requests.ts';
import { pin, runRefs } from '../../git/store.ts';
import { describeHandOver, handOver, withoutThread } from '../../landing/follow-up/hand-over.ts';
import { readSettledRun } from '../../landing/results/selection.ts';
import { settingsToResumeWith } from '../../project/runs/resume-agents.ts';
import { readThread, refuseBusySession, spentElsewhere } from '../../reading/thread.ts';
import type { Engine } from '../../storage/engine.ts';
import { imageName } from '../../storage/images.ts';
import type { NewRun } from './create-run.ts';

const FILES_NOW = 'Your files are the repository as it is now, in a folder that may differ from the one that you had.';
const ON_BRANCH =
  'Your files are the pull request’s branch with your earlier result, in a folder that may differ from the one that you had.';
const WITH_RESULT = 'The earlier result has not been applied yet, and has been put on top.';

/** One task that continues an agent's session, on the working tree as it is now. */
export async function newFollowUpRun(engine: Engine, { runId, images = [], ...start }: FollowUpStart): Promise<NewRun> {
  const message = checkPrompt(start.message, 'message');
  const journaled = await readSettledRun(engine, runId);
  const run = asItStands(journaled);
  const task = taskToFollow(run, start.taskId);
  const { id: sessionId, agent = DEFAULT_AGENT } = sessionOf(run, task);
  const { agents, fence } = await settingsToResumeWith(engine, run);
  if (images.length > 0) refuseImagesFor(agentNamed(agents, agent));
  const pushed = await lastPush(engine, run);
  const earlier = await handOver(engine, journaled, task.id, pushed?.tree);
  const turns = sessionId ? await laterTurns(engine, run, task, sessionId) : [];
  const spent = sessionId ? await spentElsewhere(engine, run, sessionId) : undefined;

  function taskWith(news: string[]): TaskSpec {
    const aside = turns.map(
      (asked) =>
        `Since that result you were also asked the following, in another run. Its changes are in your files only if they are shown above:\n\n${blockQuote(abbreviate(asked, 1000))}`,
    );
    const spec = followUpTask(run, task, message, [...news, ...aside].join('\n\n'), spent);
    return images.length > 0 ? { ...spec, images: images.map(imageName) } : spec;
  }

  async function onSnapshot(id: string, snapshot: string): Promise<{ info: Partial<RunInfo>; tasks: TaskSpec[] }> {
    // Under the project's lock, so that of two follow-ups sent at once the second sees the first.
    await refuseBusySession(engine, run, sessionId ? [sessionId] : []);
    const thread = { runId, taskId: task.id, thread: threadOf(run) };
    if (!earlier) return { info: { follows: { ...thread, before: snapshot } }, tasks: [taskWith([FILES_NOW])] };
    const { store, held: from, taken: to, conflicts } = earlier;
    // They have to outlast the run that they came from.
    for (const commit of [from, to]) await pin(store, runRefs(id), commit);
    const carries = from === to ? undefined : { runId, from, to, conflicts };
    const news = [
      isOnPull ? ON_BRANCH : carries ? `${FILES_NOW} ${WITH_RESULT}` : FILES_NOW,
      ...(await describeHandOver(earlier, snapshot)),
    ];
    const follows = { ...thread, before: await withoutThread(earlier, id, snapshot) };
    return { info: { carries, follows }, tasks: [taskWith(news)] };
  }

  const { source, project, folder, args, settings, isOnPull } = run.info;
  const top = earlier?.store.top ?? project;
  const budget = promptBudget(mergeBudget(run.budget, start.budget), 1);
  const info: NewRun['info'] = {
    name: runNameOf([message]),
    project: top,
    folder: top === project ? folder : top,
    // The file still holds the agents that it declares, for a resume.
    source: { kind: 'plan', file: source.kind === 'plan' ? source.file : undefined },
    args,
    settings: {
      ...settings,
      fence: fence.fence,
      writable: fence.writable,
      budget,
      base: isOnPull && (pushed?.tip ?? settings.base),
    },
    isOnPull,
    contextLimit: DEFAULT_CONTEXT_LIMIT,
  };
  // An apply of the earlier run would refuse to leave these out, and an apply of this one knows nothing of them.
  const stale = [...run.tasks.values()].flatMap((each) => (isStale(run, each) && codeOf(run, each) ? each.id : []));
  const leftOut = `The stale work of run ${runId} is not brought along: ${listNames(stale)}. To have it, resume that run and follow it up again.`;
  const facts = stale.length > 0 ? [runWarning(leftOut)] : [];
  return { info, agents, tasks: [taskWith([])], facts, images, onSnapshot };
}

/** For a run on a pull request's branch: what it last pushed, which is then no part of the follow-up's own change. */
async function lastPush(engine: Engine, run: Run): Promise<{ tip: string; tree: string } | undefined> {
  const tree = run.info.isOnPull && run.applies.findLast(({ isPush }) => isPush)?.tree;
  if (!tree) return undefined;
  const pushes = (await readThread(engine, run)).flatMap(({ pull }) => pull?.pushes ?? []);
  const tip = pushes.findLast(({ runId }) => runId === run.info.id)?.tip;
  return tip === undefined ? undefined : { tip, tree };
}

/** What the session has been asked in other runs since this task's result, as when a person follows one run up twice. */
async function laterTurns(engine: Engine, run: Run, task: TaskState, sessionId: string): Promise<string[]> {
  const since = workAttemptsOf(run, task).at(-1)?.endedAt ?? 0;
  return (await readThread(engine, run, run.info.id)).flatMap((other) =>
    [...other.tasks.values()].flatMap((each) => {
      const isLater = attemptsOf(other, each).some(
        (attempt) => attempt.sessionId === sessionId && attempt.reservedAt > since,
      );
      return isLater ? (askedOfAgent(each).at(-1) ?? '') : [];
    }),
  );
}
