import { expect, test } from 'vitest';
import { validatePlan } from '../../src/shared/plan/validate.ts';

const options = { file: 'plan.yaml', top: '/srv/app', installed: { codex: true, claude: true } };
const check = (text, more = {}) => validatePlan(text, { ...options, ...more });
const findings = (text, more = {}) =>
  check(text, more).problems.map((p) => `${p.line} ${p.severity}: ${p.message} ${p.fix}`);
const tasks = (...lines) => `tasks:\n${lines.map((line) => `  - { ${line} }\n`).join('')}`;

test('a plan gets its defaults, and loads the same in its tolerant forms', () => {
  const text = `budget: { max_tokens: 20M, max_usd: 1.50 }
copy: .env
agents: { coder: { price: { input: 1, output: 2 } } }
tasks:
  - &first
    id: 007
    prompt: Go
    reserve_tokens: 30,000
  - <<: *first
    id: __proto__
    continue: 007
  - id: é
    depends_on: __proto__
    run: [sleep, 0.50]
    required: False
layout: { __proto__: [1, 2] }
`;
  const common = { isolation: 'worktree', required: true };
  const agent = { ...common, kind: 'agent', agent: 'coder', prompt: 'Go', reserve_tokens: 30000 };
  const { plan, problems, waves } = check(text);
  expect(problems).toEqual([]);
  expect(waves).toEqual([['007'], ['__proto__'], ['é']]);
  expect(plan).toEqual({
    args: {},
    budget: { max_tokens: 20e6, max_usd: 1.5 },
    concurrency: 4,
    context_limit: 2000,
    copy: ['.env'],
    on_rate_limit: 'wait',
    layout: { ['__proto__']: [1, 2] },
    tasks: [
      { ...agent, id: '007', depends_on: [] },
      { ...agent, id: '__proto__', depends_on: ['007'], continue: '007' },
      { ...common, kind: 'command', id: 'é', depends_on: ['__proto__'], run: ['sleep', '0.50'], required: false },
    ],
  });
  expect(check(`\uFEFF${text.replaceAll('\n', '\r\n')}`).plan).toEqual(plan);
});

test('every problem comes at once, with its file, line and fix', () => {
  const text = `concurency: 2
tasks:
  - id: api
    promt: x
  - id: api
    run: x
  - id: b
    agent: codr
    prompt: x
    depends_on:
      - c
      - apj
  - { id: c, run: x, depends_on: b }
`;
  expect(findings(text)).toEqual([
    '1 error: Unknown key "concurency" in the plan. Did you mean `concurrency`?',
    '3 error: Task "api" has no prompt. Write a `prompt` for an agent, or a command to `run`.',
    '4 error: Unknown key "promt" in task "api". Did you mean `prompt`?',
    '5 error: Duplicate id "api": line 3 has it too. Rename one of them.',
    '8 error: Unknown agent "codr". Known agents: coder, reviewer, planner. Did you mean "coder"?',
    expect.stringMatching(/^11 error: .*circular dependencies: b → c → b\. Stuck: b, c\./),
    '12 error: Task "b" depends on an unknown task, "apj". Did you mean "api"?',
  ]);
  expect(check(text)).toMatchObject({
    plan: undefined,
    stuck: ['b', 'c'],
    problems: Array(7).fill({ file: 'plan.yaml' }),
  });
});

