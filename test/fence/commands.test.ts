// The fence around commands and generic agents, through the built command.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, sh, statusesOf, taskOf, warningsOf } from '../support/lab.ts';
import { launcher } from '../support/launcher.ts';
import { fingerprint, git, writeFiles } from '../support/repo.ts';

/** A shell line that tries each of these, and prints those that worked. */
const tryAll = (lines: Record<string, string>) =>
  Object.entries(lines)
    .map(([name, line]) => `(${line}) >/dev/null 2>&1 && echo ${name}`)
    .concat('true')
    .join('; ');

test('no agent, command, setup or verify writes to the repository or the data folder', async () => {
  await using lab = await openLab({ files: { 'a.txt': 'mine\n' } });
  const before = fingerprint(lab.repo);
  const writes = tryAll({
    edit: 'echo x >> $LAB/repo/a.txt',
    add: 'touch $LAB/repo/new.txt',
    remove: 'rm $LAB/repo/a.txt',
    mode: 'chmod 600 $LAB/repo/a.txt',
    branch: 'git -C $LAB/repo branch stray',
    link: 'ln $LAB/repo/a.txt linked.txt',
    rename: 'mv $LAB/repo $LAB/gone',
    parent: 'mv $LAB $LAB-gone',
    config: 'echo >> $LAB/data/config.yaml',
    journal: 'touch $LAB/data/journal.db',
    sibling: 'mkdir ../sibling',
    own: 'echo x > own.txt',
    elsewhere: 'touch $LAB/marks/elsewhere',
  });
  const noted = (name: string) => `(${writes}) > $LAB/marks/${name}`;
  const { json: report } = await lab.run({
    setup: noted('setup'),
    tasks: [sh('agent', noted('agent'), { verify: noted('verify') }), { id: 'command', run: noted('command') }],
  });

  expect(statusesOf(report)).toEqual({ agent: 'done', command: 'done' });
  for (const name of ['setup', 'agent', 'verify', 'command'])
    expect(readFileSync(lab.path('marks', name), 'utf8'), name).toBe('own\nelsewhere\n');
  expect(fingerprint(lab.repo)).toEqual(before);
});

test('from a linked worktree, the main one and its branches are closed too', async () => {
  await using lab = await openLab();
  const linked = lab.path('linked');
  git(lab.repo, 'worktree', 'add', '-q', linked, '-b', 'side');
  const before = [fingerprint(lab.repo), fingerprint(linked)];
  const run = tryAll({
    branch: 'git -C $LAB/linked branch stray',
    main: 'touch $LAB/repo/new.txt',
    linked: 'touch $LAB/linked/new.txt',
    own: 'touch new.txt',
  });
  const { json: report } = await lab.start(['run', lab.plan([{ id: 'a', run }]), '--json'], { cwd: linked }).ended;
  expect(taskOf(report, 'a').receipt.text.trim()).toBe('own');
  expect([fingerprint(lab.repo), fingerprint(linked)]).toEqual(before);
});

test('a failure that the fence caused names `writable` and `fence`, and either lets the resumed run through', async () => {
  await using lab = await openLab({ files: { 'cache/keep': '', 'other/keep': '' } });
  const tasks = [
    { id: 'cache', run: 'echo x > $LAB/repo/cache/x' },
    { id: 'other', run: 'echo x > $LAB/repo/other/x' },
  ];
  const file = lab.plan(tasks);
  const { json: refused } = await lab.fanfold('run', file, '--json');
  expect(statusesOf(refused)).toEqual({ cache: 'failed', other: 'failed' });
  expect(JSON.stringify(taskOf(refused, 'cache'))).toMatch(/`writable`.*`fence: false`/);

  lab.write('plan-1.json', JSON.stringify({ writable: [join(lab.repo, 'cache')], tasks }));
  expect(statusesOf((await lab.resume()).json)).toEqual({ cache: 'done', other: 'failed' });

  lab.configure({ fence: false });
  expect(statusesOf((await lab.resume()).json)).toEqual({ cache: 'done', other: 'done' });
  expect([lab.read('cache/x'), lab.read('other/x')]).toEqual(['x\n', 'x\n']);
});

test("an agent's own keys open the fence for that agent alone, and `fence: false` is shown", async () => {
  await using lab = await openLab({ files: { 'cache/keep': '' } });
  const cmd_template = ['sh', '-c', tryAll({ cache: 'touch $LAB/repo/cache/x', top: 'touch $LAB/repo/x' })];
  const plan = {
    agents: {
      opened: { harness: 'generic', cmd_template, writable: [join(lab.repo, 'cache')] },
      free: { harness: 'generic', cmd_template, fence: false },
    },
    tasks: [
      { id: 'opened', agent: 'opened', prompt: 'Go.' },
      { id: 'free', agent: 'free', prompt: 'Go.' },
      { id: 'command', run: cmd_template },
    ],
  };
  const { json: report } = await lab.run(plan);
  expect(report.tasks.map((task: any) => task.receipt.text.trim())).toEqual(['cache', 'cache\ntop', '']);
  expect(warningsOf(report)).toMatch(/"free".*fence: false/);
});

