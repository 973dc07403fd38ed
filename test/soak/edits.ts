// The soak's plan as a person keeps changing it, and how many calls each task may take for that.

export const EDITS = ['none', 'add', 'reword', 'rewire', 'remove'] as const;

interface Task {
  id: string;
  prompt: string;
  depends_on: string[];
}

/** Each task depends only on earlier ones, so no edit makes a cycle. */
export function editableGraph(initial: { task: Task; calls: number }[]) {
  const entries = initial.map((entry) => ({ ...entry, versions: 1 }));
  const entryOf = (id: string) => entries.find(({ task }) => task.id === id)!;
  const ancestorsOf = (id: string): string[] => [
    ...new Set(entryOf(id).task.depends_on.flatMap((each) => [each, ...ancestorsOf(each)])),
  ];
  let added = 0;

  /** False if it has changed nothing. */
  function edit(kind: (typeof EDITS)[number], pick: number): boolean {
    const index = pick % entries.length;
    const entry = entries[index];
    const { id, depends_on } = entry.task;
    const later = entries.filter(({ task }) => ancestorsOf(task.id).includes(id));
    const earlier = entries[pick % Math.max(1, index - 1)].task.id;
    if (kind === 'add') {
      entries.push({
        task: { agent: 'soak', id: `u${added++}`, prompt: 'Do it.', depends_on: [id] } as Task,
        calls: 1,
        versions: 1,
      });
    } else if (kind === 'reword') {
      // The agent does the same whatever it is asked, so nothing after it may run again.
      entry.task.prompt += ' Well.';
      entry.versions += 1;
    } else if (kind === 'rewire' && earlier !== id && !depends_on.includes(earlier)) {
      depends_on.push(earlier);
      for (const each of [entry, ...later]) each.versions += 1;
    } else if (kind === 'remove' && later.length === 0 && entries.length > 2) entries.splice(index, 1);
    else return false;
    return true;
  }

  return {
    edit,
    ancestorsOf,
    tasks: () => entries.map(({ task }) => task),
    mostCalls: (id: string) => entryOf(id).calls * entryOf(id).versions,
  };
}
