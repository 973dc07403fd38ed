import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { describeRepository } from '../../src/main/git/describe-repository.ts';
import { findRepository } from '../../src/main/git/repository.ts';
import { fingerprint, makeRepo } from '../support/repo.ts';
import { type Lab, openLab } from './lab.ts';

function putGitOnPath(lab: Lab, script?: string) {
  const bin = lab.scratch.path('bin');
  mkdirSync(bin);
  if (script) writeFileSync(join(bin, 'git'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  vi.stubEnv('PATH', bin);
}

test('a subfolder, even through a link, leads to the whole repository and a prefix', async () => {
  const lab = openLab({ 'apps/web/a.txt': 'a\n', 'top.txt': 'top\n' });
  vi.stubEnv('EDITOR', 'vi');
  vi.stubEnv('PAGER', 'less');
  symlinkSync(join(lab.top, 'apps'), lab.scratch.path('link'));
  expect(await findRepository(lab.scratch.path('link', 'web'))).toEqual({ top: lab.top, prefix: 'apps/web/' });
  expect(await findRepository(lab.top)).toEqual({ top: lab.top, prefix: '' });
  expect((await lab.roundTrip('cd apps/web; cp ../../top.txt a.txt')).paths).toEqual(['apps/web/a.txt']);
});

test('what is not a checkout is refused with a next step', async () => {
  const lab = openLab();
  const cases = {
    'does not exist': lab.scratch.path('missing'),
    'is a file': join(lab.top, 'a.txt'),
    'not a git repository': lab.scratch.path('home'),
    'bare repository': makeRepo(lab.scratch.path('bare'), null, ['--bare']),
    '.git folder': join(lab.top, '.git'),
  };
  for (const [words, dir] of Object.entries(cases)) {
    await expect(findRepository(dir)).rejects.toMatchObject({
      code: 'not_a_repository',
      message: expect.stringContaining(words),
      next: expect.any(String),
    });
  }
});

test("another user's repository is refused with the command that trusts it", async () => {
  const lab = openLab();
  const real = lab.user('command -v git').trim();
  putGitOnPath(lab, `GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec '${real}' "$@"`);
  await expect(findRepository(lab.top)).rejects.toMatchObject({
    code: 'not_a_repository',
    next: expect.stringContaining(`safe.directory '${lab.top}'`),
  });
});

test.each([
  ['missing', undefined, 'not found'],
  ['too old', 'echo git version 2.34.1', '2.34 is too old'],
])('a git that is %s is named as the cause', async (_, script, words) => {
  const lab = openLab();
  putGitOnPath(lab, script);
  await expect(findRepository(lab.top)).rejects.toMatchObject({ code: 'git', message: expect.stringContaining(words) });
});

test('describing a repository writes nothing and runs nothing from it', async () => {
  const lab = openLab({ '.gitattributes': '*.txt filter=a=b\n', 'a.txt': 'a\n', 'b.txt': 'b\n', c: 'c\n' });
  const ran = lab.scratch.path('ran');
  lab.user(`
    echo new > c; git add c; mkdir new; echo 1 > new/1; echo 2 > new/2; echo x > x.global
    for key in filter.a=b.clean filter.a=b.process core.fsmonitor; do git config $key "touch '${ran}'"; done
    git config filter.a=b.required true; touch -t 200101010000 a.txt; echo B > b.txt`);
  const before = fingerprint(lab.top);
  expect(await describeRepository(lab.top)).toEqual({ branch: 'main', uncommitted: 4 });
  expect(fingerprint(lab.top)).toEqual(before);
  expect(existsSync(ran)).toBe(false);
});

test('a new repository has its branch, and a detached HEAD has none', async () => {
  const lab = openLab(null);
  expect(await describeRepository(lab.top)).toEqual({ branch: 'main', uncommitted: 0 });
  lab.user('git commit -q --allow-empty -m start; git switch -q --detach');
  expect(await describeRepository(lab.top)).toEqual({ branch: undefined, uncommitted: 0 });
});
