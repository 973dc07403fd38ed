// What a person does with a finished run, with a kill at each step.
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import type { Lab } from '../support/lab.ts';
import { fingerprint } from '../support/repo.ts';
import type { editableGraph } from './edits.ts';
import { countEvents, ending } from './faults.ts';

type Graph = ReturnType<typeof editableGraph>;

const outputsIn = (lab: Lab) =>
  readdirSync(lab.repo)
    .filter((name) => name.endsWith('.out'))
    .sort();

function expectResultsOf(lab: Lab, graph: Graph, ids: string[]) {
  const all = [...new Set(ids.flatMap((id) => [id, ...graph.ancestorsOf(id)]))];
  expect(outputsIn(lab)).toEqual(all.map((id) => `${id}.out`).sort());
  for (const id of all) {
    const found = graph.ancestorsOf(id).map((each) => `${each}.out`);
    expect(lab.read(`${id}.out`)).toBe(`${[id, ...found.sort()].join(' ')}\n`);
  }
}

/** Applies selections and takes them back, and in the end applies all. Whatever is killed, the files are as before or as after. */
export async function land(lab: Lab, graph: Graph, picks: number[]): Promise<string[]> {
  const ids = graph.tasks().map(({ id }) => id);
  const untouched = fingerprint(lab.repo);
  const struck: string[] = [];
  async function killed(name: string, point: string, ...args: string[]) {
    const { signal } = await lab.start(args, { env: { FANFOLD_TEST_CRASH_AT: point } }).ended;
    if (signal) struck.push(name);
  }

  for (const pick of picks) {
    const selection = [...new Set([ids[pick % ids.length], ids[(pick * 7) % ids.length]])];
    const file = `${selection[0]}.out`;
    const points = ['journaled:repository', `drafted:${file}`, `renamed:${file}`, 'written:repository'];
    await killed('kill an apply', points[pick % 4], 'apply', 'last', ...selection);
    await lab.fanfold('apply', 'last', ...selection);
    expectResultsOf(lab, graph, selection);
    await killed('kill an undo', ['journaled:repository', `deleted:${file}`, 'written:repository'][pick % 3], 'undo');
    await lab.fanfold('undo');
    expect(fingerprint(lab.repo)).toEqual(untouched);
  }
  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expectResultsOf(lab, graph, ids);
  return struck;
}

/** A follow-up on the applied files, struck once. Its agent has to find them all. */
export async function followUp(lab: Lab, taskId: string, fault: string, afterEvents: number): Promise<string[]> {
  const [applied, target] = [fingerprint(lab.repo), countEvents(lab) + afterEvents];
  const command = lab.start(['followup', 'last', 'Once more.', '--task', taskId, '--max-tokens', '1M', '--json']);
  let hasEnded = false;
  void command.ended.then(() => (hasEnded = true));
  while (!hasEnded && countEvents(lab) < target) await sleep(10);
  const wasStruck = await ending[fault](lab, command);
  await expect.poll(lab.owners).toEqual([]);
  const { json } = await lab.resume();
  expect([json.status, json.follows, fingerprint(lab.repo)]).toEqual(['completed', expect.any(String), applied]);

  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  const { id } = json.tasks[0];
  const others = outputsIn(lab).filter((name) => name !== `${id}.out`);
  expect(lab.read(`${id}.out`)).toBe(`${[id, ...others].join(' ')}\n`);
  return wasStruck ? [`${fault}, in a follow-up`] : [];
}
