// Finds the task, or the two, that make a merged result fail its `verify`, by bisection.

import { ancestorsOf } from '../../shared/graph/relations.ts';
import { graphOf } from '../../shared/run/model/graph.ts';
import type { Run } from '../../shared/run/model/state.ts';
import type { TaskCode } from '../../shared/run/rules/selected-tasks.ts';
import { withAncestors } from '../../shared/run/rules/selected-tasks.ts';

/** Whether the merge of these tasks passes. Undefined if they conflict, so that it cannot be tried. */
type Passes = (codes: TaskCode[]) => Promise<boolean | undefined>;

/** A sentence for a person. `codes` are known to fail together. */
export async function findCulprit(run: Run, codes: TaskCode[], passes: Passes): Promise<string> {
  if (codes.length === 0 || !(await passes([]))) return 'It fails on the files that the run started from, too.';
  const graph = graphOf(run);
  const withBasis = (some: TaskCode[]): TaskCode[] => {
    const ids = withAncestors(
      run,
      some.map(({ task }) => task.id),
    );
    return codes.filter(({ task }) => ids.has(task.id));
  };
  // Each task that nothing builds on comes right after what it builds on, so that a split seldom parts the two.
  const builtOn = ancestorsOf(
    graph,
    codes.map(({ task }) => task.id),
  );
  const order = [...new Set(codes.filter(({ task }) => !builtOn.has(task.id)).flatMap((code) => withBasis([code])))];

  /** The first of `list` that makes those before it fail, together with `always`. */
  async function firstToFail(list: TaskCode[], always: TaskCode[]): Promise<TaskCode | undefined> {
    let [good, bad] = [0, list.length];
    const untried = new Set(list.keys());
    for (;;) {
      const between = [...untried].filter((count) => count > good && count < bad);
      const whole = between.filter((count) => !builtOn.has(list[count - 1]?.task.id ?? ''));
      const distance = (count: number): number => Math.abs(count - (good + bad) / 2);
      const [count] = (whole.length > 0 ? whole : between).sort((a, b) => distance(a) - distance(b));
      if (count === undefined) return list[bad - 1];
      untried.delete(count);
      const result = await passes(withBasis([...list.slice(0, count), ...always]));
      if (result !== undefined) [good, bad] = result ? [count, bad] : [good, count];
    }
  }

  const first = await firstToFail(order, []);
  if (!first) return '';
  const own = withBasis([first]);
  const others = order.slice(0, order.indexOf(first)).filter((code) => !own.includes(code));
  const second = others.length > 0 && (await passes(own)) ? await firstToFail(others, [first]) : undefined;
  const cause = second ? `${second.task.id} and ${first.task.id} break it together` : `${first.task.id} breaks it`;
  return `It passes on the files that the run started from. ${cause}.`;
}
