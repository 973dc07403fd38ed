// The window's own store, edits and undo. Only the bridge to the main process is left out.
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import * as graph from '../../src/renderer/plan/graph-edits.ts';
import { nodesOf } from '../../src/renderer/plan/graph-elements.ts';
import { itemsText, readItems } from '../../src/renderer/plan/items-text.ts';
import {
  applyTyping,
  edit,
  redo,
  select,
  show,
  typeText,
  undo,
  useEditor,
} from '../../src/renderer/plan/store/editor.ts';
import { save } from '../../src/renderer/plan/store/files.ts';
import { pasteTasks } from '../../src/shared/plan/edit/clipboard.ts';
import { disconnect, removeTasks, renameTask, setTaskKeys } from '../../src/shared/plan/edit/edits.ts';
import { renameAgentInPlan } from '../../src/shared/plan/edit/rename-agent.ts';
import { PLAN_KEYS, TASK_KEYS } from '../../src/shared/plan/keys.ts';
import { reservedTokens } from '../../src/shared/plan/reserved.ts';
import { previewPrompt } from '../../src/shared/plan/task-prompt.ts';
import { templateCompletions } from '../../src/shared/plan/template-completions.ts';
import { inspectPlan } from '../../src/shared/plan/validate.ts';
import { retype } from '../../src/shared/yaml/offsets.ts';
import { readSource } from '../../src/shared/yaml/source.ts';

vi.hoisted(() => vi.stubGlobal('sessionStorage', { getItem: () => null, setItem() {} }));
vi.mock('../../src/renderer/state/bridge.ts', () => ({ request: async () => ({}), subscribe() {} }));
vi.mock('../../src/renderer/ui/toast.tsx', () => ({
  toast() {},
  orToast: (_failure, action) => action(),
  toastError(_title, error) {
    throw error;
  },
}));

const commented = `# top
name: Limits # title
tasks:
  # before design
  - id: design # on design
    prompt: Design it. # after its prompt

  # before api
  - id: api
    depends_on: [design] # on api
    prompt: | # on the block
      Build {{design.text}}
      well.
  - { id: docs, depends_on: design, prompt: Tell. } # on docs
layout:
  design: [0, 0] # origin
# end
`;
/** These may leave with their task or their key. */
const OWN_COMMENTS = {
  design: /before design|on design|its prompt|origin|on api/,
  api: /before api|on api|the block/,
  docs: /on docs/,
};

const current = () => useEditor.getState().plan!;
const anyText = fc.string({ unit: fc.constantFrom(...'ab \n:-"\'[{,|&*é🙂\\'), minLength: 1, maxLength: 12 });
const steps = fc.array(fc.tuple(fc.nat(10), fc.nat(), fc.nat(), anyText), { minLength: 4, maxLength: 12 });

