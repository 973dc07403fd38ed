import { previewApply } from '../../src/main/landing/apply/apply-run.ts';
import { readSettledRun } from '../../src/main/landing/results/selection.ts';
import { readUnticked } from '../../src/main/landing/results/ticks.ts';
import { readResult } from '../../src/main/landing/review/read-changes.ts';
import { readTicks, tick, untickTasks } from '../../src/main/landing/review/ticking.ts';
import { openEngine } from '../../src/main/storage/engine.ts';
import { asItStands } from '../../src/shared/run/model/past-results.ts';
import type { Lab } from '../support/lab.ts';

/** A generic agent that runs the script `$LAB/NAME.sh` as it is at the time. It notes its launch and its prompt. */
export function playing(lab: Lab, name: string, script: string) {
  lab.write(`${name}.sh`, script);
  const line = `prompt=$(tee "$LAB/prompts/${name}"); echo ${name} >> "$LAB/launches"; . "$LAB/${name}.sh"`;
  return { harness: 'generic', cmd_template: ['sh', '-c', line], reserve_tokens: 1000 };
}

/** Tasks that each have an agent of their own, which plays the script. */
export function planOf(lab: Lab, scripts: Record<string, string>, more: Record<string, object> = {}) {
  const ids = Object.keys(scripts);
  return {
    agents: Object.fromEntries(ids.map((id) => [id, playing(lab, id, `${scripts[id]}\necho Did ${id}.`)])),
    tasks: ids.map((id) => ({ id, agent: id, prompt: `Do ${id}.`, ...more[id] })),
  };
}

export function revise(lab: Lab, id: string, script: string) {
  lab.write(`${id}.sh`, `${script}\necho Revised ${id}.`);
  return lab.fanfold('revise', 'last', id, 'Change it.', '--json');
}

/** What the Review view asks for, with no window. With `taskId`, it is that task's row. */
export async function openReview(lab: Lab, runId: string) {
  const engine = await openEngine(lab.home);
  const run = async () => asItStands(await readSettledRun(engine, runId));
  const diff = async (taskId?: string) =>
    readResult(engine, await readSettledRun(engine, runId), { taskIds: taskId ? [taskId] : [] });
  const shown = async (taskId?: string) => ({ range: (await diff(taskId)).range!, taskId });
  return {
    engine,
    run,
    diff,
    async tick(path: string, isTicked: boolean, { hunk, taskId }: { hunk?: number; taskId?: string } = {}) {
      await tick(engine, await run(), await shown(taskId), { paths: [path], hunk, isTicked });
    },
    ticks: async (taskId?: string) => Object.fromEntries(await readTicks(engine, await run(), await shown(taskId))),
    untickTasks: async (...ids: string[]) => untickTasks(engine, await run(), ids),
    unticked: async () => readUnticked(engine, await run()),
    preview: async (...taskIds: string[]) => (await previewApply(engine, runId, { taskIds }))!,
    [Symbol.dispose]: () => engine[Symbol.dispose](),
  };
}
