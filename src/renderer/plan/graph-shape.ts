import { criticalPath } from '../../shared/graph/schedule.ts';
import type { Draft, DraftTask } from '../../shared/plan/draft.ts';

export interface GraphShape {
  tasks: readonly Pick<DraftTask, 'id' | 'depends_on'>[];
  critical: string[];
}

let last: GraphShape = { tasks: [], critical: [] };

/** The same object for as long as ids and edges stay the same, so that typing or moving works nothing out again. */
export function shapeOf(draft: Draft | undefined): GraphShape {
  const tasks = draft?.tasks ?? [];
  const isSame = ({ id, depends_on }: DraftTask, index: number): boolean => {
    const other = last.tasks[index];
    return (
      other?.id === id &&
      other.depends_on.length === depends_on.length &&
      depends_on.every((dependency, place) => other.depends_on[place] === dependency)
    );
  };
  if (tasks.length !== last.tasks.length || !tasks.every(isSame)) last = { tasks, critical: criticalPath(tasks) };
  return last;
}
