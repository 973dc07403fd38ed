// What a plan's task receives from the tasks before it.

import { plural } from '../../format.ts';
import type { DependencyText } from '../../plan/dep-context.ts';
import type { Command } from '../../plan/plan.ts';
import { expandText, referencesIn, type TemplateResult, type TemplateScope } from '../../plan/template.ts';
import { ignoringErrors } from '../../problem.ts';
import { membersOf } from '../model/graph.ts';
import { changeOf, textOf } from '../model/select.ts';
import type { Run, TaskState } from '../model/state.ts';
import { askedOfAgent, failedOrStopped, isGroup, parsedAnswerOf } from '../model/task.ts';

/**
 * The tasks whose results a dependent gets: a group's items, or the task itself. Not skipped ones, even if they ran
 * earlier.
 */
export function sourcesOf(run: Run, task: TaskState): TaskState[] {
  return membersOf(run, task).filter(({ stage }) => stage !== 'skipped' && stage !== 'omitted');
}

export function dependencyTexts(run: Run, ids: readonly string[]): DependencyText[] {
  return ids
    .flatMap((id) => run.tasks.get(id) ?? [])
    .flatMap((dependency) => sourcesOf(run, dependency))
    .map((source) => ({ id: source.id, text: textOf(run, source), incomplete: source.stage !== 'done' }));
}

/** The values of the templates in `texts`. A patch lies on disk, so only a note stands in for one that is not empty. */
export function scopeOf(run: Run, task: TaskState, texts: Command): TemplateScope {
  const names = new Set(referencesIn(texts, run.tasks).map(({ name }) => name));
  const sources = [...names].flatMap((name) => run.tasks.get(name) ?? []);
  return {
    args: run.info.args,
    item: task.item?.value,
    tasks: new Map(sources.map((source) => [source.id, resultOf(run, source)])),
  };
}

export function resultOf(run: Run, task: TaskState): TemplateResult {
  if (task.stage === 'skipped' || task.stage === 'omitted') return { text: '', skipped: true };
  const sources = sourcesOf(run, task);
  const files = sources.flatMap((source) => changeOf(run, source)?.files ?? []);
  const patch = files.length > 0 ? `a change to ${plural(files.length, 'file')}` : '';
  if (!isGroup(task))
    return {
      text: textOf(run, task),
      value: parsedAnswerOf(task),
      patch,
      unfinished: failedOrStopped(task),
    };
  const done = sources.filter(({ stage }) => stage === 'done');
  return {
    text: done.map((item) => textOf(run, item).trimEnd()).join('\n'),
    value: done.flatMap((item) =>
      parsedAnswerOf(item) === undefined ? textOf(run, item) : (parsedAnswerOf(item) ?? null),
    ),
    patch,
    group: true,
  };
}

/** `askedOfAgent`, with the templates of the prompt filled in where their values are known. */
export function askedAsSent(run: Run, task: TaskState): string[] {
  const [prompt = '', ...messages] = askedOfAgent(task);
  const filled = task.spec.literal ? prompt : ignoringErrors(() => expandText(prompt, scopeOf(run, task, prompt)));
  return [filled ?? prompt, ...messages];
}
