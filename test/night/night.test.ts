// npm test -- --full engine night
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { labOn } from '../pull/support.ts';
import { startGitea } from '../support/gitea.ts';
import { taskOf } from '../support/lab.ts';
import { fingerprint, git } from '../support/repo.ts';
import { AT_THE_KILL, files, PACKAGES, plan } from './shop.ts';

const PRICE = { input: 3, output: 15 };
const SLOWLY = { timeout: 600_000, interval: 500 };

test('a night of faults ends in a pull request that passes, with each reply paid for once', {
  tags: 'full',
  timeout: 1_200_000,
}, async () => {
  await using forge = await startGitea();
  await using lab = await labOn(forge, { real: true, files });
  lab.shell('npm install --no-audit --no-fund; git add -A; git commit -qm Lock; git push -q');
  const claude = { harness: 'claude', bin: 'claude', price: PRICE };
  lab.configure({ ...forge.config, agents: { claude, coder: claude, codex: { price: PRICE } } });
  const untouched = () => [
    fingerprint(lab.repo, { skip: ['.git'] }),
    git(lab.repo, 'rev-parse', 'HEAD'),
    git(lab.repo, 'status', '--porcelain'),
  ];
  const before = untouched();

  expect((await lab.run(plan, '--detach')).json.status).toBe('running');
  const waiting = () =>
    lab
      .strays()
      .flatMap((pid) => /^waits-(.*?)\0/.exec(commandOf(pid))?.[1] ?? [])
      .sort();
  await expect.poll(waiting, SLOWLY).toEqual(AT_THE_KILL);
  process.kill(lab.ownerPid()!, 'SIGKILL');
  await lab.interrupted();
  await expect.poll(lab.strays).toEqual([]);

  const status = async () => (await lab.status()).status;
  await lab.resume('--detach');
  await expect.poll(status, SLOWLY).toBe('failed');
  expect(taskOf(await lab.status(), 'by-codex[22]').error).toMatchObject({
    code: 'auth',
    next: expect.stringContaining('login'),
  });
  await lab.resume('--detach');
  await expect.poll(status, SLOWLY).not.toBe('running');

  const report = await lab.status();
  expect([report.status, report.error, report.verify.passed]).toEqual(['completed', null, true]);
  expect(taskOf(report, 'mend').status).toBe('done');
  const endings = lab.events().flatMap(({ type, problem }) => (type === 'attempt.ended' && problem?.code) || []);
  expect(endings).toEqual(expect.arrayContaining(['rate_limit', 'outage', 'auth', 'interrupted']));

  // Two replies for each package, and two for the mend.
  const replies = lab.served().length;
  expect(replies).toBe(2 * PACKAGES.length + 2);
  expect(report.spend).toEqual({
    input_tokens: 1000 * replies,
    cached_input_tokens: 0,
    output_tokens: 50 * replies,
    usd: expect.closeTo((replies * (1000 * PRICE.input + 50 * PRICE.output)) / 1e6, 6),
  });

  const { json: pull, stderr } = await lab.pr('last');
  expect(
    (await forge.pulls()).map(({ title }) => title),
    stderr,
  ).toEqual(['Move to ES modules']);
  const clone = lab.clone(pull.branch);
  lab.shell(
    `cd ${clone}; npm ci --no-audit --no-fund; npm test; ls -d node_modules/ant node_modules/bee; ! grep -r exports packages`,
  );
  expect([untouched(), lab.strays(), lab.owners()]).toEqual([before, [], []]);
});

function commandOf(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}
