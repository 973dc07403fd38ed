// Which agent's task wrote what on a pull request's branch.

import { isReadOnly } from '../../shared/agents/describe.ts';
import { asItStands } from '../../shared/run/model/past-results.ts';
import { agentNameOf } from '../../shared/run/model/task.ts';
import { roundTaskId, sessionOf, tasksToFollow } from '../../shared/run/rules/follow-ups.ts';
import { blameLine, filesOfCommits } from '../git/ancestry.ts';
import type { Store } from '../git/store.ts';
import { readThread } from '../reading/thread.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';
import type { Holder } from './holder.ts';

/** A failure that names many tasks' files is more likely one fault than many. */
const MOST_FOR_A_CHECK = 4;

export interface Writer {
  runId: string;
  taskId: string;
  /** The same for all tasks that share a session. */
  voice: string;
  commit?: string;
  files: string[];
}

/** Oldest first. It begins with the agents of the holder that pushed nothing, for a branch to which only commands did. */
export async function readWriters(engine: Engine, holder: Holder): Promise<Writer[]> {
  const runs = new Map((await readThread(engine, holder)).map((run) => [run.info.id, asItStands(run)]));
  const commits = holder.pull.pushes.flatMap(({ runId, commits }) => commits.map((commit) => ({ runId, ...commit })));
  const files = await filesOfCommits(
    storeOf(engine, holder.info.project),
    commits.map(({ id }) => id),
  );
  const silent = tasksToFollow(asItStands(holder)).map(({ id }) => ({
    runId: holder.info.id,
    taskId: id,
    id: undefined,
  }));
  return [...silent, ...commits].flatMap(({ runId, taskId = '', id }) => {
    const run = runs.get(runId);
    const task = run?.tasks.get(taskId);
    const agent = task && run?.info.agents.find(({ name }) => name === agentNameOf(task));
    if (!run || !task || !agent || isReadOnly(agent)) return [];
    return {
      runId,
      taskId,
      voice: sessionOf(run, task).id ?? roundTaskId(taskId),
      commit: id,
      files: files.get(id ?? '') ?? [],
    };
  });
}

/** That of the commit, or else the last to change the file, or else the last of all. */
export function writerOf(writers: Writer[], commit?: string, path?: string): Writer | undefined {
  return (
    writers.find((writer) => commit !== undefined && writer.commit === commit) ??
    writers.findLast(({ files }) => path !== undefined && files.includes(path)) ??
    writers.at(-1)
  );
}

/** Those of the lines that a log points at, or else that of the first file which it names. */
export async function writersInLog(
  store: Store,
  head: string,
  writers: Writer[],
  log: string,
): Promise<(Writer | undefined)[]> {
  const paths = [...new Set(writers.flatMap(({ files }) => files))].sort((a, b) => b.length - a.length);
  const found = new Map<string | undefined, Writer | undefined>();
  const asked = new Set<string>();
  let named: string | undefined;
  // As in `src/a.ts:3`, `src/a.ts(3,1)` and `"/ci/src/a.py", line 3`.
  for (const [, word = '', line] of log
    .replaceAll('\\', '/')
    .matchAll(/([^\s"'`():,[\]]+)(?:(?::|\(|", line )([1-9]\d{0,6}))?/g)) {
    const path = paths.find((each) => word === each || word.endsWith(`/${each}`));
    named ??= path;
    if (path === undefined || line === undefined || asked.has(`${line} ${path}`) || found.size === MOST_FOR_A_CHECK)
      continue;
    asked.add(`${line} ${path}`);
    const writer = writerOf(writers, (await blameLine(store, head, path, Number(line)))?.commit, path);
    found.set(writer?.voice, writer);
  }
  return found.size > 0 ? [...found.values()] : [writerOf(writers, undefined, named)];
}
