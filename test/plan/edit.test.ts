import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import {
  addTasks,
  connect,
  disconnect,
  freeId,
  newPlan,
  placeTasks,
  removeTasks,
  renameTask,
  setPlanKeys,
  setSectionKeys,
  setTaskKeys,
} from '../../src/shared/plan/edit/edits.ts';
import { inspectPlan } from '../../src/shared/plan/validate.ts';
import { readSource } from '../../src/shared/yaml/source.ts';

const commented = `# top
name: 'Rate limits'   # title
budget: { max_tokens: 20M }

tasks:
  # first
  - id: design
    prompt: Design it.  # short

  - id: api
    depends_on: design
    prompt: | # long
      Build {{design.text}}
      well.

  # last
  - { id: check, depends_on: [api, design], run: [echo, "{{ design.text }}"] }
layout:
  design: [0, 0] # origin
# end
`;
const source = readSource(commented);
const addTask = (plan, task) => addTasks(plan, [task]);

test('a changed prompt changes only its lines', () => {
  expect(setTaskKeys(source, 'design', { prompt: 'One\ntwo' }).text).toBe(
    commented.replace('Design it.  # short', '|-  # short\n      One\n      two'),
  );
  expect(setTaskKeys(source, 'api', { prompt: 'a: b' }).text).toBe(
    commented.replace(/\| # long\n.*\n.*/, '|- # long\n      a: b'),
  );
});

test('a rename reaches edges, templates and the layout, and nothing else', () => {
  expect(renameTask(source, 'design', 'plan').text).toBe(commented.replaceAll('design', 'plan'));
  expect(() => renameTask(source, 'design', 'api')).toThrow('Another task');
  expect(() => renameTask(source, 'design', 'a b')).toThrow('only letters');
});

test('a removed task takes its edges with it', () => {
  expect(removeTasks(source, new Set(['api'])).text).toBe(
    commented.replace(/\n\n {2}- id: api[\s\S]*well\./, '').replace('api, ', ''),
  );
});

test('an edge that would close a cycle is refused with the cycle', () => {
  expect(() => connect(source, 'api', 'design')).toThrow('api → design → api');
});

test('a plan built from nothing reads like one written by hand', () => {
  let plan = addTask(newPlan({ tasks: [], name: 'New' }), { prompt: '', id: 'a' });
  plan = connect(addTask(plan, { id: '123', run: 'npm test' }), 'a', '123');
  plan = setSectionKeys(placeTasks(plan, new Map([['a', [0.4, 20]]])), 'budget', { max_tokens: '2M' });
  expect(setTaskKeys(plan, 'a', { prompt: 'Do it.' }).text).toBe(`name: New
budget:
  max_tokens: 2M
tasks:
  - id: a
    prompt: Do it.
  - id: "123"
    depends_on: [a]
    run: npm test
layout:
  a: [0, 20]
`);
});

test('editing an anchored value reaches the tasks that share it, and editing a merged one does not', () => {
  const shared = readSource('tasks:\n  - &base\n    id: a\n    role: R\n    prompt: same\n  - <<: *base\n    id: b\n');
  const values = (edited) => inspectPlan(edited, {}).draft!.tasks.map((task) => task.values);
  expect(values(setTaskKeys(shared, 'a', { prompt: 'new' }))).toEqual([
    { role: 'R', prompt: 'new' },
    { role: 'R', prompt: 'new' },
  ]);
  expect(values(setTaskKeys(shared, 'b', { role: undefined }))).toEqual([
    { role: 'R', prompt: 'same' },
    { prompt: 'same' },
  ]);
  expect(() => removeTasks(shared, new Set(['a']))).toThrow('anchor');
});

test('a file that cannot be read is not edited', () => {
  for (const text of ['tasks: [', '- a', 'tasks: { a: 1 }'])
    expect(() => addTask(readSource(text), { id: 'x' })).toThrow('cannot be read');
});

const anyText = fc.oneof(
  fc.string({ unit: fc.constantFrom(...'ab \n\t#:-"\'[]{},|&*é🙂\r\\'), maxLength: 12 }),
  fc.constantFrom('true', 'null', '007', '1e3', '---', '<<', 'two\nlines\n', '~'),
);
const steps = fc.array(
  fc.tuple(fc.nat(8), fc.nat(), fc.nat(), anyText, fc.constantFrom('x', '__proto__', '123', 'null', 'é', '-')),
  { maxLength: 14 },
);

test.each([
  ['YAML', commented],
  ['CRLF', commented.replaceAll('\n', '\r\n')],
  [
    'unindented YAML',
    '# top\ntasks:\n- prompt:\n    some\n    words\n  id: a\n-   id: b\n    role: # none\n    depends_on:\n    - a\n    prompt: >\n      folded\n# end',
  ],
  ['JSON', JSON.stringify(parse(commented), null, 2)],
])('random edits to %s give the intended plan and keep its comments and form', async (form, start) => {
  const view = (plan) =>
    inspectPlan(plan, {}).draft!.tasks.map(({ id, depends_on, values }) => ({
      id,
      depends_on,
      prompt: values.prompt,
      role: values.role,
    }));
  await fc.assert(
    fc.property(steps, (edits) => {
      let plan = readSource(start);
      for (const [kind, i, j, text, stem] of edits) {
        let model = view(plan);
        const [a, b] = [model[i % model.length], model[j % model.length]];
        const id = freeId(new Set(model.map((task) => task.id)), stem);
        if (kind === 0 || !a) {
          plan = addTask(plan, { id, prompt: text });
          model.push({ id, depends_on: [], prompt: text });
        } else if (kind === 1) {
          plan = removeTasks(plan, new Set([a.id, b.id]));
          model = model.filter((task) => task !== a && task !== b);
          for (const task of model)
            task.depends_on = task.depends_on.filter((other) => other !== a.id && other !== b.id);
        } else if (kind === 2 && model.indexOf(a) < model.indexOf(b)) {
          plan = connect(plan, a.id, b.id);
          b.depends_on = [...new Set([...b.depends_on, a.id])];
        } else if (kind === 3) {
          plan = disconnect(plan, a.id, b.id);
          b.depends_on = b.depends_on.filter((other) => other !== a.id);
        } else if (kind === 4) {
          plan = renameTask(plan, a.id, id);
          for (const task of model) {
            task.depends_on = task.depends_on.map((other) => (other === a.id ? id : other));
            task.prompt = task.prompt?.replace(`{{${a.id}.`, `{{${id}.`);
          }
          a.id = id;
        } else if (kind === 5 || kind === 6) {
          const change = { [kind === 5 ? 'prompt' : 'role']: j % 4 ? text : undefined };
          plan = setTaskKeys(plan, a.id, change);
          Object.assign(a, change);
        } else if (kind === 7) plan = placeTasks(plan, new Map([[a.id, [i % 500, -(j % 500)]]]));
        else plan = setPlanKeys(plan, { name: j % 3 ? text : undefined });
        expect(view(readSource(plan.text))).toEqual(model);
      }
      if (form === 'JSON') expect(JSON.parse(plan.text)).toEqual(plan.root!.value);
      else expect(plan.text).toMatch(/^# top[\s\S]*# end/);
      expect(plan.text).not.toMatch(form === 'CRLF' ? /(?<!\r)\n/ : /\r/);
    }),
    { seed: 11, numRuns: 100 },
  );
});
