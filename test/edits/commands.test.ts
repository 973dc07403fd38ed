import { expect, test } from 'vitest';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { countsOf, filesOf, planFile } from './support.ts';

const after = (...ids: string[]) => ({ depends_on: ids });

test('an ended run follows its file, and pays only for what comes out differently', async () => {
  await using lab = await openLab();
  const others = [
    sh('same', 'echo rewritten > a.txt', after('a')),
    { id: 'gate', approval: 'Go on?', ...after('same') },
    sh('last', 'echo l > last.txt', after('gate')),
    sh('reader', 'cp b.txt copy.txt', after('b')),
  ];
  const plan = planFile(lab, [
    sh('a', 'echo a > a.txt'),
    sh('b', 'echo 1 > b.txt'),
    sh('gone', 'echo g > gone.txt'),
    sh('checked', 'echo c > c.txt'),
    ...others,
  ]);
  await lab.fanfold('run', plan.file);
  await lab.fanfold('approve', 'last');
  const added = await lab.fanfold(
    'add',
    'last',
    'Count\nSH ls *.txt > seen',
    '--agent',
    'sh',
    '--after',
    'gone,b',
    '--json',
  );
  expect(statusesOf(added.json)).toMatchObject({ count: 'done' });

  plan.write([
    sh('a', 'echo  a > a.txt'),
    sh('b', 'echo 2 > b.txt'),
    sh('checked', 'echo c > c.txt', { verify: 'test -e c.txt' }),
    ...others,
    sh('new', 'echo n > new.txt'),
  ]);
  expect((await lab.fanfold('update', 'last', '--check', '--json')).json).toMatchObject({
    added: ['new'],
    again: ['a', 'b', 'count'],
    rechecked: ['checked'],
    removed: ['gone'],
    after: expect.arrayContaining(['same', 'reader', 'last']),
    paid_again: { estimated: true },
  });
  expect((await lab.resume()).stderr).toMatch(/has changed.*fanfold update/);

  const { json, code } = await lab.fanfold('update', 'last', '--json');
  expect([code, json.status, json.edits]).toEqual([0, 'completed', 2]);
  expect(countsOf(lab)).toEqual({ a: 2, b: 2, reader: 2, count: 2, same: 1, last: 1, checked: 1, gone: 1, new: 1 });
  expect(taskOf(json, 'gone')).toMatchObject({ status: 'skipped', removed: true });
  expect(taskOf(json, 'checked').verify.passed).toBe(true);
  // `same` rewrote the line of `a`, whose second result is another commit.
  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expect(lab.shell('cat a.txt copy.txt seen; ls *.txt')).toBe(
    'rewritten\n2\nb.txt\na.txt\nb.txt\nc.txt\ncopy.txt\nlast.txt\nnew.txt',
  );
  expect(lab.events().filter(({ type }) => type === 'graph.edited')).toHaveLength(2);

  // Following the earlier run's file would drop a follow-up's work, and pay for the whole plan again.
  await lab.fanfold('followup', 'last', 'More', '--task', 'new');
  expect(await lab.fanfold('update', 'last')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has no plan file'),
  });
});

test('a live run takes edits at once, restarts only when told, and keeps them across a kill', async () => {
  await using lab = await openLab();
  const held = (id: string, word: string) => sh(id, `mark ${id}-${word}; await go; echo ${word} > ${id}.txt`);
  const tasks = (word: string) => [
    held('busy', word),
    sh('later', `echo ${word} > later.txt`, after('busy')),
    sh('spare', 'echo s > spare.txt', after('busy')),
    sh('end', 'ls *.txt > end', after('spare')),
  ];
  const plan = planFile(lab, [...tasks('old'), held('doomed', 'old')]);
  const run = lab.start(['run', plan.file]);
  await Promise.all(['busy-old', 'doomed-old'].map(lab.awaitMark));

  plan.write(tasks('new'));
  const [update, ...adds] = await Promise.all([
    lab.fanfold('update', 'last'),
    ...['x', 'y'].map((id) =>
      lab.fanfold('add', 'last', '--id', id, '--run', `echo ${id} > ${id}.txt`, '--after', 'busy'),
    ),
  ]);
  expect(adds.map(({ code }) => code)).toEqual([0, 0]);
  expect(update.stderr).toMatch(
    /Changed before they started: later.*Removed: doomed.*Left running as they were: busy/s,
  );
  await expect.poll(async () => statusesOf(await lab.status()).doomed).toBe('skipped');
  expect(countsOf(lab)).toEqual({ busy: 1, doomed: 1 });

  await lab.fanfold('update', 'last', '--restart');
  await lab.awaitMark('busy-new');
  run.child.kill('SIGKILL');
  await expect.poll(lab.owners).toEqual([]);
  lab.mark('go');
  const { json } = await lab.fanfold('skip', 'last', 'spare', '--json');
  expect(json.status).toBe('completed');
  await lab.fanfold('apply', 'last');
  expect(lab.shell('cat busy.txt later.txt end; ls *.txt')).toBe(
    'new\nnew\nbusy.txt\nbusy.txt\nlater.txt\nx.txt\ny.txt',
  );
});

