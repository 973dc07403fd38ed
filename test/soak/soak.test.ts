// SOAK_FAULTS=200 npm test -- engine soak     a long soak; SOAK_SEED=N starts from another plan,
// and SOAK_ONLY=disk keeps to the faults with that word in their name.

import { cpSync, mkdirSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { rounds } from '../support/depth.ts';
import { type Lab, openLab } from '../support/lab.ts';
import { fingerprint } from '../support/repo.ts';
import { mountTmpfs, unmount } from '../support/small-disk.ts';
import { EDITS, editableGraph } from './edits.ts';
import { faults, hasSmallDisk } from './faults.ts';

const wanted = Number(process.env.SOAK_FAULTS ?? rounds(4, 7));
const firstSeed = Number(process.env.SOAK_SEED ?? 1);
const kinds = Object.keys(faults).filter((name) => name.includes(process.env.SOAK_ONLY ?? ''));
const agent = { harness: 'codex', bin: fileURLToPath(new URL('agent.sh', import.meta.url)), reserve_tokens: 1000 };

const critic = { ...agent, env: { ANSWER: JSON.stringify('{"accepted":true,"reasons":"Fine."}').slice(1, -1) } };

/** What a task may be, with the most agent calls that it then needs. */
const shapes = [
  { calls: 1, keys: () => ({}) },
  { calls: 1, keys: () => ({}) },
  { calls: 2, keys: (id: string) => ({ verify: `[ $(wc -l < ${id}.tries) -ge 2 ]`, retries: 1 }) },
  { calls: 2, keys: () => ({ review: 'critic' }) },
  { calls: 2, keys: () => ({ best_of: 2, judge: 'smallest' }) },
];

const scenarios = fc.record({
  concurrency: fc.integer({ min: 1, max: 4 }),
  maxTokens: fc.integer({ min: 2500, max: 6000 }),
  tasks: fc.array(fc.record({ after: fc.array(fc.nat(100), { maxLength: 2 }), shape: fc.constantFrom(...shapes) }), {
    minLength: 6,
    maxLength: 10,
  }),
  strikes: fc.array(
    fc.record({
      fault: fc.constantFrom(...kinds),
      afterEvents: fc.integer({ min: 2, max: 30 }),
      edit: fc.record({ kind: fc.constantFrom(...EDITS), pick: fc.nat(100), restart: fc.boolean() }),
    }),
    {
      minLength: 8,
      maxLength: 8,
    },
  ),
});

function eventsSoFar(lab: Lab): any[] {
  try {
    return lab.events();
  } catch {
    // The journal has no tables yet.
    return [];
  }
}

/** No attempt began unless what was spent and reserved left room for it, and the report counts every attempt. */
function expectBudgetKept(events: any[], report: any) {
  const reserved = new Map<string, number>();
  let [limit, spent] = [0, 0];
  for (const event of events) {
    limit = (event.info?.settings.budget ?? event.budget)?.max_tokens ?? limit;
    if (event.type === 'attempt.reserved') {
      reserved.set(event.leafId, event.tokens);
      if (event.tokens > 0)
        expect([...reserved.values()].reduce((sum, each) => sum + each, spent)).toBeLessThanOrEqual(limit);
    } else if (event.type === 'attempt.ended') {
      reserved.delete(event.leafId);
      spent += event.spend.input_tokens + event.spend.output_tokens;
    }
  }
  expect([reserved.size, report.spend.input_tokens + report.spend.output_tokens]).toEqual([0, spent]);
}

function storyOf(lab: Lab, id: string, struck: string[]): string {
  const story = lab.events().filter(({ leafId, type }) => leafId === id || type === 'run.resumed');
  return [struck, ...story.map(({ type, problem }) => `${type} ${problem?.message ?? ''}`)].join('\n');
}

async function soak(seed: number): Promise<string[]> {
  const [scenario] = await fc.sample(fc.noBias(scenarios), { seed, numRuns: 1 });
  const graph = editableGraph(
    scenario.tasks.map(({ after, shape }, index) => {
      const id = `t${index.toString(36)}`;
      const depends_on = index === 0 ? [] : [...new Set(after.map((each) => `t${(each % index).toString(36)}`))];
      return { task: { id, agent: 'soak', prompt: 'Do it.', depends_on, ...shape.keys(id) }, calls: shape.calls };
    }),
  );
  await using lab = await openLab();
  lab.write('repo/draft.txt', 'Uncommitted.\n');
  const source = fingerprint(lab.repo);
  mkdirSync(lab.path('disk'));
  using _disk =
    hasSmallDisk && mountTmpfs(lab.path('disk')) ? { [Symbol.dispose]: () => unmount(lab.path('disk')) } : null;
  lab.env.FANFOLD_HOME = lab.path('disk', 'data');
  cpSync(lab.home, lab.env.FANFOLD_HOME, { recursive: true });

  const { concurrency, maxTokens, strikes } = scenario;
  const keys = { agents: { soak: agent, critic }, concurrency, budget: { max_tokens: maxTokens } };
  const writePlan = () => lab.write('plan.json', JSON.stringify({ ...keys, tasks: graph.tasks() }));
  const plan = writePlan();
  const launchesOf = (leafId: string) => lab.launches().filter((line) => line.includes(leafId.slice(0, 12))).length;
  const paidFor = new Map<string, number>();
  const struck: string[] = [];
  const hasCompleted = () => eventsSoFar(lab).some(({ outcome }) => outcome === 'completed');

  for (const [round, { fault, afterEvents, edit }] of strikes.entries()) {
    const target = eventsSoFar(lab).length + afterEvents;
    const raised = ['resume', 'last', '--max-tokens', String(maxTokens + 4000 * round)];
    const owner = lab.start([...(round === 0 ? ['run', plan] : raised), '--json']);
    let hasEnded = false;
    void owner.ended.then(() => (hasEnded = true));
    while (!hasEnded && eventsSoFar(lab).length < target) await sleep(10);
    // The edit races the fault. If it is refused or lost, the next update brings it.
    const isEdited = graph.edit(edit.kind, edit.pick);
    writePlan();
    const edits = () => eventsSoFar(lab).filter(({ type }) => type === 'graph.edited').length;
    const [known, editing] = [
      edits(),
      isEdited ? lab.start(['update', 'last', ...(edit.restart ? ['--restart'] : [])]) : undefined,
    ];
    let isSent = !editing || edit.pick % 3 === 0;
    void editing?.ended.then(() => (isSent = true));
    while (!isSent && edits() === known) await sleep(10);
    if (!hasEnded && (await faults[fault](lab, owner))) struck.push(fault);
    expect((await editing?.ended)?.stderr ?? '').not.toMatch(/\n\s+at /);
    expect((await owner.ended).stderr).not.toMatch(/\n\s+at /);

    await expect.poll(lab.owners).toEqual([]);
    // With no supervisor left, it is the next owner that ends them.
    if (!fault.includes('supervisor')) await expect.poll(lab.strays).toEqual([]);
    expect(fingerprint(lab.repo)).toEqual(source);
    for (const { type, leafId } of lab.events()) {
      if (type === 'attempt.answered' && !paidFor.has(leafId)) paidFor.set(leafId, launchesOf(leafId));
    }
    if (hasCompleted()) break;
  }

  await lab.fanfold('update', 'last', '--max-tokens', '1M');
  const isDone = (await lab.status()).status === 'completed';
  const report = isDone ? await lab.status() : (await lab.resume('--max-tokens', '1M')).json;
  const tasks = graph.tasks();
  expect(report.status).toBe('completed');
  const texts = report.tasks.flatMap(({ removed, receipt }: any) => (removed ? [] : receipt.text));
  expect(texts.sort()).toEqual(tasks.map(({ id }) => `Wrote ${id}.`).sort());
  expect(lab.strays()).toEqual([]);
  expect(fingerprint(lab.repo)).toEqual(source);
  for (const [id, launches] of paidFor) expect(launchesOf(id), storyOf(lab, id, struck)).toBe(launches);
  // Nor may the same work have come back as another leaf.
  const launchedLeaves = [...new Set(lab.launches().map((line) => line.replace(/-\d+$/, '')))];
  for (const { id } of tasks) {
    const leaves = launchedLeaves.filter((line) => line.startsWith(`${id} `));
    expect(leaves.length, `${id}: ${struck}`).toBeLessThanOrEqual(graph.mostCalls(id));
  }
  expectBudgetKept(lab.events(), report);
  expect(report.spend.input_tokens).toBeGreaterThanOrEqual(100 * tasks.length);

  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expect(readdirSync(lab.repo).filter((name) => name.endsWith('.out'))).toHaveLength(tasks.length);
  for (const { id } of tasks) {
    expect(lab.read(`${id}.out`)).toBe(
      `${[
        id,
        ...graph
          .ancestorsOf(id)
          .sort()
          .map((each) => `${each}.out`),
      ].join(' ')}\n`,
    );
  }
  return struck;
}

test(`random plans keep the four promises through ${wanted} faults`, { timeout: wanted * 60_000 }, async () => {
  const struck: string[] = [];
  let seed = firstSeed;
  for (; struck.length < wanted; seed += 1) {
    struck.push(
      ...(await soak(seed).catch((cause) => Promise.reject(new Error(`SOAK_SEED=${seed} failed`, { cause })))),
    );
  }
  const counts = Object.keys(faults).map((name) => `${name} ${struck.filter((each) => each === name).length}`);
  console.log(`Seeds ${firstSeed} to ${seed - 1}, ${struck.length} faults: ${counts.join(', ')}.`);
});
