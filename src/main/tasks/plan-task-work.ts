import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { agentNamed } from '../../shared/agents/agent.ts';
import { DEFAULT_REVIEWER } from '../../shared/plan/checks.ts';
import { isCut } from '../../shared/plan/dep-context.ts';
import type { AgentTask, CommandTask, Plan, Task } from '../../shared/plan/plan.ts';
import { taskPrompt } from '../../shared/plan/task-prompt.ts';
import { expandCommand, referencesIn, type TemplateScope } from '../../shared/plan/template.ts';
import { plannedTask } from '../../shared/run/model/groups.ts';
import { changeOf } from '../../shared/run/model/select.ts';
import { dependencyTexts, scopeOf, sourcesOf } from '../../shared/run/rules/inputs.ts';
import { receiptOf } from '../../shared/run/views/report.ts';
import { findTask } from '../reading/read-run.ts';
import { runDir } from '../storage/data-folder.ts';
import { hashOf } from '../storage/hash.ts';
import type { RunContext } from './context.ts';
import { type TaskRequest, type TaskWork, taskRequest } from './task-request.ts';

export async function planTaskRequest(
  context: RunContext,
  plan: Plan,
  task: AgentTask | CommandTask,
): Promise<TaskRequest> {
  return taskRequest(context, await planTaskWork(context, plan, task));
}

/** Expands a task's templates and adds its dependencies' text. */
async function planTaskWork(context: RunContext, plan: Plan, task: AgentTask | CommandTask): Promise<TaskWork> {
  const { project, folder } = context.recorder.run.info;
  const scope = await scopeFor(context, plan, task);
  const verify = task.verify && expandCommand(task.verify, scope);
  const common = { taskId: task.id, label: task.id, project, folder, timeoutS: task.timeout_s, checks: { verify } };
  // By its value, so that an item is the same work wherever it stands in the list.
  const identity = { label: findTask(context.recorder.run, task.id).itemKey };
  if (task.kind === 'command')
    return { ...common, identity, call: { kind: 'command', command: expandCommand(task.run, scope) } };

  const { run } = context.recorder;
  const dependencies = dependencyTexts(run, task.depends_on);
  const textsDir = join(runDir(context.engine.home, run.info.id), 'texts');
  const cut = dependencies.filter(({ text }) => isCut(text, plan.context_limit));
  const withPaths = await Promise.all(
    dependencies.map(async (each) =>
      isCut(each.text, plan.context_limit) ? { ...each, fullTextPath: await saveText(textsDir, each.text) } : each,
    ),
  );
  return {
    ...common,
    call: {
      kind: 'agent',
      agent: agentNamed(context.agents, task.agent),
      prompt: taskPrompt(task, scope, withPaths, plan.context_limit),
      schema: task.schema,
      readable: cut.length > 0 ? [textsDir] : [],
    },
    identity: {
      ...identity,
      prompt: taskPrompt(task, scope, dependencies, plan.context_limit),
      also: cut.map(({ text }) => text),
    },
    continues: await sessionToContinue(context, task),
    accepts: task.accepts,
    reserveTokens: task.reserve_tokens,
    checks: { verify, retries: task.retries, review: task.review },
    bestOf: task.best_of && {
      agents: task.best_of.map((name) => agentNamed(context.agents, name)),
      judge: task.judge ?? DEFAULT_REVIEWER,
    },
  };
}

/** The values of the task's templates. */
export async function scopeFor(
  { engine, recorder: { run } }: RunContext,
  plan: Plan,
  task: Task,
): Promise<TemplateScope> {
  const body = task.kind === 'agent' ? task.prompt : task.kind === 'command' ? task.run : task.approval;
  const texts = [body, task.verify ?? []].flat();
  const scope = scopeOf(run, plan, findTask(run, task.id), texts);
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

// Atomic, since another dependent's agent may be reading the same file.
async function saveText(dir: string, text: string): Promise<string> {
  const file = join(dir, `${hashOf(text).slice(0, 12)}.txt`);
  await mkdir(dir, { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, text);
  return file;
}

async function sessionToContinue({ recorder }: RunContext, task: AgentTask): Promise<TaskWork['continues']> {
  if (!task.continue) return undefined;
  const { run } = recorder;
  const earlier = findTask(run, task.continue);
  const [receipt, planned] = [receiptOf(run, earlier), plannedTask(run, earlier)];
  if (receipt?.session_id) {
    const asked = planned?.kind === 'agent' ? [planned.prompt, ...earlier.messages.map(({ text }) => text)] : [];
    const told = [
      'You have worked on this before, and that work is in place. You were asked:',
      ...asked,
      `Your last answer was:\n${receipt.text}`,
      'Now:',
    ];
    return { sessionId: receipt.session_id, receipt, change: changeOf(run, earlier), told: told.join('\n\n') };
  }
  const message = `${task.continue} left no session to continue, so this task began a new one.`;
  await recorder.record({ type: 'run.warned', message, taskId: task.id });
  return undefined;
}
