// What a plan's task receives from the tasks before it.
import { plural } from '../../format.ts';
import type { DependencyText } from '../../plan/dep-context.ts';
import type { Command, Plan } from '../../plan/plan.ts';
import { referencesIn, type TaskResult, type TemplateScope } from '../../plan/template.ts';
import { membersOf } from '../model/groups.ts';
import { changeOf, textOf } from '../model/select.ts';
import type { Run, TaskState } from '../model/state.ts';

/** The tasks whose results go on in this one's name. A skipped one has none, even if it ran before a revision. */
export function sourcesOf(run: Run, task: TaskState): TaskState[] {
  return membersOf(run, task).filter(({ stage }) => stage !== 'skipped');
}

export function dependencyTexts(run: Run, ids: readonly string[]): DependencyText[] {
  return ids
    .flatMap((id) => run.tasks.get(id) ?? [])
    .flatMap((dependency) => sourcesOf(run, dependency))
    .map((source) => ({ id: source.id, text: textOf(run, source), incomplete: source.stage !== 'done' }));
}

/** The values of the templates in `texts`. A patch lies on disk, so only a note stands in for one that is not empty. */
export function scopeOf(run: Run, { args }: Plan, task: TaskState, texts: Command): TemplateScope {
  const names = new Set(referencesIn(texts, run.tasks).map(({ name }) => name));
  const sources = [...names].flatMap((name) => run.tasks.get(name) ?? []);
  return { args, item: task.item, tasks: new Map(sources.map((source) => [source.id, resultOf(run, source)])) };
}

export function resultOf(run: Run, task: TaskState): TaskResult {
  if (task.stage === 'skipped') return { text: '', skipped: true };
  const sources = sourcesOf(run, task);
  const files = sources.flatMap((source) => changeOf(run, source)?.files ?? []);
  const patch = files.length > 0 ? `a change to ${plural(files.length, 'file')}` : '';
  if (!task.forEach)
    return {
      text: textOf(run, task),
      value: task.value,
      patch,
      unfinished: task.stage === 'failed' || task.stage === 'cancelled',
    };
  const done = sources.filter(({ stage }) => stage === 'done');
  return {
    text: done.map((item) => textOf(run, item).trimEnd()).join('\n'),
    value: done.flatMap((item) => (item.value === undefined ? textOf(run, item) : item.value)),
    patch,
    group: true,
  };
}