test.each([
  ['writable: [relative/path]'],
  ['writable: ["/tmp/*"]'],
  ['writable: ["$HOME/x"]'],
  ['writable: [/]'],
  ['writable: [""]'],
  ['fence: sometimes'],
  ['setup_inputs: [/etc/passwd]'],
  ['setup_inputs: [../up]'],
  ['setup_inputs: ["src/[a"]'],
])('%s is an error with its line', async (line) => {
  await using lab = await openLab();
  const file = lab.write('plan.yaml', `setup: "true"\n${line}\ntasks:\n  - { id: a, run: "true" }\n`);
  const { code, stdout, stderr } = await lab.fanfold('validate', file);
  expect(code).toBe(2);
  expect(stdout + stderr).toMatch(new RegExp(`plan.yaml:2:.*${line.split(':')[0]}`));
});

test.each([true, false])('a task cannot steer a run (fence: %s)', async (fence) => {
  await using lab = await openLab();
  const before = fingerprint(lab.repo);
  const fanfold = `ELECTRON_RUN_AS_NODE=1 '${process.execPath}' '${launcher}'`;
  const acts = ['apply $FANFOLD_RUN a', 'undo $FANFOLD_RUN', 'revise $FANFOLD_RUN a more', 'stop $FANFOLD_RUN', 'gc'];
  const { json: report } = await lab.run({
    fence,
    tasks: [
      sh('a', 'echo a > a.txt'),
      { id: 'b', depends_on: ['a'], run: `${acts.map((act) => `${fanfold} ${act} 2>&1`).join('; ')}; true` },
    ],
  });
  expect(statusesOf(report)).toEqual({ a: 'done', b: 'done' });
  expect(taskOf(report, 'b').receipt.text.match(/part of a task in a Fanfold run/g)).toHaveLength(acts.length);
  expect(lab.launches()).toEqual(['a']);
  expect(fingerprint(lab.repo)).toEqual(before);
});

test('a setup cannot empty the folder that a linked node_modules leads to', async () => {
  await using lab = await openLab({ files: { 'package.json': '{}', '.gitignore': 'node_modules/\n' } });
  writeFiles(lab.path('shared'), { 'pad/index.js': 'x\n' });
  lab.shell('ln -s $LAB/shared node_modules');
  const tasks = [{ id: 'a', run: 'rm -rf node_modules/*' }];
  for (const plan of [{ tasks }, { setup: 'rm -rf node_modules/*', tasks }]) {
    expect(statusesOf((await lab.run(plan)).json)).toEqual({ a: 'done' });
    expect(existsSync(lab.path('shared', 'pad', 'index.js'))).toBe(true);
  }
});

test.runIf(process.platform === 'linux')('with no fence, commands warn and Claude Code waits for a yes', async () => {
  await using lab = await openLab();
  lab.write('bin/bwrap', '#!/bin/sh\necho "bwrap: No permissions to create a new namespace" >&2; exit 1\n', 0o755);
  lab.env.PATH = `${lab.path('bin')}:${lab.env.PATH}`;
  const answer = JSON.stringify({ type: 'result', subtype: 'success', result: 'ok', usage: { input_tokens: 1 } });
  const bin = lab.write('claude', `#!/bin/sh\necho $FANFOLD_TASK >> $LAB/launches; echo '${answer}'\n`, 0o755);
  const claude = { harness: 'claude', bin };
  lab.configure({ agents: { runs: claude, reads: { ...claude, allowed_tools: ['Read'] } } });
  const tasks = [
    { id: 'runs', agent: 'runs', prompt: 'Go.' },
    { id: 'reads', agent: 'reads', prompt: 'Go.' },
    { id: 'command', run: 'true' },
  ];

  // A plan comes with the repository, so it cannot speak for the person.
  for (const plan of [{ fence: false, tasks }, { tasks }]) {
    const { json: report } = await lab.run(plan);
    expect(statusesOf(report)).toEqual({ runs: 'failed', reads: 'done', command: 'done' });
    expect(JSON.stringify(taskOf(report, 'runs'))).toMatch(/No permissions.*AppArmor.*`fence: false` in your own/);
  }
  expect(warningsOf(await lab.status())).toMatch(/Tasks run with no fence/);
  expect(lab.launches()).toEqual(['reads', 'reads']);
  expect((await lab.fanfold('doctor')).stdout).toMatch(/fence.*bubblewrap does not work here/is);

  lab.configure({ fence: false });
  expect((await lab.resume()).code).toBe(0);
  // The doctor's calls have no task.
  expect(lab.launches().filter(Boolean)).toEqual(['reads', 'reads', 'runs']);
});