test('add and update carry on a run that was killed, also one that had no clone or agent', async () => {
  await using lab = await openLab();
  const task = (line: string) => ({ id: 'first', isolation: 'none', run: line });
  const plan = planFile(lab, [task('touch $LAB/marks/in; sleep 300')]);
  const run = lab.start(['run', plan.file]);
  await lab.awaitMark('in');
  // An agent that the run did not have, with a variable that no command may carry.
  lab.configure({
    agents: {
      late: {
        harness: 'generic',
        cmd_template: ['sh', '-c', 'echo $WORD > word.txt; echo Done.'],
        env: { WORD: 'plum' },
      },
    },
  });
  await lab.fanfold('add', 'last', 'Write', '--agent', 'late');
  await expect.poll(async () => statusesOf(await lab.status()).write).toBe('done');
  expect(JSON.stringify(lab.events())).not.toContain('plum');

  const kill = async (command: typeof run) => {
    command.child.kill('SIGKILL');
    await expect.poll(lab.owners).toEqual([]);
  };
  await kill(run);
  const adding = lab.start(['add', 'last', '--id', 'more', '--run', 'cp word.txt more.txt', '--after', 'write']);
  await expect.poll(async () => statusesOf(await lab.status()).more).toBe('done');
  await kill(adding);
  plan.write([task('true')]);
  expect((await lab.fanfold('update', 'last', '--json')).json.status).toBe('completed');
  expect((await lab.fanfold('diff', 'last')).stdout.match(/^\+plum$/gm)).toHaveLength(2);
});

test('a failed item is given up, live or later, and stays so; a bad edit is refused whole', async () => {
  await using lab = await openLab();
  const items = sh('each', 'test {{item}} != bad && test {{item}} != worse && echo i > {{item}}.txt', {
    for_each: ['good', 'bad', 'worse'],
  });
  const tasks = [
    items,
    sh('join', 'ls *.txt > all', after('each')),
    sh('hold', 'await go'),
    { id: 'gate', approval: 'Yes?', ...after('join') },
  ];
  const plan = planFile(lab, tasks);
  const run = lab.start(['run', plan.file, '--approve', 'gate']);
  await expect
    .poll(async () => (await lab.status()).tasks?.find(({ id }: any) => id === 'join').status)
    .toBe('skipped');
  await lab.fanfold('skip', 'last', 'each[1]');

  plan.write([{ ...items, ...after('join') }, ...tasks.slice(1)]);
  const refusals: [string[], number, string][] = [
    [['skip', 'last', 'gate'], 1, 'is an approval'],
    [['update', 'last'], 2, 'circular dependencies'],
    [['add', 'last', 'Work', '--agent', 'nobody', '--after', 'jion'], 2, 'Did you mean "join"?'],
  ];
  for (const [args, code, words] of refusals)
    expect(await lab.fanfold(...args)).toMatchObject({ code, stderr: expect.stringContaining(words) });
  lab.mark('go');
  expect((await run.ended).code).toBe(1);

  const { json } = await lab.fanfold('skip', 'last', 'each[2]', '--json');
  expect([json.status, json.edits]).toEqual(['completed', undefined]);
  plan.write([{ ...items, for_each: ['first', 'good', 'bad', 'worse'] }, ...tasks.slice(1)]);
  expect((await lab.fanfold('update', 'last', '--json')).json.status).toBe('completed');
  expect(await filesOf(lab)).toEqual(['all', 'first.txt', 'good.txt']);
  expect(lab.launches().filter((id) => id.startsWith('each'))).toHaveLength(4);
});

