// Seeded fuzzing of the parsers that are Fanfold's own. FUZZ_RUNS=100000 searches for longer.
import { readdirSync, readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { pricerFor } from '../../src/main/harness/prices.ts';
import { adapterFor } from '../../src/main/harness/registry.ts';
import { jsonCandidates } from '../../src/shared/plan/recover-json.ts';
import { expandText } from '../../src/shared/plan/template.ts';
import { FanfoldError } from '../../src/shared/problem.ts';
import { agentCall } from '../harness/calls.ts';

const options = { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 400) };
const madeOf = (...pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 30, size: 'max' }).map((parts) => parts.join(''));

const templateLike = madeOf(
  ...'{{ }} {{args. {{a. {{item { } . [0] [ ] x list value text patch __proto__ constructor length $& é 🙂'.split(' '),
  ' ',
  '\n',
  '{{args.x}}',
);

test('a template expands or is refused by name, and what it brings in is never expanded again', async () => {
  const scopeOf = (x: string) => ({
    args: { x, list: [x] },
    tasks: new Map([['a', { text: x, value: { x, list: [x] }, patch: x }]]),
    item: x,
  });
  const property = fc.property(templateLike, templateLike, (text, value) => {
    const expand = (x: string) => {
      try {
        return expandText(text, scopeOf(x));
      } catch (error) {
        expect(error).toBeInstanceOf(FanfoldError);
        return 'refused';
      }
    };
    // Within JSON a line break is escaped, which is no expansion.
    const oneLine = value.replaceAll('\n', '');
    expect(expand(oneLine)).toBe(expand('§').split('§').join(oneLine));
  });
  await fc.assert(property, options);
});

const jsonLike = madeOf(
  ...'{ } [ ] " \\ : , ``` ~~~ 1 -0.5e3 true null "a" "}" \\u12 word'.split(' '),
  ' ',
  '\n',
  '\r\n',
);

test('JSON is found whenever a text is JSON, and nothing else ever throws', async () => {
  const property = fc.property(fc.oneof(jsonLike, fc.json()), (text) => {
    const found = [...jsonCandidates(text)];
    let whole: unknown;
    try {
      whole = JSON.parse(text);
    } catch {
      return;
    }
    expect(found[0]).toEqual(whole);
  });
  await fc.assert(property, options);
});

test('an answer in a last fence is recovered, whatever prose stands around it', async () => {
  const prose = jsonLike.map((text) => `Prose: ${text.replace(/```|~~~/g, '')}`);
  const property = fc.property(prose, fc.json(), prose, (before, json, after) => {
    expect([...jsonCandidates(`${before}\n\`\`\`json\n${json}\n\`\`\`\n${after}`)][0]).toEqual(JSON.parse(json));
  });
  await fc.assert(property, options);
});

const streams = new URL('../fixtures/streams/', import.meta.url);
const oddValues = [null, -1, 1e300, 0.5, '', 'text', '12', true, [], [null], {}, [[]], { type: 'text' }];

/** The line with its n-th value, counted through all its levels, replaced. */
function withOddValue(line: string, n: number, odd: unknown): string {
  let count = 0;
  JSON.parse(line, () => void count++);
  let left = n % count;
  return JSON.stringify(JSON.parse(line, (_key, value) => (left-- === 0 ? odd : value)));
}

test.each(['claude', 'codex', 'acp'] as const)(
  'garbled events of %s never throw or spoil the count',
  async (harness) => {
    const lines = readdirSync(streams)
      .filter((name) => name.startsWith(harness))
      .flatMap((name) => readFileSync(new URL(name, streams), 'utf8').trim().split('\n'));
    const recorded = fc.constantFrom(...lines);
    const line = fc.oneof(
      { weight: 2, arbitrary: recorded },
      { weight: 1, arbitrary: fc.tuple(recorded, fc.nat()).map(([text, at]) => text.slice(0, at % text.length)) },
      {
        weight: 6,
        arbitrary: fc.tuple(recorded, fc.nat(), fc.constantFrom(...oddValues)).map((each) => withOddValue(...each)),
      },
    );
    const price = await pricerFor({ harness });
    const property = fc.property(fc.array(line, { minLength: 8, maxLength: 20 }), (stream) => {
      const parser = adapterFor(agentCall({ harness }, 'Go.')).createParser({
        root: '/clone',
        env: {},
        idPrefix: '1',
        price,
        stateFolder: '/absent',
      });
      // An ACP agent's updates count only after the handshake and the prompt.
      for (const each of [...(harness === 'acp' ? lines.slice(0, 5) : []), ...stream]) parser.parse(each);
      parser.classifyExit({ code: 1, tail: '', stderrTail: '' });
      const { text, sessionId = '', spend } = parser.progress();
      expect([typeof text, typeof sessionId]).toEqual(['string', 'string']);
      const figures = spend ? [spend.input_tokens, spend.cached_input_tokens, spend.output_tokens, spend.usd] : [];
      expect(figures.filter((figure) => !(Number.isFinite(figure) && figure >= 0))).toEqual([]);
    });
    await fc.assert(property, options);
  },
);