test.each([
  ['LF', commented],
  ['CRLF', commented.replaceAll('\n', '\r\n')],
])(
  'random edits to a commented plan with %s show as the file reads, and undo to the same bytes',
  async (_name, start) => {
    await fc.assert(
      fc.property(steps, (edits) => {
        show({ file: 'plan.yaml', saved: start, past: [], future: [] }, readSource(start));
        let comments: string[] = start.match(/# [\w ]+/g)!;
        const origins = new Map(Object.keys(OWN_COMMENTS).map((id) => [id, id]));
        let nodes = nodesOf(current(), [], false);
        for (const [step, [kind, i, j, text]] of edits.entries()) {
          const { tasks } = current().draft!;
          const [a, b] = [tasks[i % tasks.length]!.id, tasks[j % tasks.length]!.id];
          const before = current().source.text;
          select([...new Set([a, b])]);
          if (kind === 0) graph.createTask({ agent: 'coder' }, { after: [a] });
          else if (kind === 1) graph.duplicateSelection();
          else if (kind === 2) graph.connectTasks(a, b);
          else if (kind === 3) graph.moveTasks(new Map([[a, [i % 900, j % 900]]]));
          else if (kind === 4) graph.tidyTasks();
          else if (kind === 5) typeText(before.replace(/name: \w+/, `name: Step${step}`));
          else if (kind === 6) {
            edit((source) => renameTask(source, a, `task${step}`));
            origins.set(`task${step}`, origins.get(a)!).delete(a);
          } else if (kind === 7) {
            edit((source) => disconnect(source, a, b));
            if (origins.get(b) === 'api') comments = comments.filter((comment) => comment !== '# on api');
          } else if (kind === 8 && tasks.length > 1) {
            edit((source) => removeTasks(source, new Set([a])));
            comments = comments.filter((comment) => !OWN_COMMENTS[origins.get(a)!]?.test(comment));
          } else {
            const { node } = tasks[i % tasks.length]!;
            const first = node.entries!.get('prompt')!.line - 1;
            const lines = before.split('\n');
            const end = lines.findIndex((line, n) => n > first && !/^ {6}|^\r?$/.test(line));
            edit((source) => setTaskKeys(source, a, { prompt: text }));
            const after = current().source.text.split('\n');
            const rest = end < 0 ? [''] : lines.slice(end);
            expect([after.slice(0, first), after.slice(-rest.length)]).toEqual([lines.slice(0, first), rest]);
            expect(parse(after.join('\n')).tasks[i % tasks.length].prompt).toBe(text);
          }

          const file = parse(current().source.text);
          nodes = nodesOf(current(), [], false, nodes);
          expect(nodes.map(({ id, data, position }) => [id, data.summary, [position.x, position.y]])).toEqual(
            file.tasks.map(({ id, prompt }) => [id, prompt, file.layout?.[id] ?? expect.anything()]),
          );
          expect(current().draft!.tasks.map(({ depends_on }) => depends_on)).toEqual(
            file.tasks.map(({ depends_on = [] }) => [depends_on].flat()),
          );
          for (const comment of comments) expect(current().source.text).toContain(comment);
        }
        const edited = current().source.text;
        while (current().past.length > 0) undo();
        expect(current().source.text).toBe(start);
        while (current().future.length > 0) redo();
        expect(current().source.text).toBe(edited);
      }),
      { seed: 23, numRuns: 40 },
    );
  },
);

test('pasted tasks are renamed among themselves, and keep only the dependencies that exist', () => {
  const copied = `
- { id: api, depends_on: [design, gone], prompt: "{{ design.text }}" }
- { id: api-2, continue: api, prompt: "{{api.text}} {{api-2.text}}" }
- { id: 007, depends_on: api, run: [echo, 1.0, "{{api.patch}}"] }`;
  const { source, missing } = pasteTasks(readSource(commented), copied);
  expect(parse(source.text).tasks.slice(3)).toEqual([
    { id: 'api-3', depends_on: ['design'], prompt: '{{ design.text }}' },
    { id: 'api-2', continue: 'api-3', prompt: '{{api-3.text}} {{api-2.text}}' },
    { id: '007', depends_on: ['api-3'], run: ['echo', '1.0', '{{api-3.patch}}'] },
  ]);
  expect(missing).toEqual(['gone']);
  for (const text of ['', 'Some words', 'tasks: [', '- a']) expect(() => pasteTasks(source, text)).toThrow('no tasks');
});

test('completion offers only templates that pass the checker, and the preview fills them in', () => {
  const plan = (prompt: string) =>
    inspectPlan(
      readSource(`args: { db: { port: 5 } }
tasks:
  - { id: a, prompt: A, schema: { properties: { routes: { type: array } } } }
  - { id: b, depends_on: a, run: b, isolation: none }
  - { id: c, depends_on: b, prompt: "${prompt}" }
  - { id: unrelated, prompt: D }`),
      {},
    );
  const paths = templateCompletions(plan('').draft!, 'c').map(({ path }) => path);
  expect(paths).toEqual(['b.text', 'a.text', 'a.value', 'a.value.routes', 'a.patch', 'args.db', 'args.db.port']);
  expect(plan(paths.map((path) => `{{${path}}}`).join()).plan).toBeDefined();
  const { draft } = plan('{{args.db.port}} {{a.value.routes[0]}} {{ vue }}');
  expect(previewPrompt(draft!, draft!.tasks[2]!)).toBe('5 ‹routes.0 from a› {{ vue }}\n[b]:‹the text of b›');
});

const everyKey = `# Every key.
version: 1
name: All
args: { mode: full, parts: [{ dir: a }, { dir: b }] }
budget: { max_tokens: 20M, max_usd: 15 }
concurrency: 2
runs_on: farm
on_rate_limit: fail
base: main
setup: npm ci
setup_inputs: [schema/**]
copy: [.env]
fence: true
writable: [~/.tool]
context_limit: 500
verify: npm test
retries: 1
protect: [test/**]
agents:
  big: { harness: claude, reserve_tokens: 100k } # the costly one
tasks:
  - id: scout
    role: Scout
    agent: reviewer
    prompt: List the files.
    schema: { properties: { files: { type: array, items: { properties: { path: { type: string } } } } } }
    isolation: none
    required: false
    reserve_tokens: 1k
    timeout_s: 60
  - id: more
    agent: reviewer
    continue: scout
    runs_on: local
    prompt: Go on.
  - id: gate
    depends_on: [scout]
    approval: Fix {{scout.value.files}}?
  - id: fix
    depends_on: [gate]
    for_each: "{{scout.value.files}}" # one each
    when: "{{item.path}} != {{scout.text}}"
    prompt: Fix {{item.path}}.
    verify: [test, "{{scout.text}}", 1.0]
    retries: 2
    protect: ["**/*.snap"]
    review: { agent: big, rounds: 3 }
    best_of: [coder, big]
    judge: big
  - id: tell
    for_each: [3.10, b, c]
    prompt: Tell of {{item}}.
    review: true
  - id: check
    for_each: "{{args.parts}}"
    run: ls {{item.dir}}
layout: { scout: [0, 0], more: [0, 128], gate: [256, 0], fix: [512, 0], tell: [0, 256], check: [0, 384] }
`;

test('a plan with every key goes through the editor and back unchanged', () => {
  show({ file: 'plan.yaml', saved: everyKey, past: [], future: [] }, readSource(everyKey));
  const { plan, draft, agents } = current();
  const used = (nodes) => new Set(nodes.flatMap(({ entries }) => [...entries.keys()]));
  expect(used([draft!.node])).toEqual(new Set(Object.keys(PLAN_KEYS)));
  expect(used(draft!.tasks.map(({ node }) => node))).toEqual(new Set(Object.keys(TASK_KEYS)));
  expect(nodesOf(current(), [], false).map(({ data }) => data.tags)).toEqual([
    ['in place', 'optional', 'schema'],
    ['continues'],
    ['waits for you'],
    ['for each', 'when', 'best of 2', 'verify ×2', 'review'],
    ['each of 3', 'review'],
    ['for each', 'no tokens'],
  ]);
  const [scout, more, fix, tell] = [1, 30, 30 + 100 + 2 * 100 + 100, 3 * (30 + 30)];
  expect(reservedTokens(draft!, agents)).toBe((scout + more + fix + tell) * 1000);
  const itemPaths = (id: string) =>
    templateCompletions(draft!, id).flatMap(({ path }) => (/^(item|gate)/.test(path) ? path : []));
  expect(['fix', 'check', 'more'].map(itemPaths)).toEqual([['item', 'item.path'], ['item', 'item.dir'], []]);

  edit((source) => renameTask(source, 'scout', 'finder'));
  expect(current().source.text.split('layout')[0]).toBe(everyKey.replaceAll('scout', 'finder').split('layout')[0]);
  edit((source) => renameTask(source, 'finder', 'scout'));
  expect(current().plan).toEqual(plan);
  expect(() => renameTask(current().source, 'scout', 'item')).toThrow('{{item}}');

  graph.selectAll();
  graph.duplicateSelection();
  const copies = JSON.stringify(current().plan!.tasks.slice(6));
  expect(copies).not.toMatch(/scout(?!-2)/);
  expect(JSON.parse(copies.replaceAll('-2', ''))).toEqual(plan!.tasks);
  while (current().past.length > 0) undo();
  expect(current().source.text).toBe(everyKey);
  expect(renameAgentInPlan(current().source, 'big', 'huge').text).toBe(everyKey.replaceAll('big', 'huge'));
});

test.each([['{{a.text}}'], [[]], [['a b', '3.10']], [['- a']], [['{{a}}']], [['a\nb', ' c', '']], [[{ n: 1 }, ['x']]]])(
  'the items %j read back the same from their field',
  (forEach) => expect(readItems(itemsText(forEach))).toEqual({ forEach }),
);

test('typing keeps each line’s own ending', () => {
  expect(retype('a\r\nb\nc\r\n', 'a\nb\nc\nd\n')).toBe('a\r\nb\nc\r\nd\r\n');
  expect(retype('a\r\nb\nc\r\n', 'ab\nc\n')).toBe('ab\nc\r\n');
});

describe('typing in a large plan', () => {
  const large = `tasks:\n${Array.from({ length: 500 }, (_, n) => `  - id: t${n}\n    prompt: Go.\n`).join('')}`;
  const promptOf = (text: string, index = 0) => parse(text).tasks[index].prompt;
  const typeInto = (field: object, id: string, prompt: string) =>
    applyTyping(field, () => edit((source) => setTaskKeys(source, id, { prompt }), id));

  function openAndType() {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    show({ file: 'plan.yaml', saved: large, past: [], future: [] }, readSource(large));
    const field = {};
    for (const text of ['G', 'Go', 'Gone']) typeInto(field, 't0', text);
    expect(current().source.text).toBe(large);
  }

  test('reaches the plan after a pause', () => {
    openAndType();
    vi.runAllTimers();
    expect([promptOf(current().source.text), current().past]).toEqual(['Gone', [large]]);
  });

  test('is saved with no pause', async () => {
    openAndType();
    await save();
    expect(promptOf(current().saved!)).toBe('Gone');
  });

  test('comes before another field, another edit and an undo', () => {
    openAndType();
    typeInto({}, 't1', 'Next');
    graph.moveTasks(new Map([['t2', [5, 5]]]));
    typeInto({}, 't2', 'Undone');
    undo();
    vi.runAllTimers();
    const { text } = current().source;
    expect([0, 1, 2].map((index) => promptOf(text, index))).toEqual(['Gone', 'Next', 'Go.']);
    expect(parse(text).layout).toEqual({ t2: [5, 5] });
  });

  test('never lands in the next plan', () => {
    openAndType();
    show({ file: 'other.yaml', saved: large, past: [], future: [] }, readSource(large));
    vi.runAllTimers();
    expect(current().source.text).toBe(large);
  });
});