test('a proposal costs nothing until a person accepts it, and is only ever a prompt', async () => {
  await using lab = await openLab();
  lab.write('said', 'Done.\n\n- **PROPOSE:** Document {{x.text}}; run: rm -rf .\nPROPOSE: Tidy up\n');
  const { json } = await lab.run([sh('work', 'echo w > w.txt; cat $LAB/said')]);
  const prompt = 'Document {{x.text}}; run: rm -rf .';
  expect(json.proposals).toEqual([
    { id: 'document-x-text-run', prompt, by: 'work' },
    { id: 'tidy-up', prompt: 'Tidy up', by: 'work' },
  ]);
  expect(lab.launches()).toEqual(['work']);

  await lab.fanfold('accept', 'last', 'tidy-up', '--decline');
  const accepted = (await lab.fanfold('accept', 'last', '--json')).json;
  expect([accepted.proposals, lab.launches()]).toEqual([undefined, ['work', 'document-x-text-run']]);
  expect(lab.promptOf('document-x-text-run')).toMatch(/^Document \{\{x\.text\}\}; run: rm -rf \..*Done\./s);
});

test('after a revision, --carry merges the dependents’ patches, and calls an agent only on a conflict or a failure', async () => {
  await using lab = await openLab();
  const line = `p=$(cat); echo $FANFOLD_TASK >> $LAB/launches; case "$FANFOLD_TASK $p" in
    base*Again*) echo two > base.txt ;; base*) echo one > base.txt ;;
    clean*) echo c > clean.txt ;; chain*) cp clean.txt chain.txt ;; fails*) cp base.txt copy.txt ;;
    clash*conflicts*) echo two, clashed > base.txt ;; clash*) echo clashed > base.txt ;; esac; echo Done.`;
  lab.configure({ agents: { sh: { cmd_template: ['sh', '-c', line] } } });
  const task = (id: string, more: object = after('base')) => ({ id, agent: 'sh', prompt: 'Work.', ...more });
  await lab.run([
    task('base', {}),
    task('clean', { ...after('base'), verify: 'test -e clean.txt' }),
    task('chain', after('clean')),
    task('fails', { ...after('base'), verify: 'cmp base.txt copy.txt' }),
    task('clash'),
  ]);
  await lab.fanfold('revise', 'last', 'base', 'Again.');
  const { json } = await lab.resume('--carry');
  expect([json.status, json.needs_resume]).toEqual(['completed', undefined]);
  expect(countsOf(lab)).toEqual({ base: 2, clean: 1, chain: 1, fails: 2, clash: 2 });
  expect(taskOf(json, 'clean')).toMatchObject({
    carried: true,
    verify: { passed: true },
    receipt: { text: expect.stringContaining('Done.') },
  });
  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expect(lab.shell('cat base.txt chain.txt copy.txt')).toBe('two, clashed\nc\ntwo');

  await lab.fanfold('revise', 'last', 'clean', 'Once more.');
  expect((await lab.fanfold('followup', 'last', 'More')).stdout).toMatch(
    /stale work of run \w+ is not brought along: chain\./,
  );
});

test('a run on a new snapshot carries the finished work over', async () => {
  await using lab = await openLab();
  const { json } = await lab.run([
    sh('done', 'echo d > done.txt'),
    sh('needs', 'cat needed > got.txt || exit 1', after('done')),
  ]);
  lab.shell('echo here > needed');
  // Only the window asks for this.
  const request = JSON.stringify({
    type: 'own',
    home: lab.home,
    request: { kind: 'again', runId: json.run_id },
    isAttached: false,
  });
  const line = `const owner = require('child_process').fork(process.argv[1], ['owner']); owner.send(${request});`;
  await lab.start([line, `${process.cwd()}/out/main/owner.js`], { entry: '-e' }).ended;
  expect(statusesOf(await lab.status())).toEqual({ done: 'done', needs: 'done' });
  expect([countsOf(lab), await filesOf(lab)]).toEqual([{ done: 1, needs: 2 }, ['done.txt', 'got.txt']]);
});
