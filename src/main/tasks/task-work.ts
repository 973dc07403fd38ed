// From a task's spec to the work that it asks for: templates filled in, and its dependencies' text added.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Agent } from '../../shared/agents/agent.ts';
import { agentNamed } from '../../shared/agents/agent.ts';
import type { Json, JsonObject } from '../../shared/json.ts';
import { DEFAULT_REVIEWER } from '../../shared/plan/checks.ts';
import type { DependencyText } from '../../shared/plan/dep-context.ts';
import { buildDepContext, isCut } from '../../shared/plan/dep-context.ts';
import { taskPrompt } from '../../shared/plan/task-prompt.ts';
import type { TemplateScope } from '../../shared/plan/template.ts';
import { expandCommand, referencesIn } from '../../shared/plan/template.ts';
import type { Change } from '../../shared/run/model/events.ts';
import { findTask, tasksOf } from '../../shared/run/model/graph.ts';
import { asItStands } from '../../shared/run/model/past-results.ts';
import { attemptsOf, changeOf } from '../../shared/run/model/select.ts';
import type { RunInfo, ScriptCall, TaskSpec } from '../../shared/run/model/spec.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { askedOfAgent, carryKey } from '../../shared/run/model/task.ts';
import { protectedGlobs } from '../../shared/run/rules/checks.ts';
import { dependencyTexts, scopeOf, sourcesOf } from '../../shared/run/rules/inputs.ts';
import { codeOfAll } from '../../shared/run/rules/selected-tasks.ts';
import { receiptOf } from '../../shared/run/views/report.ts';
import type { Job } from '../executor/executor.ts';
import { attach, attachmentMark } from '../executor/executor.ts';
import { runDir } from '../storage/data-folder.ts';
import { readImage } from '../storage/images.ts';
import type { Checks } from './checked-answer.ts';
import type { TaskContext } from './context.ts';

/** The folder that a task works in, and the top of its repository. */
export type Where = Pick<RunInfo, 'project' | 'folder'>;

/** A task once its text is final. */
export interface TaskWork extends Where {
  taskId: string;
  /** What the task's processes get as FANFOLD_TASK. */
  label: string;
  call: Job;
  /** For the leaf's identity, where they differ from `label` and the call's prompt. */
  identity?: { label?: string; prompt?: string; also?: Json[] };
  /** `told` is what a new session has to know, should the CLI have lost that one. */
  continues?: { sessionId: string; leafId?: string; change?: Change; told?: string };
  accepts?: JsonObject;
  reserveTokens?: number;
  timeoutS?: number;
  checks?: Checks;
  bestOf?: { agents: Agent[]; judge: string };
}

export async function taskWork(context: TaskContext, task: TaskState, { project, folder }: Where): Promise<TaskWork> {
  const { id: taskId, spec, item } = task;
  if (spec.kind === 'approval') throw new Error(`${taskId} is an approval, which does no work.`);
  const { run } = context.recorder;
  const scope = await scopeFor(context, task);
  const command = spec.literal ? spec.verify : spec.verify && expandCommand(spec.verify, scope);
  // The files that a mend receives have the other tasks' changes to protected paths already.
  const standing = spec.mends && asItStands(run);
  const distrusted = standing && codeOfAll(standing, tasksOf(standing, spec.depends_on));
  const verify = command ? { command, protect: protectedGlobs(run, task), distrusted } : undefined;
  const common = { taskId, label: spec.call?.label ?? taskId, project, folder, timeoutS: spec.timeout_s };
  // By its value or by what it asks, so that it is the same work wherever it stands in a list or a script.
  const label = spec.call || item ? carryKey(task) : undefined;
  if (spec.kind === 'command') {
    const call = { kind: 'command', command: expandCommand(spec.run, scope) } as const;
    return { ...common, identity: { label }, call, checks: { verify } };
  }

  const limit = run.info.contextLimit;
  // A script writes whole prompts, and so does Fanfold.
  const texts = spec.call || spec.mends || spec.added === 'fanfold' ? [] : dependencyTexts(run, spec.depends_on);
  const promptWith = (dependencies: DependencyText[]): string =>
    withFollowUp(
      spec,
      spec.literal ? spec.prompt + buildDepContext(dependencies, limit) : taskPrompt(spec, scope, dependencies, limit),
    );
  const images = spec.images?.map((name) => readImage(context.engine.home, run.info.id, name));
  const cut = new Map(texts.flatMap(({ text }) => (isCut(text, limit) ? [[text, attach(text, 'txt')]] : [])));
  const withFiles = texts.map((each) => {
    const attachment = cut.get(each.text);
    return { ...each, fullTextPath: attachment && attachmentMark(attachment) };
  });
  return {
    ...common,
    call: {
      kind: 'agent',
      agent: agentNamed(context.agents, spec.agent),
      prompt: promptWith(withFiles),
      images: images && (await Promise.all(images)),
      schema: spec.schema,
      attachments: [...cut.values()],
    },
    // A mend's prompt quotes a command's output, which differs from run to run. Its files say what there is to mend.
    identity: {
      label,
      prompt: spec.mends ? String(spec.verify) : promptWith(texts),
      also: [...texts.flatMap(({ text }) => (cut.has(text) ? text : [])), ...(spec.images ?? [])],
    },
    continues: spec.call
      ? namedSession(run, spec.call)
      : (followedSession(spec) ?? (await sessionToContinue(context, taskId, spec.continue))),
    accepts: spec.accepts,
    reserveTokens: spec.reserve_tokens,
    checks: { verify, retries: spec.retries, review: spec.review },
    bestOf: spec.best_of && {
      agents: spec.best_of.map((name) => agentNamed(context.agents, name)),
      judge: spec.judge ?? DEFAULT_REVIEWER,
    },
  };
}

