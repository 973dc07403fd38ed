// Random plans, limits and faults with the pinned CLIs, against the scripted model's own log.

import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { rounds } from '../support/depth.ts';
import { openLab, scripted } from '../support/lab.ts';

const CALL = { input: 10_000, output: 500 };
const CALL_TOKENS = CALL.input + CALL.output;
/** At this price a dollar is 100,000 tokens, so that either limit can be checked in tokens. */
const price = { input: 10, output: 10 };
/**
 * A model takes longer to reply than Fanfold to stop it, and the bound rests on that. The replies are also kept apart,
 * since one that is sent at the very moment of a stop is served and never read, and no CLI reports it.
 */
const APART_MS = 800;

const fault = fc.constantFrom(
  { status: 529 },
  { status: 500 },
  { status: 429, headers: { 'retry-after': '1' }, error: { message: 'Try again in 1s.' } },
  { cut: true },
);
const task = fc.record({
  agent: fc.constantFrom('claude', 'codex'),
  calls: fc.integer({ min: 1, max: 3 }),
  fault: fc.option(fc.record({ step: fault, before: fc.nat(2) }), { freq: 3 }),
  isAfterFirst: fc.boolean(),
});
const scenario = fc.record({
  tasks: fc.array(task, { minLength: 2, maxLength: 3 }),
  concurrency: fc.integer({ min: 1, max: 3 }),
  unit: fc.constantFrom('max_tokens', 'max_usd'),
  limit: fc.integer({ min: 12_000, max: 50_000 }),
});

function stepsOf(id: string, { agent, calls, fault }: any) {
  const reply = (number: number) => ({ name: `${id}.${number}`, usage: CALL, apart: APART_MS });
  const steps: object[] = Array.from({ length: calls }, (_, number) => ({ ...reply(number), run: 'true' }));
  // Claude Code reports the input of a reply that broke off, as it is billed, so that fault is Codex's here.
  const step = fault?.step.cut ? (agent === 'codex' ? { say: '', cut: true } : { status: 503 }) : fault?.step;
  if (step) steps.splice(Math.min(fault.before, calls), 0, { ...step, times: agent === 'claude' ? 2 : 1 });
  // A reply that broke off stays in the session, and takes the place of a step.
  return [...steps, { ...reply(calls), say: 'Done.' }, { ...reply(calls + 1), say: 'Done.' }];
}

const runs = Number(process.env.LEDGER_RUNS ?? rounds(2, 5));

test('every completed reply is counted and asked for once, and a limit holds', {
  timeout: runs * 120_000,
}, async () => {
  const property = fc.asyncProperty(scenario, async ({ tasks, concurrency, unit, limit }) => {
    await using lab = await openLab({ real: true });
    const settings = { price, reserve_tokens: 2000 };
    const { json: first } = await lab.run({
      concurrency,
      budget: { [unit]: unit === 'max_usd' ? limit / 100_000 : limit },
      agents: { claude: settings, codex: settings },
      tasks: tasks.map((each, index) =>
        scripted(`t${index}`, each.agent, stepsOf(`t${index}`, each), {
          depends_on: each.isAfterFirst && index > 0 ? ['t0'] : [],
        }),
      ),
    });
    const served = () => lab.served().length * CALL_TOKENS;
    function expectCounted({ spend }: any) {
      // A request that was stopped before its first byte is charged for its prompt, and marked.
      const guesses = lab
        .events()
        .filter((event) => event.type === 'attempt.ended' && event.spend.estimated && event.spend.output_tokens === 0);
      const guessed = guesses.reduce((sum, event) => sum + event.spend.input_tokens, 0);
      expect(guessed).toBeLessThanOrEqual(200 * guesses.length);
      expect(spend.input_tokens + spend.output_tokens - guessed).toBe(served());
      expect(spend.usd).toBeCloseTo((served() + guessed) / 100_000, 6);
    }
    expectCounted(first);
    expect(served()).toBeLessThanOrEqual(limit + Math.min(concurrency, tasks.length) * CALL_TOKENS);

    const { json: last } = await lab.resume('--max-tokens', '10M', '--max-usd', '100');
    expect(last.status).toBe('completed');
    expectCounted(last);
    const names = lab.served().map(({ step }) => step.name);
    expect(names).toEqual([...new Set(names)]);
  });
  await fc.assert(property, { seed: Number(process.env.LEDGER_SEED ?? 1), numRuns: runs, endOnFailure: true });
});
