// SOAK_FAULTS=500 npm test -- engine soak     a long soak; SOAK_SEED=N starts from another plan.

import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { rounds } from '../support/depth.ts';
import { type Lab, openLab } from '../support/lab.ts';
import { fingerprint } from '../support/repo.ts';
import { mountTmpfs, unmount } from '../support/small-disk.ts';
import { EDITS, editableGraph } from './edits.ts';
import { arm, countEvents, ending, hasSmallDisk, OF_AGENTS, passing } from './faults.ts';
import { followUp, land } from './landing.ts';
import { migrate } from './migration.ts';
import { openSoakPool } from './pool.ts';

const wanted = Number(process.env.SOAK_FAULTS ?? rounds(1, 200));
const firstSeed = Number(process.env.SOAK_SEED ?? 1);
/** Plans side by side, since each waits for much of its time. */
const LANES = wanted > 20 ? 4 : 1;
const STRIKES = wanted > 20 ? 12 : 4;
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
    minLength: STRIKES,
    maxLength: STRIKES + 2,
  }),
  strikes: fc.array(
    fc.record({
      fault: fc.constantFrom(...Object.keys(ending)),
      /** Before it, while the run goes on. */
      first: fc.nat(100),
      ofAgents: fc.subarray(OF_AGENTS, { minLength: 1, maxLength: 4 }),
      afterEvents: fc.integer({ min: 2, max: 24 }),
      edit: fc.record({ kind: fc.constantFrom(...EDITS), pick: fc.nat(100), restart: fc.boolean() }),
    }),
    {
      minLength: STRIKES,
      maxLength: STRIKES,
    },
  ),
  selections: fc.array(fc.nat(100), { minLength: 1, maxLength: 2 }),
});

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
    } else if (event.type === 'attempt.charged') spent += event.more.input_tokens + event.more.output_tokens;
    else if (event.type === 'attempt.ended') {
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

async function soak(seed: number, hasPool: boolean): Promise<string[]> {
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

  await using pool = hasPool ? await openSoakPool(lab, { critic }) : undefined;
  if (pool) {
    lab.configure({ pools: { farm: pool.pool } });
    cpSync(lab.home, lab.env.FANFOLD_HOME, { recursive: true });
  }
  const goingOn = Object.entries({ ...passing, ...pool?.faults });

  const { concurrency, maxTokens, strikes, selections } = scenario;
  const keys = { agents: { soak: agent, critic }, concurrency, budget: { max_tokens: maxTokens } };
  const writePlan = () => lab.write('plan.json', JSON.stringify({ ...keys, tasks: graph.tasks() }));
  const plan = writePlan();
  const launchesOf = (leafId: string) => lab.launches().filter((line) => line.includes(leafId.slice(0, 12))).length;
  const paidFor = new Map<string, number>();
  const struck: string[] = [];
  const eventsOf = (type: string) =>
    lab.query(`SELECT body FROM events WHERE type = '${type}'`).map((body) => JSON.parse(body));

  for (const [round, { fault, first, ofAgents, afterEvents, edit }] of strikes.entries()) {
    const target = countEvents(lab) + afterEvents;
    const raised = ['resume', 'last', '--max-tokens', String(maxTokens + 4000 * round)];
    const disarm = arm(lab, ofAgents);
    const owner = lab.start([...(round === 0 ? ['run', plan, '--on', pool ? 'farm' : 'local'] : raised), '--json']);
    let hasEnded = false;
    void owner.ended.then(() => (hasEnded = true));
    while (!hasEnded && countEvents(lab) < target) await sleep(20);
    const [name, strike] = goingOn[first % goingOn.length];
    if (!hasEnded && (pool || first < 50) && (await strike(lab, owner))) struck.push(name);
    // The edit races the fault. If it is refused or lost, the next update brings it.
    const isEdited = graph.edit(edit.kind, edit.pick);
    writePlan();
    const edits = () => eventsOf('graph.edited').length;
    const [known, editing] = [
      edits(),
      isEdited ? lab.start(['update', 'last', ...(edit.restart ? ['--restart'] : [])]) : undefined,
    ];
    let isSent = !editing || edit.pick % 3 === 0;
    void editing?.ended.then(() => (isSent = true));
    while (!isSent && edits() === known) await sleep(20);
    if (!hasEnded && (await ending[fault](lab, owner))) struck.push(fault);
    expect((await editing?.ended)?.stderr ?? '').not.toMatch(/\n\s+at /);
    expect((await owner.ended).stderr).not.toMatch(/\n\s+at |database is locked|SQLITE_BUSY/);

    await expect.poll(lab.owners).toEqual([]);
    // With no supervisor left, it is the next owner that ends them.
    if (!fault.includes('supervisor')) await expect.poll(lab.strays).toEqual([]);
    struck.push(...disarm());
    expect(fingerprint(lab.repo)).toEqual(source);
    expect(existsSync(join(lab.env.FANFOLD_HOME, 'escaped'))).toBe(false);
    for (const { leafId } of eventsOf('attempt.answered'))
      if (!paidFor.has(leafId)) paidFor.set(leafId, launchesOf(leafId));
    if (eventsOf('run.ended').some(({ outcome }) => outcome === 'completed')) break;
  }

  await lab.fanfold('update', 'last', '--max-tokens', '1M');
  const report = (await lab.resume('--max-tokens', '1M')).json;
  const tasks = graph.tasks();
  expect(report.status, JSON.stringify(report.warnings ?? report)).toBe('completed');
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

  const [{ fault, afterEvents }] = strikes;
  struck.push(...(await land(lab, graph, selections)));
  const plain = tasks.find((task) => !('best_of' in task)) ?? tasks[0];
  // The follow-up has to be on record before it can be resumed.
  struck.push(...(await followUp(lab, plain.id, fault, 3 + (afterEvents % 6))));
  expect(lab.strays()).toEqual([]);
  return struck;
}

test(`random plans keep the five promises through ${wanted} faults`, {
  timeout: 240_000 + wanted * 10_000,
}, async () => {
  const struck: string[] = [];
  const failures: Error[] = [];
  let next = firstSeed;
  async function lane() {
    while (struck.length < wanted && failures.length === 0) {
      const seed = next++;
      try {
        if (seed % 2 === 0) struck.push(...(await migrate(seed / 2)));
        struck.push(...(await soak(seed, seed % 8 === 0)));
      } catch (cause) {
        failures.push(new Error(`SOAK_SEED=${seed} failed`, { cause }));
      }
    }
  }
  await Promise.all(Array.from({ length: LANES }, lane));
  const counts = Array.from(Map.groupBy(struck, String), ([name, all]) => `${name} ${all.length}`).sort();
  console.log(`Seeds ${firstSeed} to ${next - 1}, ${struck.length} faults: ${counts.join('; ')}.`);
  if (failures.length > 0) throw new AggregateError(failures);
});
