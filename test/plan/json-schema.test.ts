import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { planJsonSchema } from '../../src/shared/plan/json-schema.ts';

const root = new URL('../../', import.meta.url);
const accepts = new Ajv({ strict: false }).compile(planJsonSchema());

// After a change to the keys: npm test -- engine json-schema --update
test('the published schema is current', async () => {
  await expect(`${JSON.stringify(planJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
    '../../resources/plan.schema.json',
  );
});

test('it accepts every plan in the manual', () => {
  const pages = ['README.md', ...readdirSync(new URL('docs', root)).map((name) => `docs/${name}`)];
  const plans = pages
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) => [...readFileSync(new URL(page, root), 'utf8').matchAll(/```yaml\n([^`]*)```/g)])
    .map(([, text]) => parse(text!))
    .filter((value) => value?.tasks);
  expect(plans.length).toBeGreaterThan(0);
  for (const plan of plans) expect(accepts(plan), JSON.stringify(accepts.errors)).toBe(true);
});

test.each([
  ['tasks: [{ id: 7, run: [sleep, 1], depends_on: a, timeout_s: 1k }]\nlayout: { 7: [0, 1] }', true],
  ['tasks: [{ id: a, prompt: p }]\nagents: { x: { harness: codex, env: { A: 1 } } }', true],
  ['tasks: [{ id: a, prompt: p, depend_on: [b] }]', false],
  ['tasks: [{ id: a, prompt: p, isolation: clone }]', false],
  ['tasks: [{ id: a, prompt: p, run: r }]', false],
  ['tasks: [{ prompt: p }]', false],
  ['tasks: [{ id: a, prompt: p }]\nbudget: { max_token: 1 }', false],
  ['tasks: [{ id: a, prompt: p }]\nagents: { x: { modle: m } }', false],
  ['task: []', false],
])('%j is accepted: %s', (text, valid) => {
  expect(accepts(parse(text))).toBe(valid);
});
