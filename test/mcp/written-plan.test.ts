import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { repairPlan } from '../../src/main/project/chat/written-plan.ts';

const repair = (given: string | object, maxTasks = 12) => {
  const { text, repairs } = repairPlan(given, { maxTasks });
  return { plan: parse(text), text, repairs };
};
const a = { id: 'a', prompt: 'x' };

test.each([
  ['an object', { tasks: [a] }, 0],
  ['JSON text', JSON.stringify({ tasks: [a] }), 0],
  ['a bare list', JSON.stringify([a]), 0],
  ['the list under agents', { agents: [{ id: 'a', task: 'x', depends_on: [] }] }, 0],
  ['nulls for what is absent', { tasks: [{ ...a, run: null, depends_on: null }] }, 0],
  ['JSON in prose', `Sure. ${JSON.stringify({ tasks: [a] })} Anything else?`, 1],
  ['YAML in a fence', 'Sure:\n```yaml\ntasks:\n  - id: a\n    prompt: x\n```\nDone.', 1],
  ['an unknown key', { tasks: [{ ...a, colour: 'red' }] }, 1],
])('a plan is recovered from %s', (_, given, count) => {
  const { plan, repairs } = repair(given);
  expect([plan, repairs.length]).toEqual([{ tasks: [a] }, count]);
});

test('it is sanitised in order, and every repair is listed', () => {
  const tasks = [
    { prompt: 'no id' },
    { ...a, depends_on: ['a', 'c', 'z'] },
    { ...a, prompt: 'later' },
    { ...a, id: 'b' },
    { ...a, id: 'c' },
  ];
  const { plan, repairs } = repair({ tasks }, 2);
  expect(plan.tasks).toEqual([a, { ...a, id: 'b' }]);
  expect(repairs.join(' ')).toMatch(
    /no string id.*duplicate id.*limit of 2 tasks.*on itself.*cut task "c".*unknown task "z"/,
  );
});

test('YAML that needs no repair is kept as it was written, with a fence in a prompt too', () => {
  const text = '# Mine\ntasks:\n  - id: a\n    prompt: |\n      ```yaml\n      tasks: []\n      ```\n';
  expect(repair(text)).toMatchObject({ text, repairs: [] });
});
