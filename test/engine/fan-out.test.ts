import { existsSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';

const object = { schema: { type: 'object' } };
const textOf = (report: any, id: string) => taskOf(report, id).receipt.text;

test('items are made from an answer, and dependents get the text, the values and the code of all', async () => {
  await using lab = await openLab();
  const awkward = "$(touch x); it's";
  const { code, json } = await lab.run([
    sh(
      'scout',
      `touch scouted; echo '{"list": [{"name": "a", "on": true}, {"name": "b"}, {"name": "c", "on": true}], "none": []}'`,
      object,
    ),
    sh('each', `echo {{item.name}} > {{item.name}}.txt; echo '{"found": ["{{item.name}}1", "{{item.name}}2"]}'`, {
      ...object,
      depends_on: ['scout'],
      for_each: '{{scout.value.list}}',
      when: '{{item.on}}',
    }),
    sh('all', 'ls', { depends_on: ['each'] }),
    {
      id: 'joined',
      depends_on: ['each'],
      run: ['echo', '{{each.value.found}}', '{{each.value.found[2]}}', '{{each.patch}}'],
    },
    sh('empty', 'exit 1', { depends_on: ['scout'], for_each: '{{scout.value.none}}' }),
    sh('off', 'exit 1', { depends_on: ['empty'], when: '{{scout.value.list[0].name}} != a' }),
    { id: 'after', depends_on: ['off'], run: 'ls; echo [{{off.text}}]' },
    {
      id: 'quoted',
      for_each: [awkward],
      run: 'printf "%s|" {{item}} "{{item}}" > said; cat said',
      verify: 'set -- {{item}}; test $# = 1 && test "$1|$1|" = "$(cat said)" && test ! -e x',
    },
  ]);

  expect([code, json.status, json.warnings]).toEqual([0, 'completed', []]);
  expect(json.tasks.map(({ id, status }: any) => `${id} ${status}`)).toEqual([
    'scout done',
    'each done',
    'each[0] done',
    'each[1] skipped',
    'each[2] done',
    'all done',
    'joined done',
    'empty done',
    'off skipped',
    'after done',
    'quoted done',
    'quoted[0] done',
  ]);
  expect(taskOf(json, 'each')).toMatchObject({ items: ['each[0]', 'each[1]', 'each[2]'], receipt: null });
  expect(taskOf(json, 'each[1]')).toMatchObject({ group: 'each', item: { name: 'b' }, error: null });
  expect(taskOf(json, 'off').skip_reason).toBe('Not needed: {{scout.value.list.0.name}} is "a".');
  expect(lab.promptOf('all')).toMatch(/^SH ls\n\[each\[0\]\]:\{"found": \["a1".*\n\[each\[2\]\]:\{"found": \["c1"/s);
  expect(textOf(json, 'all')).toMatch(/a\.txt\nc\.txt\nscouted/);
  expect(textOf(json, 'joined')).toMatch(/^\["a1","a2","c1","c2"\] c1 diff.*\+a\n.*\+c\n/s);
  expect(textOf(json, 'after')).toMatch(/scouted\n\[\]/);
  expect(textOf(json, 'quoted[0]')).toBe(`${awkward}|${awkward}|`);
  expect(taskOf(json, 'quoted[0]').receipt.patch.files).toEqual(['said']);

  const filesIn = async (task: string) =>
    (await lab.fanfold('diff', 'last', task)).stdout.match(/(?<=^diff --git a\/)\S+/gm);
  expect([await filesIn('each'), await filesIn('each[2]')]).toEqual([['a.txt', 'c.txt'], ['c.txt']]);
  const tried = (await lab.fanfold('checkout', 'last', 'each')).stdout.trim();
  expect(readdirSync(tried)).toEqual(expect.arrayContaining(['a.txt', 'c.txt', 'scouted']));
  expect((await lab.fanfold('apply', 'last', 'each[2]', '--json')).json.files).toEqual(['c.txt', 'scouted']);
  expect((await lab.fanfold('apply', 'last', 'each', '--json')).json.files).toEqual(['a.txt']);
  expect((await lab.fanfold('logs', 'last', 'each')).stderr).toContain('"each[0]"');
  expect((await lab.fanfold('status', 'last')).stdout).toMatch(
    /each +sh .*2 of 3 done · 1 skipped\n.* {3}each\[0\] +a /,
  );
});

test('a value that is no list, or too long a list, fails the task by name', async () => {
  await using lab = await openLab();
  const { code, json } = await lab.run([
    { id: 'prose', run: 'echo a and b' },
    { id: 'long', run: 'echo "[$(seq -s, 1001)]"' },
    { id: 'a', depends_on: ['prose'], for_each: '{{prose.text}}', run: 'true' },
    { id: 'b', depends_on: ['long'], for_each: '{{long.text}}', run: 'true' },
    { id: 'later', depends_on: ['b'], run: 'true' },
  ]);
  expect([code, statusesOf(json)]).toEqual([
    1,
    { prose: 'done', long: 'done', a: 'failed', b: 'failed', later: 'skipped' },
  ]);
  expect(json.warnings[0].error).toMatch(
    /`for_each` needs a list, and \{\{prose.text\}\} is "a and b\\n"\..*JSON list/s,
  );
  expect(json.warnings[1].error).toMatch(/1,001 items.*limit of 1,000/);
});

test('a group is stopped as one, and a resume runs only the items that fell short', async () => {
  await using lab = await openLab();
  const run = lab.startRun({
    concurrency: 1,
    tasks: [
      sh('each', '[ {{item}} = 1 ] || { mark held; await go; }; touch {{item}}', { for_each: [1, 2, 3] }),
      sh('last', 'ls', { depends_on: ['each'] }),
    ],
  });
  await lab.awaitMark('held');
  expect(taskOf(await lab.status(), 'each').status).toBe('running');
  await lab.fanfold('stop', 'last', 'each');
  expect(lab.strays()).toEqual([]);
  expect(Object.values(statusesOf((await run.ended).json))).toEqual([
    'cancelled',
    'done',
    'cancelled',
    'cancelled',
    'skipped',
  ]);

  lab.mark('go');
  const { json } = await lab.resume();
  expect([json.status, textOf(json, 'last')]).toEqual(['completed', expect.stringMatching(/^1\n2\n3\n/)]);
  expect(lab.launches()).toEqual(['each[0]', 'each[1]', 'each[1]', 'each[2]', 'last']);
});

test('revising an item makes what follows its group stale, and revising the scout makes the list again', async () => {
  await using lab = await openLab();
  const revised = 'case $prompt in *adde[d]:*) true;; *) false;; esac';
  await lab.run([
    sh('scout', `${revised} && echo '["c", "a"]' || echo '["a", "b", "d"]'`),
    sh('each', `echo {{item}} >> {{item}}`, { depends_on: ['scout'], for_each: '{{scout.text}}' }),
    sh('extra', 'touch extra', { depends_on: ['scout'], when: '{{scout.text}} == ["c", "a"]' }),
    sh('last', 'cat ?; ls extra || true', { depends_on: ['each', 'extra'] }),
  ]);
  const staleOf = (report: any) => report.tasks.flatMap(({ id, stale }: any) => (stale ? id : []));
  expect((await lab.fanfold('revise', 'last', 'each', 'More')).stderr).toContain('Name one, such as "each[0]"');

  const item = (await lab.fanfold('revise', 'last', 'each[0]', 'Once more', '--json')).json;
  expect([taskOf(item, 'each').status, staleOf(item)]).toEqual(['done', ['last']]);
  expect(textOf((await lab.resume()).json, 'last')).toBe('a\na\nb\nd\n');

  const scout = (await lab.fanfold('revise', 'last', 'scout', 'Look again', '--json')).json;
  expect(staleOf(scout)).toEqual(['each', 'each[0]', 'each[1]', 'each[2]', 'extra', 'last']);
  expect((await lab.fanfold('apply', 'last')).stderr).toContain('stale');
  const { json } = await lab.resume();
  expect([json.status, staleOf(json), textOf(json, 'last')]).toEqual(['completed', [], 'a\nc\nextra\n']);
  expect(taskOf(json, 'each[2]')).toMatchObject({ status: 'skipped', skip_reason: 'It is no longer in the list.' });
  // The message went with its item, not with its place in the list.
  expect([lab.promptOf('each[0]'), lab.promptOf('each[1]')].map((text) => text.includes('Once more'))).toEqual([
    false,
    true,
  ]);
  expect((await lab.fanfold('apply', 'last', '--json')).json.files).toEqual(['a', 'c', 'extra']);
  expect(existsSync(`${lab.repo}/d`)).toBe(false);
});

test('applying again takes back an item that left the list and a task that is no longer needed', {
  tags: 'full',
}, async () => {
  await using lab = await openLab();
  await lab.run([
    sh('scout', `case $prompt in *Bac[k]*) echo '["a", "b"]';; *Fewe[r]*) echo '["b"]';; *) echo '["a", "b"]';; esac`),
    { id: 'each', depends_on: 'scout', for_each: '{{scout.text}}', run: 'echo x > {{item}}' },
    { id: 'extra', depends_on: 'scout', when: '{{scout.text}} != ["b"]', run: 'echo x > extra' },
  ]);
  await lab.fanfold('apply', 'last');
  for (const [message, present] of [
    ['Fewer', ['b']],
    ['Back', ['a', 'b', 'extra']],
  ] as const) {
    await lab.fanfold('revise', 'last', 'scout', message);
    await lab.resume();
    expect((await lab.fanfold('apply', 'last', '--json')).json.files).toEqual(['a', 'extra']);
    expect(['a', 'b', 'extra'].filter((name) => existsSync(`${lab.repo}/${name}`))).toEqual(present);
  }
});

test('an optional item that fails is a warning, and is not run again once its dependent has gone on', async () => {
  await using lab = await openLab();
  const { code, json } = await lab.run([
    sh('each', 'touch {{item}}; echo Said {{item}}; [ {{item}} = a ]', { for_each: ['a', 'b'], required: false }),
    sh('last', 'ls ?', { depends_on: ['each'] }),
    sh('scout', 'printf Half; exit 1', { ...object, required: false }),
    { id: 'none', depends_on: 'scout', for_each: '{{scout.value.list}}', run: 'false' },
    { id: 'echo', depends_on: 'scout', run: 'printf "[%s]" {{scout.text}} {{scout.value.name}}' },
  ]);
  expect([code, Object.values(statusesOf(json)), textOf(json, 'last'), textOf(json, 'echo')]).toEqual([
    0,
    ['failed', 'done', 'failed', 'done', 'failed', 'done', 'done'],
    'a\n',
    '[Half][]',
  ]);
  expect(lab.promptOf('last')).toMatch(/\[each\[0\]\]:Said a.*\[each\[1\]\]:\(INCOMPLETE.*Said b/s);
  await lab.resume();
  expect(lab.launches()).toHaveLength(4);
});

test('items that the budget cannot cover share one entry of the report, and run once it is raised', async () => {
  await using lab = await openLab();
  const each = sh('each', 'thread; answer Done 1000', { agent: 'fake', for_each: ['a', 'b', 'c', 'd', 'e', 'f'] });
  const { stdout } = await lab.fanfold('run', lab.plan({ budget: { max_tokens: 2500 }, tasks: [each] }));
  expect(stdout.match(/^.* failed \(budget\)/gm)).toEqual([expect.stringMatching(/^each\[\d\] .* and 1 more failed/)]);
  const { json } = await lab.resume('--max-tokens', '6k');
  expect([json.status, json.spend.input_tokens, lab.launches().length]).toEqual(['completed', 6000, 6]);
});

test('items can be approvals, and choosing another candidate of an item leaves its group done', async () => {
  await using lab = await openLab();
  const first = await lab.run([
    { id: 'ask', for_each: ['a'], approval: 'Do {{item}}?' },
    sh('each', 'echo $$ > {{item}}', { depends_on: ['ask'], for_each: ['a'], best_of: 2, judge: 'smallest' }),
  ]);
  expect([first.code, taskOf(first.json, 'ask[0]').waiting.message]).toEqual([3, 'Do a?']);
  const { candidate } = taskOf((await lab.fanfold('approve', 'last', '--json')).json, 'each[0]').choice;
  const { json } = await lab.fanfold('choose', 'last', 'each[0]', String(3 - candidate), '--json');
  expect([json.status, ...new Set(Object.values(statusesOf(json)))]).toEqual(['completed', 'done']);
});

test('a group whose item awaits a choice is not applied, and a failed run’s approval can be stopped', async () => {
  await using lab = await openLab();
  await lab.run([
    sh('each', 'touch {{item}}', { for_each: ['a'], best_of: 2, judge: 'me' }),
    { id: 'gate', approval: 'Go?' },
    { id: 'broken', run: 'false' },
  ]);
  const [applied, chosen, logs] = await Promise.all([
    lab.fanfold('apply', 'last', 'each'),
    lab.fanfold('choose', 'last', 'each', '1'),
    lab.fanfold('logs', 'last', 'gate'),
  ]);
  expect([applied.code, applied.stderr]).toEqual([1, expect.stringContaining('candidates of each[0] has been chosen')]);
  expect(chosen.stderr).toContain('Name one, such as "each[0]"');
  expect(logs.stderr).toContain('it is an approval');
  const { json } = await lab.fanfold('stop', 'last', 'gate', '--json');
  expect([json.status, statusesOf(json)]).toMatchObject(['failed', { gate: 'cancelled', 'each[0]': 'waiting' }]);
});
