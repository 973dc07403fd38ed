// Cases in which a result could pass for more than it is, or a secret or a person's edit could get away.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, sh, taskOf } from '../support/lab.ts';
import { makeRepo, writeFiles } from '../support/repo.ts';

test('a `verify` does not pass on the old packages when their manager is missing', async () => {
  await using lab = await openLab({ files: { 'package.json': '{}', 'bun.lock': '', '.gitignore': 'node_modules\n' } });
  writeFiles(lab.repo, { 'node_modules/old/index.js': '' });
  const { json } = await lab.run([sh('a', `echo '{"dependencies":{"new":"1"}}' > package.json`, { verify: 'true' })]);
  expect(taskOf(json, 'a').error).toMatchObject({ code: 'verify', message: expect.stringMatching(/bun: .*not found/) });
});

test('what a task prints of a copied file is masked', async () => {
  await using lab = await openLab({ files: { '.gitignore': '.env\nkey.json\n' } });
  writeFiles(lab.repo, {
    '.env': 'PORT=3000\nDB_PASSWORD="open sesame 7"\n',
    'key.json': '{"id": "q7Lm2Xw9Rt4Zb8Kc1Vn5"}',
  });
  const { json } = await lab.run({ copy: ['.env', 'key.json'], tasks: [sh('a', 'cat .env key.json')] });
  expect(taskOf(json, 'a').receipt.text.trim()).toBe(
    'PORT=3000\nDB_PASSWORD="[DB_PASSWORD masked]"\n{"id": "[id masked]"}',
  );
});

test('a reused run tests the folder as it is now', async () => {
  await using lab = await openLab({ files: { ok: '' } });
  const tasks = [sh('a', 'true', { isolation: 'none', verify: 'test -e ok' })];
  expect((await lab.run(tasks)).code).toBe(0);
  lab.shell('rm ok');
  expect([(await lab.run(tasks, '--reuse', 'last')).json.status, lab.launches()]).toEqual(['failed', ['a']]);
});

test('an answer about code that has been revised is not carried over', async () => {
  await using lab = await openLab();
  await lab.run([sh('write', 'echo x >> a.txt'), sh('audit', 'wc -l < a.txt', { depends_on: ['write'] })]);
  await lab.fanfold('revise', 'last', 'write', 'More.');
  expect(taskOf((await lab.resume('--carry')).json, 'audit').receipt.text.trim()).toBe('2');
});

test('a script that also works in another repository has this one’s result tested', async () => {
  await using lab = await openLab({ files: { '.flow.yaml': 'fanfold: { verify: test ! -e bad }' } });
  makeRepo(lab.path('other'));
  const calls = ['.', '../other'].map(
    (workspace) => `await wf.code('SH echo > bad', { agent: 'sh', isolation: 'worktree', workspace: '${workspace}' });`,
  );
  const { json } = await lab.fanfold(
    'run',
    lab.write('both.mjs', `export default async (wf) => { ${calls.join('')} }`),
    '--json',
  );
  expect([json.status, json.error?.code]).toEqual(['failed', 'verify']);
});

test('a script that is resumed in a renamed repository pays for no call again', async () => {
  await using lab = await openLab();
  const text = `export default async (wf) => { for (const line of ['true', 'test -e $LAB/marks/go']) await wf.code('SH ' + line, { agent: 'sh', isolation: 'worktree' }); }`;
  expect((await lab.fanfold('run', lab.write('flow.mjs', text))).code).toBe(1);
  renameSync(lab.repo, lab.path('renamed'));
  lab.mark('go');
  const { code } = await lab.start(['resume', 'last'], { cwd: lab.path('renamed') }).ended;
  expect([code, lab.launches().length, new Set(lab.launches()).size]).toEqual([0, 3, 2]);
});

test('a mend is not paid for again when more tasks have finished', async () => {
  await using lab = await openLab();
  lab.configure({
    agents: {
      coder: {
        harness: 'generic',
        bin: '',
        cmd_template: ['sh', '-c', 'echo mend >> $LAB/launches; rm bad; echo Done.'],
      },
    },
  });
  const tasks = [sh('a', 'echo > bad'), sh('b', 'test -e $LAB/marks/go && echo b > b.txt')];
  await lab.run({ concurrency: 1, verify: 'test ! -e bad', retries: 1, tasks });
  lab.mark('go');
  const { json } = await lab.resume();
  expect([json.status, json.verify.passed, lab.launches()]).toEqual(['completed', true, ['a', 'b', 'mend', 'b']]);
  await lab.fanfold('apply', 'last');
  expect(lab.shell('ls b*')).toBe('b.txt');
});

test('gc keeps a checkout that the person has worked in', async () => {
  await using lab = await openLab();
  await lab.run([sh('a', 'echo a > a.txt')]);
  const { dir } = (await lab.fanfold('checkout', 'last', '--json')).json;
  await lab.fanfold('apply', 'last');
  const removed = async () => (await lab.fanfold('gc', '--older-than', '0', '--json')).json.freed.runs.length;
  writeFileSync(join(dir, 'a.txt'), 'mine\n');
  expect(await removed()).toBe(0);
  writeFileSync(join(dir, 'a.txt'), 'a\n');
  expect(await removed()).toBe(1);
});
