// Seeded fuzzing of what reads agents', forges' and other machines' text. FUZZ_RUNS=100000 searches for longer.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { cutLog } from '../../src/main/forge/cut-log.ts';
import { mergeManifest } from '../../src/main/git/manifests.ts';
import { waitIn } from '../../src/main/harness/common/retry-time.ts';
import { Masker } from '../../src/main/harness/secrets.ts';
import { readPools } from '../../src/shared/agents/pools.ts';
import { ID_PATTERN } from '../../src/shared/plan/keys.ts';
import { taskIdOf } from '../../src/shared/plan/prompts.ts';
import { defused } from '../../src/shared/pull.ts';
import { proposedIn } from '../../src/shared/run/rules/proposals.ts';
import { questionIn } from '../../src/shared/run/rules/question.ts';
import { readSource } from '../../src/shared/yaml/source.ts';

const options = { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 400) };
const madeOf = (pieces: string, ...more: string[]) =>
  fc
    .array(fc.constantFrom(...pieces.split(' '), ' ', '\n', '\r\n', ...more), { maxLength: 40, size: 'max' })
    .map((parts) => parts.join(''));

const answerLike = madeOf('PROPOSE: BLOCKED: PROPOSE BLOCKED ** ` ``` > - 1. ? : none word é 🙂 \u0301 \0 \ud83d');

test('a proposal and a question are words of the answer, and a proposal at its end is found', async () => {
  const property = fc.property(answerLike, (text) => {
    for (const prompt of proposedIn(text)) expect(text).toContain(prompt);
    for (const word of questionIn(text)?.match(/\p{L}+/gu) ?? []) expect(text.replace(/[*`]/g, '')).toContain(word);
    expect(proposedIn(`${text}\nDone.\nPROPOSE: Add a test`)).toEqual(['Add a test']);
  });
  await fc.assert(property, options);
});

test('any prompt gives an id that a plan accepts, and that is free', async () => {
  const property = fc.property(fc.oneof(answerLike, fc.string({ unit: 'grapheme' })), (prompt) => {
    const first = taskIdOf(prompt, () => false);
    const second = taskIdOf(prompt, (id) => id === first);
    expect([first, second]).toEqual([expect.stringMatching(ID_PATTERN), expect.stringMatching(ID_PATTERN)]);
    expect(second).not.toBe(first);
  });
  await fc.assert(property, options);
});

test('a log of any bytes is cut to a prompt’s size, with no control character', async () => {
  const logLike = madeOf(
    '\u001b[31m \u001b]0; \u0007 \r \0 ##[error] error FAIL ok 2026-01-01T00:00:00.0Z 🙂',
    'x'.repeat(900),
  );
  const property = fc.property(logLike, fc.integer({ min: 1, max: 30 }), (piece, times) => {
    const cut = cutLog(piece.repeat(times));
    expect([cut.length <= 13_000, /[^\P{Cc}\t\n]/u.test(cut)]).toEqual([true, false]);
  });
  await fc.assert(property, options);
});

test('no mention, issue number or skipped CI gets into a pull request', async () => {
  const property = fc.property(madeOf('@ mate # 12 fixes GH- org/repo [skip ci] [ skip ci ( ` \\'), (text) => {
    expect(defused(text)).not.toMatch(/(?<!\w)@\w|#\d|\[skip ci\]/);
  });
  await fc.assert(property, options);
});

test('a wait that a provider names is a number that is not negative', async () => {
  const property = fc.property(
    madeOf('in after retry- Retry-After: 1 0.5 30 an next s ms h minutes , and - :'),
    (text) => {
      expect(waitIn(text) ?? 0).toBeGreaterThanOrEqual(0);
    },
  );
  await fc.assert(property, options);
});

test('a secret is masked wherever the stream is cut', async () => {
  const secret = 'abab-abac';
  const property = fc.property(madeOf(`a ab abab -aba ${secret} c`), fc.array(fc.nat(12)), (text, cuts) => {
    const masker = new Masker(new Map([[secret, 'KEY']]));
    let [rest, passed] = [text, ''];
    for (const cut of cuts) [rest, passed] = [rest.slice(cut), passed + masker.add(rest.slice(0, cut))];
    expect(passed + masker.add(rest) + masker.flush()).toBe(text.replaceAll(secret, '[KEY masked]'));
  });
  await fc.assert(property, options);
});

test('two tasks’ changes to other dependencies merge to both', async () => {
  const dependencies = (...names: string[]) =>
    fc.dictionary(fc.constantFrom(...names), fc.constantFrom('1', '^2', 'file:"x"'), { noNullPrototype: true });
  const [mine, yours] = [dependencies('a', 'c', '@s/e'), dependencies('b', 'd', 'constructor')];
  const property = fc.property(
    mine,
    mine,
    yours,
    yours,
    fc.constantFrom(0, 2, '\t'),
    (was, is, other, changed, indent) => {
      const text = (...parts: object[]) =>
        JSON.stringify({ name: 'p', dependencies: Object.assign({}, ...parts) }, null, indent);
      const merged = mergeManifest('package.json', {
        base: text(was, other),
        ours: text(is, other),
        theirs: text(was, changed),
      });
      expect(JSON.parse(merged!)).toEqual(JSON.parse(text(is, changed)));
    },
  );
  await fc.assert(property, options);
});

test('no pool that is read is in the clear beyond this machine, unless it says so', async () => {
  const odd = [null, '', 0, true, false, [], {}, 'KEY'];
  const address = madeOf('localhost 127 .0 .1 0.0.0.0 . : 7233 [::1] [ ] example.com @ /').map((text) =>
    text.replace(/\s/g, '').slice(0, 18),
  );
  const keys = {
    address: fc.oneof(address, fc.constantFrom('localhost', '127.0.0.1.x', 'x:1')),
    exchange: fc.constantFrom('x', ...odd),
  };
  const pool = fc.record(
    { ...keys, tls: fc.constantFrom(...odd), api_key_env: fc.constantFrom(...odd), insecure: fc.constantFrom(...odd) },
    { requiredKeys: ['address', 'exchange'] },
  );
  const property = fc.property(pool, (written) => {
    const [read] = readPools(readSource(JSON.stringify({ farm: written })).root, () => {});
    if (read && !read.tls && written.insecure !== true)
      expect(read.address).toMatch(/^(localhost|127(\.\d+){3}|\[::1\]):\d+$/);
  });
  await fc.assert(property, options);
});