function withFollowUp({ followUp }: TaskSpec, prompt: string): string {
  return [followUp && !followUp.session && followUp.told, prompt, followUp?.news].filter(Boolean).join('\n\n');
}

function followedSession({ followUp }: TaskSpec): TaskWork['continues'] {
  return followUp?.session && { sessionId: followUp.session.id, told: followUp.told };
}

/** The values of the task's templates. */
export async function scopeFor({ engine, recorder: { run } }: TaskContext, task: TaskState): Promise<TemplateScope> {
  const { spec } = task;
  const body = spec.kind === 'agent' ? spec.prompt : spec.kind === 'command' ? spec.run : spec.approval;
  const texts = spec.literal ? [] : [body, spec.verify ?? []].flat();
  const scope = scopeOf(run, task, texts);
  const tasks = new Map(scope.tasks);
  for (const { name, path } of referencesIn(texts, tasks)) {
    const result = tasks.get(name);
    if (!result || path[0] !== 'patch') continue;
    let patch = '';
    for (const source of sourcesOf(run, findTask(run, name))) {
      const file = changeOf(run, source)?.patch;
      if (file) patch += await readFile(join(runDir(engine.home, run.info.id), file), 'utf8');
    }
    tasks.set(name, { ...result, patch });
  }
  return { ...scope, tasks };
}

/** The last task to finish a turn in the session, if it began in this run. */
export function taskOfSession(run: Run, sessionId: string): TaskState | undefined {
  return [...run.tasks.values()].findLast(
    (task) => task.stage === 'done' && attemptsOf(run, task).some((attempt) => attempt.sessionId === sessionId),
  );
}

function namedSession(run: Run, { sessionId }: ScriptCall): TaskWork['continues'] {
  if (sessionId === undefined) return undefined;
  const previous = taskOfSession(run, sessionId);
  return { sessionId, change: previous && changeOf(run, previous) };
}

async function sessionToContinue(
  { recorder }: TaskContext,
  taskId: string,
  earlierId: string | undefined,
): Promise<TaskWork['continues']> {
  if (!earlierId) return undefined;
  const { run } = recorder;
  const earlier = findTask(run, earlierId);
  const receipt = receiptOf(run, earlier);
  if (receipt?.session_id) {
    const told = [
      'You have worked on this before, and that work is in place. You were asked:',
      ...askedOfAgent(earlier),
      `Your last answer was:\n${receipt.text}`,
      'Now:',
    ].join('\n\n');
    return { sessionId: receipt.session_id, leafId: receipt.leaf_id, change: changeOf(run, earlier), told };
  }
  const message = `${earlierId} left no session to continue, so this task began a new one.`;
  await recorder.record({ type: 'run.warned', message, taskId });
  return undefined;
}
