import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { contextFor } from '../../src/main/compaction/brief.ts';
import { scanSession } from '../../src/main/compaction/scan.ts';
import { linesOf } from '../../src/main/compaction/session/json-lines.ts';
import { readSession } from '../../src/main/compaction/session/read-session.ts';
import { TOOL_CLASSES } from '../../src/main/compaction/tools.ts';
import { HOSTS } from '../../src/shared/compaction.ts';
import { jsonLines, recordsOf } from './transcripts.ts';

const NO_STATE = { confidence: 'none' as const, reasons: [], unread: [], runs: [], cells: [] };
const decompose = { tool: 'fanfold_decompose', args: { goal: 'Add auth flow é🐝' }, output: 'ok' };

/** Through one buffer, as a file is read. */
function* inChunks(bytes: Buffer, size: number): Generator<Buffer> {
  const buffer = Buffer.alloc(size);
  for (let start = 0; start < bytes.length; start += size) yield buffer.subarray(0, bytes.copy(buffer, 0, start));
}

async function scan(text: string | Buffer, chunkSize = 65_536) {
  const reading: any = { malformed: 0 };
  const findings = await scanSession(readSession(linesOf(inChunks(Buffer.from(text), chunkSize)), reading));
  expect(reading.error).toBeUndefined();
  return { ...findings, ...reading, brief: contextFor('high', findings.facts, NO_STATE) };
}

const KEYS =
  'goal task plan agent agents run_id status tasks budget error problems epic epic_id subtasks id bead_id file';
const { fields } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.jsonValue({ maxDepth: 1, stringUnit: 'binary' }),
    fc.array(tie('fields'), { maxLength: 2 }),
    tie('fields'),
  ),
  fields: fc.dictionary(fc.constantFrom('__proto__', 'toString', ...KEYS.split(' ')), tie('value'), { maxKeys: 5 }),
})) as { fields: fc.Arbitrary<object> };
const call = fc.record({
  tool: fc.constantFrom(...Object.keys(TOOL_CLASSES)),
  args: fields,
  output: fields,
  failed: fc.boolean(),
});

test('no damage to other lines, and no chunk boundary, hides a sound call or breaks the brief', async () => {
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });
  const swap = fc.tuple(fc.nat(60), fc.jsonValue({ maxDepth: 1 }));
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...HOSTS),
      fc.array(call, { maxLength: 4 }),
      swap,
      damage,
      fc.integer({ min: 7, max: 900 }),
      async (host, calls, [nth, other], flips, chunkSize) => {
        let seen = 0;
        const swapped = recordsOf(host, calls).map((record) =>
          JSON.stringify(record, (_, value) => (seen++ === nth ? other : value)),
        );
        const bytes = Buffer.from(`${swapped.join('\n')} `);
        for (const [at, byte] of flips) bytes[at % bytes.length] = byte;
        const sound = Buffer.from(`\n${jsonLines(recordsOf(host, [decompose]))}`);
        const { brief, scan: result } = await scan(Buffer.concat([bytes, sound]), chunkSize);
        expect(result.toolCalls.at(-1)).toEqual({ toolName: 'fanfold_decompose', args: decompose.args, output: 'ok' });
        expect(brief).toContain(`\nGoal: ${decompose.args.goal}\n`);
        expect(brief.length).toBeLessThanOrEqual(4000);
        expect(brief).not.toMatch(/[^\P{Cc}\n]|\p{Cs}|undefined|\[object/u);
      },
    ),
    { seed: 8, numRuns: 200 },
  );
});

test('a giant line keeps its call, wherever an escape falls at the cut', async () => {
  for (let shift = 0; shift < 14; shift++) {
    const host = HOSTS[shift % 3];
    const giant = 'x'.repeat(shift) + '\u0001"\\é\n'.repeat(25_000);
    const start = { tool: 'fanfold_start_run', args: { plan: giant, goal: 'Big' }, output: { run_id: 'r1', giant } };
    const { brief, malformed } = await scan(jsonLines(recordsOf(host, [start])), 50_001);
    expect(malformed).toBe(0);
    expect(brief).toMatch(/Goal: Big\nNext step: Check run r1 /);
  }
});

test('a line too large or too deep to keep costs only itself', async () => {
  const deep = jsonLines(recordsOf('codex', [{ tool: 'hive_query', args: { a: 'DEEP' }, output: { a: 'DEEP' } }]));
  const lines = [
    `[${'1,'.repeat(1_200_000)}1]\n`,
    deep.replaceAll(':"DEEP"', `:${'['.repeat(50_000)}${']'.repeat(50_000)}`),
  ];
  const { scan: result, malformed } = await scan(lines.join('') + jsonLines(recordsOf('codex', [decompose])));
  expect(malformed).toBe(1);
  expect(result.toolCalls.map(({ toolName }: any) => toolName)).toEqual(['hive_query', 'fanfold_decompose']);
  expect(JSON.stringify(result).length).toBeLessThan(10_000);
});
