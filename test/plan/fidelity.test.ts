// An edit keeps the file as its author wrote it. What a text means is judged by the `yaml` library's own reading.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import {
  addTasks,
  connect,
  disconnect,
  reachedTasks,
  removeTasks,
  renameTask,
  setPlanKeys,
  setTaskKeys,
} from '../../src/shared/plan/edit/edits.ts';
import { renameAgentInPlan } from '../../src/shared/plan/edit/rename-agent.ts';
import { validatePlan } from '../../src/shared/plan/validate.ts';
import { readSource } from '../../src/shared/yaml/source.ts';

const SHARED = `x-defaults: &d
  agent: 'big'
  continue: scout
agents:
  "big": { harness: claude }
tasks:
  # Looks around.
  - id: 'scout'
    prompt: "Look."
    # verify: make

  # The model for the others.
  - &worker
    id: api
    depends_on: &after [scout]
    prompt: Build it.
  - <<: *worker
    id: web
    prompt: >-
      Read {{scout.text}} and
      build the pages,
      then stop.
  - id: docs
    <<: *d
    depends_on: *after
    prompt: 'Tell of {{ scout.text }}'
`;
const shared = readSource(SHARED);

test('a rename changes only the name, through anchors, merge keys and x- keys', () => {
  expect(renameTask(shared, 'scout', 'look').text).toBe(SHARED.replaceAll('scout', 'look'));
  expect(renameAgentInPlan(shared, 'big', 'huge').text).toBe(SHARED.replaceAll('big', 'huge'));
  const inline = 'tasks:\n  - id: a\n  - id: b\n    <<: &m { depends_on: [a] }\n  - { id: c, <<: *m }\n';
  expect(renameTask(readSource(inline), 'a', 'z').text).toBe(inline.replace(': a', ': z').replace('[a]', '[z]'));
});

test('an edit of an anchored task leaves the others’ text alone, and names those that it reaches', () => {
  const verified = setTaskKeys(shared, 'api', { verify: 'make' });
  expect(verified.text).toBe(SHARED.replace('Build it.\n', '$&    verify: make\n'));
  expect(reachedTasks(shared, verified)).toEqual(['web']);
  const freed = disconnect(shared, 'scout', 'api');
  expect([freed.text, reachedTasks(shared, freed)]).toEqual([SHARED.replace('[scout]', '[]'), ['web', 'docs']]);
  expect(reachedTasks(shared, setTaskKeys(shared, 'web', { verify: 'make' }))).toEqual([]);
  expect(() => connect(shared, 'docs', 'api')).toThrow('shares its dependencies with web, docs');
  expect(() => removeTasks(shared, new Set(['api']))).toThrow(/anchor &(worker|after)/);
});