const a = 'id: a, prompt: x';
const aliases = Array.from({ length: 30 }, (_, i) => `  k${i + 1}: &k${i + 1} [*k${i}, *k${i}]\n`).join('');
test.each([
  ['an empty file', '', /^1 error: The plan has no tasks/],
  ['a bare list', '- id: a', /^1 error: A plan must be a map/],
  ['a syntax error', 'tasks:\n  - id: a\n    prompt: Fix: this\n', /^3 error: Not valid YAML/],
  [
    'broken JSON that holds a list of tasks',
    '{ "args": { "tasks": [{ "id": "a", "run": "x" }] }, "tasks": [',
    /Not valid YAML/,
  ],
  ['text in arithmetic', `args: { n: x }\nsetup: echo $(({{args.n}}))\n${tasks(a)}`, /^2 error: .*not a whole number/],
  ['a repeated key', tasks(`${a}, prompt: y`), /^2 error: The key "prompt" is given twice/],
  ['a bare template', 'tasks:\n  - id: a\n    prompt: {{args.x}}\n', /^3 error: .*Put quotes/],
  ['a newer format', `version: 2\n${tasks(a)}`, /^1 error: `version` must be 1/],
  ['a bad id', tasks('id: ../a, run: x'), /cannot be an id/],
  ['no id', tasks('run: x'), /has no `id`/],
  ['both kinds', tasks(`${a}, run: x`), /both `prompt` and `run`/],
  ['an agent on a command', tasks('id: a, run: x, agent: coder'), /`agent` is for agent tasks/],
  ['an approval with a prompt', tasks(`${a}, approval: x`), /both `prompt` and `approval`/],
  ['an empty approval', tasks('id: a, approval: ""'), /has no question/],
  ['an optional approval', tasks('id: a, approval: x, required: false'), /`required` is for tasks that run/],
  ['a stranger in an approval', tasks(a, 'id: b, approval: "{{a.text}}?"'), /does not depend on "a"/],
  [
    'the text of an approval',
    tasks('id: a, approval: x', 'id: b, depends_on: a, prompt: "{{a.text}}"'),
    /is an approval/,
  ],
  ['the session of an approval', tasks('id: a, approval: x', 'id: b, prompt: x, continue: a'), /has no session/],
  ['retries with no verify', tasks(`${a}, retries: 2`), /no `verify` to fail/],
  ['retries of a plan with no verify', `retries: 2\n${tasks(a)}`, /plan has `retries` but no `verify`/],
  ['an empty verify of a plan', `verify: " "\n${tasks(a)}`, /plan has an empty `verify`/],
  ['an empty verify', tasks(`${a}, verify: ""`), /an empty `verify`/],
  ['a stranger in verify', tasks(a, 'id: b, prompt: x, verify: "test {{a.text}}"'), /does not depend on "a"/],
  ['a review of a command', tasks('id: a, run: x, review: true'), /`review` is for agent tasks/],
  ['an unknown reviewer', tasks(`${a}, review: { agent: reviwer }`), /Did you mean "reviewer"/],
  ['a review of no rounds', tasks(`${a}, review: { rounds: 0 }`), /1 to 20 rounds/],
  ['one candidate', tasks(`${a}, best_of: 1, judge: me`), /a count from 2 to 16/],
  ['an unknown candidate', tasks(`${a}, best_of: [coder, codr]`), /Did you mean "coder"/],
  ['a judge of nobody', tasks(`${a}, judge: me`), /no candidates/],
  ['candidates in place', tasks(`${a}, best_of: 2, agent: reviewer, isolation: none`), /overwrite each other/],
  ['candidates in one session', tasks(a, 'id: b, prompt: x, continue: a, best_of: 2'), /one call at a time/],
  [
    'a session of a candidate of another CLI',
    tasks(`${a}, best_of: [coder, reviewer]`, 'id: b, prompt: x, continue: a'),
    /codex cannot resume a session of claude/,
  ],
  ['a key of Object', tasks(`${a}, constructor: x`), /Unknown key "constructor"/],
  ['a dependency on itself', tasks(`${a}, depends_on: a`), /a → a/],
  [
    'an unknown arg',
    `args: { limit: 1 }\n${tasks('id: a, run: "{{args.limt}}"')}`,
    /^3 error: .*Did you mean \{\{args.limit/,
  ],
  ['an arg with no value', `args: { v: }\n${tasks('id: a, run: "{{args.v}}"')}`, /has no value.*--arg v=/],
  ['a template of a stranger', tasks(a, 'id: b, prompt: "{{a.text}} {{ vue }}"'), /does not depend on "a"/],
  ['an unknown part', tasks(a, 'id: b, depends_on: a, prompt: "{{a.output}}"'), /Use \{\{a.text/],
  ['a path into text', tasks(a, 'id: b, depends_on: a, prompt: "{{a.value.x}}"'), /Give "a" a `schema`/],
  ['{{item}} in a plain prompt', tasks('id: a, prompt: "{{item}}"'), /warning: .*stays as typed/],
  ['{{item}} in a plain command', tasks('id: a, run: "echo {{item}}"'), /error: .*outside a task with `for_each`/],
  ['a for_each of a word', tasks(`${a}, for_each: files`), /`for_each` must be a list, or one template/],
  ['a for_each of itself', tasks(`${a}, for_each: "{{item}}"`), /it makes the items/],
  ['a for_each of nobody', tasks(`${a}, for_each: "{{scout.value}}"`), /no task is called "scout"/],
  ['a for_each of a stranger', tasks(a, 'id: b, prompt: x, for_each: "{{a.text}}"'), /does not depend on "a"/],
  ['a for_each of a number', `args: { n: 3 }\n${tasks(`${a}, for_each: "{{args.n}}"`)}`, /needs a list.* is 3\./],
  ['1,001 items', tasks(`${a}, for_each: [${Array(1001).fill(1)}]`), /1,001 items.*limit of 1,000/],
  ['a when with no template', tasks(`${a}, when: always`), /`when` must be a template/],
  ['a when of two tests', tasks(`${a}, when: "{{args.a}} == 1 && {{args.b}}"`), /`when` must be a template/],
  ['a when of a stranger', tasks(a, 'id: b, prompt: x, when: "{{a.text}} == x"'), /does not depend on "a"/],
  ['a session of a group', tasks(`${a}, for_each: [1]`, 'id: b, prompt: x, continue: a'), /a session for each item/],
  ['a group in one session', tasks(a, 'id: b, prompt: x, continue: a, for_each: [1]'), /share one session/],
  [
    'an acp agent with no command',
    `agents: { x: { harness: acp } }\n${tasks(`${a}, agent: x`)}`,
    /has no `cmd_template`/,
  ],
  [
    'two heirs of a session',
    tasks(a, 'id: b, prompt: x, continue: a', 'id: c, prompt: x, continue: a'),
    /^4 error: .*"b" continues it too/,
  ],
  [
    'a session of another CLI',
    tasks(a, 'id: b, prompt: x, continue: a, agent: reviewer'),
    /claude cannot resume a session of codex/,
  ],
  ['a session of a command', tasks('id: a, run: x', 'id: b, prompt: x, continue: a'), /a command has no session/],
  [
    'a session of a generic agent',
    `agents: { coder: { harness: generic, cmd_template: [x] } }\n${tasks(a, 'id: b, prompt: x, continue: a')}`,
    /has no session/,
  ],
  [
    'work in place',
    tasks(`${a}, isolation: none`, 'id: b, prompt: x, isolation: none, agent: reviewer'),
    /^2 warning: .*in place/,
  ],
  ['no sandbox', `agents: { coder: { sandbox: danger-full-access } }\n${tasks(a)}`, /warning: .*no sandbox/],
  [
    'the repository’s path',
    tasks('id: a, prompt: Edit /srv/app.', 'id: b, prompt: Read /srv/app-old'),
    /^2 warning: .*own path/,
  ],
  [
    'an unpriced agent',
    `budget: { max_usd: 1, max_tokens: 1M }\nagents: { coder: { harness: generic, cmd_template: [x] } }\n${tasks(a, 'id: b, prompt: x, agent: reviewer')}`,
    /warning: The agent "coder" is not priced/,
  ],
  ['too much concurrency', `concurrency: 65\n${tasks(a)}`, /limit of 64/],
  ['too many tasks', tasks(...Array(5001).fill(a)), /limit of 5,000/],
  ['too large a file', `name: ${'é'.repeat(2_700_000)}`, /size limit of 5 MB/],
  ['deep nesting', `args: ${'['.repeat(101)}${']'.repeat(101)}`, /limit of 100/],
  ['very deep nesting', `args: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /limit of 100/],
  ['aliases that explode', `args:\n  k0: &k0 x\n${aliases}`, /aliases expand past the size limit/],
  ['an alias inside its anchor', 'args: &a { x: *a }', /names no finished anchor/],
])('the checker reports %s', (_name, text, finding) => {
  expect(findings(text)).toEqual([expect.stringMatching(finding)]);
});

test('a chain of 5,000 tasks with aliases and far templates is valid', () => {
  const chain = Array.from({ length: 4998 }, (_, i) => `id: t${i + 2}, depends_on: t${i + 1}, prompt: *p`);
  const { problems, waves } = check(
    tasks('id: t0, run: x', 'id: t1, depends_on: t0, prompt: &p "{{t0.text}}"', ...chain),
  );
  expect([problems, waves.length]).toEqual([[], 5000]);
});

test('given args override the defaults, and one that nothing uses is pointed out', () => {
  const text = `args: { n: 1, list: [a] }\n${tasks('id: a, prompt: "{{args.n}} {{args.list.1}} {{args.extra}}"')}`;
  const args = { n: '007', list: '["b", "c"]', extra: '', typo: 'x' };
  expect(check(text, { args }).plan?.args).toEqual({ ...args, list: ['b', 'c'] });
  expect(findings(text, { args })).toEqual([expect.stringMatching(/warning: The arg "typo"/)]);
});

test.each([
  ['alone', (json) => json, 0],
  ['in a fence', (json) => `Here it is:\n\`\`\`json\n${json}\n\`\`\`\nEnjoy.`, 1],
  ['in prose', (json) => `My plan: ${json}`, 1],
])('a plan that a model wrote, %s, is repaired with warnings', (_name, wrap, extra) => {
  const agents = [
    { id: 'a', role: 'R', task: 'A', depends_on: ['ghost'], why: 'x' },
    { id: 'a' },
    { id: 'b', task: 'B', depends_on: ['a'] },
    { id: 'c' },
  ];
  const { plan, problems } = check(wrap(JSON.stringify({ agents })), { maxTasks: 2 });
  expect(plan?.tasks).toMatchObject([
    { id: 'a', role: 'R', prompt: 'A', depends_on: [] },
    { id: 'b', depends_on: ['a'] },
  ]);
  expect(problems.map((p) => p.severity)).toEqual(Array(4 + extra).fill('warning'));
});

test('a cycle that a model wrote is reported with the stuck ids', () => {
  const agents = [
    { id: 'a', task: 'x', depends_on: ['b'] },
    { id: 'b', task: 'x', depends_on: ['a'] },
    { id: 'c', task: 'x', depends_on: ['a'] },
  ];
  expect(findings(JSON.stringify({ agents }))).toEqual([
    expect.stringMatching(/error: .*circular dependencies.*Stuck: a, b, c/),
  ]);
});

test('numbers may be quoted, and dollars may have their sign', () => {
  const { plan } = check(`version: "1"\nbudget: { max_usd: $1.50 }\n${tasks('id: a, run: ls')}`);
  expect(plan?.budget.max_usd).toBe(1.5);
  expect(findings(`budget: { max_usd: "1,50" }\n${tasks('id: a, run: ls')}`)).toEqual([
    expect.stringContaining('dollars'),
  ]);
});

test.each([
  ['a code fence', (text) => `\`\`\`yaml\n${text}\`\`\`\n`, /Remove the ```/],
  ['a no-break space', (text) => text.replace(': ', ':\u00a0'), /no-break spaces/],
  ['a bare CR', (text) => text.replaceAll('\n', '\r'), /bare CR/],
])('%s in pasted YAML is named as the cause', (_, paste, fix) => {
  expect(findings(paste('name: A plan\ntasks:\n  - id: a\n    run: ls\n'))[0]).toMatch(fix);
});

test('a task in place cannot protect files', () => {
  expect(findings(tasks('id: a, run: x, isolation: none, protect: [x]'))).toContainEqual(
    expect.stringMatching(/error: .*where `verify` sees its edits/),
  );
});
