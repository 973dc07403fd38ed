import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { toolEntry } from '../../src/main/harness/claude/tools.ts';
import { LineSplitter, piecesOf } from '../../src/main/harness/common/bounded-text.ts';
import { kindOf } from '../../src/main/harness/common/failure-kinds.ts';
import { retryTime } from '../../src/main/harness/common/retry-time.ts';
import { portableSchema, strictSchema } from '../../src/main/harness/common/schema.ts';
import { startDeadline } from '../../src/main/harness/deadline.ts';

test.each([
  ['exceeded retry limit, last status: 429 Too Many Requests', 'rate_limit'],
  ['You exceeded your current quota, please check your plan', 'rate_limit'],
  ["You've hit your weekly limit · resets 3pm", 'rate_limit'],
  ['Rate limit reached for gpt. Please try again in 1.5s.', 'rate_limit'],
  ['quota exhausted', 'rate_limit'],
  ['Not logged in · Please run /login', 'auth'],
  ['unexpected status 401 Unauthorized', 'auth'],
  ['write failed: Disk quota exceeded', 'agent_error'],
  ['TypeError at rate-limit.ts:429:401', 'agent_error'],
])('"%s" is %s', (words, kind) => {
  expect(kindOf(words)).toBe(kind);
});

const now = Date.parse('2027-01-10T12:00:00Z');
test.each([
  ['try again in 1.5s', '2027-01-10T12:00:01.500Z'],
  ['try again in 250ms', '2027-01-10T12:00:00.250Z'],
  ['resets in 1h30m', '2027-01-10T13:30:00Z'],
  ['try again in 2 days 3 hours and 5 minutes', '2027-01-12T15:05:00Z'],
  ['spent for the next hour', '2027-01-10T13:00:00Z'],
  ['Retry-After: 20', '2027-01-10T12:00:20Z'],
  ['resets at 2027-01-11T00:00:00+01:00', '2027-01-10T23:00:00Z'],
  ['resets 3pm (Europe/Paris)', '2027-01-10T14:00:00Z'],
  ['resets 12:30am (Asia/Tokyo)', '2027-01-10T15:30:00Z'],
  ['resets Jul 2 at 9am (America/New_York)', '2027-07-02T13:00:00Z'],
  ['until 11:00 UTC', '2027-01-11T11:00:00Z'],
  ['usage limit reached|1800000000', '2027-01-15T08:00:00Z'],
  ['rate limit reached for models in a shared pool at 3 requests', undefined],
])('a limit that says "%s" lifts at %s', (words, time) => {
  expect(retryTime(words, now)).toBe(time && Date.parse(time));
});

const closed = (properties: any) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
test.each([
  [closed({ list: { type: 'array', items: closed({ format: { type: ['string', 'null'] } }) } }), true, true],
  [{ ...closed({ a: { type: 'string' } }), required: [] }, false, true],
  [closed({ inner: { type: 'object' } }), false, true],
  [closed({ list: { type: 'array' } }), false, true],
  [closed({ pair: { type: 'array', prefixItems: [{ type: 'string' }] } }), false, false],
  [{ type: 'array', items: { type: 'string' } }, false, false],
])('%j is enforced by Codex: %s, by Claude: %s', (schema: any, codex, claude) => {
  expect([strictSchema(schema) !== undefined, portableSchema(schema) !== undefined]).toEqual([codex, claude]);
});

test("Claude's edit reads as a diff", () => {
  const input = { file_path: '/w2/a', old_string: 'a\nb\nc', new_string: 'a\nB\nB\nc' };
  expect(toolEntry({ id: 't', name: 'Edit', input }, '/w')).toMatchObject({
    title: '/w2/a',
    detail: ' a\n-b\n+B\n+B\n c',
  });
});

test('text cut anywhere splits no character and gives the same lines', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '🙂', '\n', '\r') });
  const property = fc.property(text, fc.integer({ min: 2, max: 9 }), (text, size) => {
    const pieces = [...piecesOf(text, size)];
    expect(pieces.every((piece) => piece.isWellFormed())).toBe(true);
    const splitter = new LineSplitter();
    const lines = [...pieces.flatMap((piece) => splitter.add(piece)), ...splitter.flush()];
    expect(lines.map((line) => line.text)).toEqual(text.split('\n').filter(Boolean));
  });
  await fc.assert(property, { seed: 1 });
});

test('a night of sleep does not use up a deadline', () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  const expired = vi.fn();
  const tickAfter = (ms: number) => {
    clock.mockReturnValue(performance.now() + ms);
    vi.advanceTimersToNextTimer();
  };
  using _ = startDeadline(60_000, () => true, expired);
  tickAfter(8 * 3_600_000);
  for (let second = 0; second < 50; second++) tickAfter(1000);
  expect(expired).not.toHaveBeenCalled();
  for (let second = 0; second < 10; second++) tickAfter(1000);
  expect(expired).toHaveBeenCalledOnce();
  clock.mockRestore();
  vi.useRealTimers();
});