test('a deleted task takes its own comments, and no others', () => {
  expect(removeTasks(shared, new Set(['scout'])).text).toBe(
    SHARED.replace(/# Looks[\s\S]*?(?=# The model)/, '')
      .replace('[scout]', '[]')
      .replace('  continue: scout\n', ''),
  );
  const last = 'tasks:\n  # - id: old\n  # About a.\n  - id: a\n  - id: b\n';
  expect(removeTasks(readSource(last), new Set(['a'])).text).toBe('tasks:\n  # - id: old\n  - id: b\n');
  expect(removeTasks(readSource('tasks:\n  # About a.\n  - id: a\n'), new Set(['a'])).text).toBe('tasks: []\n');
});

test('typing, key by key, keeps a folded text folded and a plain one plain', () => {
  const typeInto = (id: string, before: string, typed: string, after: string) =>
    [...typed].reduce(
      (plan, _key, at) => setTaskKeys(plan, id, { prompt: before + typed.slice(0, at + 1) + after }),
      shared,
    ).text;
  const [start, rest] = ['Read {{scout.text}} and', ' build the pages, then stop.'];
  expect(typeInto('web', start, ' at once', rest)).toBe(SHARED.replace('}} and', '}} and at once'));
  expect(typeInto('web', start + rest, '\n\nGo.', '')).toBe(SHARED.replace('stop.', 'stop.\n\n\n      Go.'));
  expect(typeInto('api', 'Build it.', ' Test it.', '')).toBe(SHARED.replace('Build it.', 'Build it. Test it.'));
});

test('an item that is put into a list leaves the others as they are', () => {
  const text = "copy:\n  - 'a' # first\n  - b # second\n";
  expect(setPlanKeys(readSource(text), { copy: ['x', 'a', 'y', 'b'] }).text).toBe(
    "copy:\n  - x\n  - 'a' # first\n  - y\n  - b # second\n",
  );
});

test('x- keys are ignored, and a result of a task that does not exist is a problem', () => {
  expect(validatePlan(SHARED.replace('  continue: scout\n', '')).problems).toEqual([]);
  const problemsOf = (keys: object) =>
    validatePlan(
      JSON.stringify({
        tasks: [
          { id: 'scout', run: 'ls', 'x-note': 1 },
          { id: 'b', ...keys },
        ],
      }),
    ).problems;
  for (const keys of [{ prompt: '{{scuot.text}}' }, { run: 'echo {{scuot.value.a}}' }, { approval: '{{scuot.patch}}' }])
    expect(problemsOf(keys)).toMatchObject([{ severity: 'error', task: 'b', fix: expect.stringContaining('"scout"') }]);
  expect(problemsOf({ prompt: 'Show {{ todo.text }}' })).toMatchObject([{ severity: 'warning' }]);
  expect(problemsOf({ prompt: 'Show {{title}} and {{user.name}}' })).toEqual([]);
});

/** Each holds WORD once, and `@` where a template may go. */
const SCALARS = [
  ['Do WORD @ now'],
  ['Do WORD', '  so @ and', '  more'],
  ["'It''s WORD @' # why"],
  ["'It''s", "  WORD @'"],
  ['"Say \\"so\\"\\tWORD @"'],
  ['"Say', '  WORD @\\n"'],
  ...['|', '|-', '|+', '>', '>-', '>+', '|2', '>- # folded'].map((header) => [
    header,
    '  One WORD',
    '  # two @',
    '',
    '  three',
    '    deeper',
    ...(header.includes('+') ? [''] : []),
  ]),
];
const DEPENDENCIES = [[], ['depends_on: t0'], ['depends_on: ["t0"] # after'], ['depends_on:', "  - 't0' # first"]];

const taskShapes = fc.record({
  scalar: fc.constantFrom(...SCALARS),
  dependencies: fc.constantFrom(...DEPENDENCIES, ['depends_on: *after']),
  merge: fc.constantFrom([], ['<<: *worker'], ['<<: *defaults'], ['<<: [*defaults, *worker]']),
  role: fc.constantFrom([], ['role: *title'], ["role: 'Own'"]),
  isFlow: fc.nat(5).map((number) => number === 0),
  hasComment: fc.boolean(),
  isSpaced: fc.boolean(),
});

/** The lines of each task. `t0` comes first, `t1` has the anchors, and the others may use them. */
function blocksOf(shapes: any[]): string[][] {
  return shapes.map(({ scalar, dependencies, merge, role, isFlow, hasComment, isSpaced }, index) => {
    const [first, ...rest] = scalar.map((line: string) => line.replace('@', index > 0 ? '{{t0.text}}' : 'it'));
    const shares = index === 1 ? ['role: &title Builder', 'depends_on: &after [t0]'] : [];
    const borrows = index > 1 ? [...merge, ...role, ...dependencies] : [];
    const keys = [...(index === 1 ? ['&worker'] : []), `id: t${index}`, ...shares, ...borrows, `prompt: ${first}`];
    const flow = [`{ id: t${index}, ${[...merge, 'depends_on: [t0]'].join(', ')}, prompt: 'Do WORD' } # short`];
    const lines = isFlow && index > 1 ? flow : [...keys, ...rest];
    return [
      ...(hasComment ? [`  # About number ${index}.`] : []),
      ...lines.map((line, at) => line && (at === 0 ? '  - ' : '    ') + line),
      ...(isSpaced ? [''] : []),
    ];
  });
}

const HEAD = ['# The top.', 'x-defaults: &defaults', '  timeout_s: 60 # a minute', '  depends_on: [t0]', 'tasks:'];
const FOOT = ['# The end.', 'concurrency: 2', ''];
const meaningOf = (text: string): any[] =>
  parse(text, { merge: true }).tasks.map(({ depends_on, ...keys }: any) => ({
    ...Object.fromEntries(Object.entries(keys).filter(([, value]) => value !== null)),
    depends_on: [depends_on ?? []].flat(),
  }));
const filled = (lines: string[]) => lines.filter((line) => line !== '');

const anyText = fc.string({ unit: fc.constantFrom(...'ab  \n\n\t#:-"\'[{,|&*é\\'), maxLength: 10 });
const EDITS = ['word', 'text', 'set', 'unset', 'rename', 'add', 'delete', 'connect', 'disconnect'] as const;

test('an edit means what was asked, and changes only the lines that it concerns', async () => {
  const shapes = fc.array(taskShapes, { minLength: 4, maxLength: 5 });
  const cases = fc.tuple(shapes, fc.constantFrom('\n', '\r\n'), fc.constantFrom(...EDITS), fc.nat(3), anyText);
  const check = ([tasks, eol, kind, at, typed]: [any[], string, (typeof EDITS)[number], number, string]) => {
    // What no task takes from an `x-` key is ignored, so one always does.
    const blocks = [...blocksOf(tasks), ['  - <<: *defaults', '    id: last', '    run: make']];
    const textOf = (all: string[][]) => [...HEAD, ...all.flat(), ...FOOT].join(eol);
    const text = textOf(blocks);
    const [source, before, id] = [readSource(text), meaningOf(text), `t${at}`];
    const [own, task] = [blocks[at]!, before[at]];

    /** Checks an edit of one task's key. Another task may follow only if the edit says so. */
    const expectKey = (edited: typeof source, key: string, value: unknown) => {
      const after = meaningOf(edited.text);
      expect(after[at]).toEqual({ ...task, [key]: value });
      const reached = reachedTasks(source, edited);
      for (const [index, other] of before.entries()) {
        if (index === at) continue;
        if (reached.includes(other.id)) expect([at, after[index]]).toEqual([1, { ...other, [key]: value }]);
        else expect(after[index]).toEqual(other);
      }
      const lines = filled(edited.text.split(eol));
      const [above, below] = [
        filled([...HEAD, ...blocks.slice(0, at).flat()]),
        filled([...blocks.slice(at + 1).flat(), ...FOOT]),
      ];
      expect([lines.slice(0, above.length), lines.slice(-below.length)]).toEqual([above, below]);
      const start = own.findIndex((line) => line.includes(`${key}:`));
      const isOfKey = (index: number) =>
        start >= 0 && index >= start && own.slice(start + 1, index + 1).every((line) => /^( {6}|$)/.test(line));
      const untouched = own.filter((line, index) => !isOfKey(index) && !line.includes('- {'));
      expect(lines.slice(above.length, -below.length)).toEqual(expect.arrayContaining(filled(untouched)));
      expect(edited.text.replaceAll(eol, '')).not.toMatch(/[\r\n]/);
    };

    if (kind === 'word') {
      const edited = setTaskKeys(source, id, { prompt: task.prompt.replace('WORD', 'two words') });
      expect(edited.text).toBe(
        textOf(
          blocks.with(
            at,
            own.map((line) => line.replace('WORD', 'two words')),
          ),
        ),
      );
    } else if (kind === 'text') {
      const prompt = typed.length % 2 ? typed : task.prompt + typed;
      expectKey(setTaskKeys(source, id, { prompt }), 'prompt', prompt);
    } else if (kind === 'set') expectKey(setTaskKeys(source, id, { verify: typed }), 'verify', typed);
    else if (kind === 'unset') expectKey(setTaskKeys(source, id, { role: undefined }), 'role', undefined);
    else if (kind === 'rename') expect(renameTask(source, id, 'fresh').text).toBe(text.replaceAll(id, 'fresh'));
    else if (kind === 'add') {
      const edited = addTasks(source, [{ id: 'fresh', prompt: typed }]);
      expect(meaningOf(edited.text)).toEqual([...before, { id: 'fresh', prompt: typed, depends_on: [] }]);
      const old = filled([...HEAD, ...blocks.flat()]);
      expect(filled(edited.text.split(eol)).slice(0, old.length)).toEqual(old);
    } else if (kind === 'delete' && at !== 1) {
      const edited = removeTasks(source, new Set([id]));
      const left = before.toSpliced(at, 1);
      expect(meaningOf(edited.text)).toEqual(
        left.map((each) => ({ ...each, depends_on: each.depends_on.filter((other: string) => other !== id) })),
      );
      const unconcerned = (all: string) =>
        filled(all.split(eol)).filter((line) => at > 0 || !/depends_on: [^*]|depends_on:$|- 't0'|- \{/.test(line));
      expect(unconcerned(edited.text)).toEqual(unconcerned(textOf(blocks.toSpliced(at, 1))));
    } else if (kind === 'connect' && at > 1) {
      expectKey(connect(source, 't1', id), 'depends_on', [...task.depends_on, 't1']);
    } else if (kind === 'disconnect') expectKey(disconnect(source, 't0', id), 'depends_on', []);
  };
  await fc.assert(fc.property(cases, check), { seed: 7, numRuns: 400 });
});
