import type { ScriptCall } from '../../../shared/run/model/spec.ts';
import type { Run } from '../../../shared/run/model/state.ts';

type CallIdentity = Pick<ScriptCall, 'hash' | 'branch' | 'occurrence'>;

/** Matches a script's calls to the run's tasks, by what they ask and never by when. */
export interface CallTasks {
  /** The task of the same call in an earlier play of the script, or an id for a new one. */
  claim(hash: string, branch: string, label: string): { id: string; call: CallIdentity };
  isClaimed(taskId: string): boolean;
}

/** An `edited` script may have moved a call to another branch, so there the branch is only a preference. */
export function callTasks(run: Run, edited: boolean): CallTasks {
  const byHash = new Map<string, { id: string; call: CallIdentity }[]>();
  for (const { id, spec } of run.tasks.values()) {
    if (spec.call) byHash.set(spec.call.hash, [...(byHash.get(spec.call.hash) ?? []), { id, call: spec.call }]);
  }
  const ids = new Set(run.tasks.keys());
  const claimed = new Set<string>();

  return {
    claim(hash, branch, label) {
      const twins = byHash.get(hash) ?? [];
      const free = twins.filter(({ id }) => !claimed.has(id));
      let task = free.find(({ call }) => call.branch === branch) ?? (edited ? free[0] : undefined);
      if (!task) {
        let id = label;
        for (let number = 2; ids.has(id); number += 1) id = `${label}#${number}`;
        task = { id, call: { hash, branch, occurrence: twins.length + 1 } };
        ids.add(id);
        byHash.set(hash, [...twins, task]);
      }
      claimed.add(task.id);
      return task;
    },
    isClaimed: (taskId) => claimed.has(taskId),
  };
}
