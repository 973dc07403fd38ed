import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { type Ended, openLab, sh, statusesOf } from '../support/lab.ts';
import { fingerprint } from '../support/repo.ts';

function expectClear(ended: Ended, code: number, ...says: (string | RegExp)[]) {
  const output = ended.stdout + ended.stderr;
  expect(output).not.toMatch(/^\s+at .*:\d+|node:internal/m);
  for (const text of says) expect(output).toMatch(text);
  expect(ended.code).toBe(code);
}

test.each([
  [
    'an unknown agent',
    'tasks:\n  - id: a\n    agent: codr\n    prompt: Hi\n',
    [/plan\.yaml:3: /, /"codr".*coder.*reviewer/],
  ],
  [
    'a cycle',
    'tasks:\n  - { id: a, run: "true", depends_on: b }\n  - { id: b, run: "true", depends_on: a }\n',
    [/a → b → a/],
  ],
  ['malformed YAML', 'tasks:\n  - id: a\n   prompt: [\n', [/plan\.yaml:\d: error/]],
  ['a misspelt key', 'tasks:\n  - id: a\n    promt: Hi\n', [/plan\.yaml:3: .*promt/, /prompt/]],
  [
    'a for_each that is no list',
    'tasks:\n  - id: a\n    run: "true"\n    for_each: 1\n',
    [/plan\.yaml:4: .*for_each.*must be a list/],
  ],
  ['an empty file', '', [/plan\.yaml:1: error/]],
])('%s is refused before anything runs', async (_, text, says) => {
  await using lab = await openLab();
  const before = fingerprint(lab.repo);
  const file = lab.write('plan.yaml', text);
  expectClear(await lab.fanfold('run', file), 2, ...says);
  expectClear(await lab.fanfold('validate', file), 2, ...says);
  expect((await lab.fanfold('runs', '--json')).json).toEqual([]);
  expect(fingerprint(lab.repo)).toEqual(before);
});

test('a missing CLI fails its task with the program’s name and a next step, at no cost', async () => {
  await using lab = await openLab();
  const before = fingerprint(lab.repo);
  const agents = { mine: { harness: 'generic', cmd_template: ['no-such-agent-cli'] } };
  const tasks = [
    { id: 'builtin', prompt: 'Hi' },
    { id: 'mine', agent: 'mine', prompt: 'Hi' },
  ];
  expectClear(
    await lab.fanfold('run', lab.plan({ agents, tasks })),
    1,
    'agent_missing',
    'no-such-agent-cli',
    /install/i,
  );

  const report = await lab.status();
  expect(report.tasks.map((task: any) => task.error.code)).toEqual(['agent_missing', 'agent_missing']);
  expect(report.spend).toMatchObject({ input_tokens: 0, output_tokens: 0, usd: 0 });
  expect(fingerprint(lab.repo)).toEqual(before);
});

test('after the agent’s settings are mended, a resume uses them', async () => {
  await using lab = await openLab();
  lab.write('repo/.flow.yaml', 'agents: { mine: { harness: generic, cmd_template: [no-such-agent-cli] } }');
  await lab.run([sh('first', 'true'), { id: 'second', agent: 'mine', prompt: 'Hi', depends_on: 'first' }]);
  lab.write('repo/.flow.yaml', 'agents: { mine: { harness: generic, cmd_template: [cat] } }');
  expect(statusesOf((await lab.resume()).json)).toEqual({ first: 'done', second: 'done' });
  expect(lab.launches()).toEqual(['first']);
});

test('a folder that is no git repository is named, and left as it is', async () => {
  await using lab = await openLab();
  const folder = lab.path('plain');
  mkdirSync(folder);
  const plan = lab.plan([sh('a', 'touch x')]);
  for (const args of [['run', plan, '--repo', folder], [folder], ['init', '--repo', folder]]) {
    expectClear(await lab.fanfold(...args), 2, `${folder} is not a git repository`, 'git init');
  }
  expect(fingerprint(folder)).toEqual({});
  expect(lab.launches()).toEqual([]);
});

test('slips on the command line exit with 2 and say what was meant', async () => {
  await using lab = await openLab();
  expectClear(await lab.fanfold('valdate', 'x.yaml'), 2, 'fanfold validate');
  expectClear(await lab.fanfold('run'), 2, /missing.*FILE/);
  expectClear(await lab.fanfold('run', 'nowhere.yaml'), 2, 'nowhere.yaml');
  expectClear(await lab.fanfold('run', 'x.yaml', '--max-tokens', 'lots'), 2, 'whole number');
  expectClear(await lab.fanfold('run', 'x.yaml', '--concurrency', '257'), 2, 'from 1 to 256');
  expectClear(await lab.fanfold('run', lab.plan([sh('a', 'true')]), '--concurrency', '65'), 2, 'limit of 64', '--on');
  expectClear(await lab.fanfold('status', 'last'), 2, 'no runs yet');
  expect((await lab.fanfold('status', '%', '--json')).json.error).toMatchObject({
    code: 'not_found',
    next: expect.any(String),
  });
  await lab.run([sh('only', 'true')]);
  expectClear(await lab.fanfold('diff', 'last', 'other'), 2, /no task "other"/, 'only');
});

test('a journal from a newer version, or a damaged one, is refused and left as it is', async () => {
  await using lab = await openLab();
  await lab.fanfold('runs');
  const file = join(lab.home, 'journal.db');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const db = new Database(file);
  expect(db.pragma('journal_mode', { simple: true })).toBe('wal');
  db.pragma('user_version = 99');
  db.close();
  const newer = readFileSync(file);
  expectClear(await lab.run([sh('a', 'true')]), 1, 'newer Fanfold');
  expect(readFileSync(file).equals(newer)).toBe(true);

  lab.write('data/journal.db', 'not a database '.repeat(100));
  expectClear(await lab.fanfold('runs'), 1, 'damaged');
  expect(readFileSync(file, 'utf8')).toBe('not a database '.repeat(100));
});
