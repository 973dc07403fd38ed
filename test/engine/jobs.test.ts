import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { audit, auditFiles, migration, PACKAGES, packageFiles } from '../support/jobs.ts';
import { openLab, taskOf } from '../support/lab.ts';

const itemsOf = (report: any, group: string) => report.tasks.filter((task: any) => task.group === group);

test('an overnight migration outlasts a spent quota and a kill, and pays for nothing twice', async () => {
  await using lab = await openLab({ files: packageFiles });
  const run = lab.startRun(migration);
  const count = (type: string) => lab.events().filter((event) => event.type === type).length;
  await expect.poll(lab.launches).toContain('migrate[30]');
  // The scout and the first thirty.
  await expect.poll(() => count('task.finished'), { interval: 200 }).toBe(31);
  await expect.poll(async () => taskOf(await lab.status(), 'migrate').status).toBe('waiting');
  expect(taskOf(await lab.status(), 'migrate[59]').waiting.message).toContain('Quota exceeded');
  run.child.kill('SIGKILL');
  await run.ended;
  const before = await lab.interrupted();

  lab.mark('refilled');
  const { code, json } = await lab.resume();
  expect([code, json.status, taskOf(json, 'changelog').status]).toEqual([1, 'failed', 'skipped']);
  const items = itemsOf(json, 'migrate');
  expect(items.map(({ item, status }: any) => [item, status])).toEqual(
    PACKAGES.map((name) => [name, name === 'pkg-41' ? 'failed' : 'done']),
  );
  expect(taskOf(json, 'migrate[41]').error).toMatchObject({
    code: 'verify',
    message: expect.stringContaining('native addon'),
  });
  expect(readFileSync(lab.path('paid'), 'utf8').trim().split('\n').sort()).toEqual(PACKAGES);
  expect(items.slice(0, 30)).toEqual(itemsOf(before, 'migrate').slice(0, 30));
  expect(json.spend.input_tokens - before.spend.input_tokens).toBe(30_000);
  expect(json.budget).toMatchObject({ max_tokens: 100_000, over_tokens: 0 });

  const { stdout } = await lab.fanfold('status', 'last');
  expect(stdout).toMatch(/✗ failed +migrate .*59 of 60 done · 1 failed/);
  expect(stdout).toMatch(/✓ done +migrate\[40\] +pkg-40 /);
  expect(stdout).toMatch(
    /migrate\[41\] \(pkg-41\) failed \(verify\): `cd packages\/pkg-41 && sh test.sh`.*native addon/s,
  );
  expect((await lab.fanfold('apply', 'last', '--json')).json.files).toHaveLength(59);
}, 240_000);

test('an audit by eight read-only reviewers runs one fix for each confirmed finding', async () => {
  await using lab = await openLab({ files: auditFiles });
  const { agents } = JSON.parse(readFileSync(`${lab.home}/config.yaml`, 'utf8'));
  const { code, json } = await lab.run(audit({ ...agents.fake, sandbox: 'read-only' }));

  expect([code, json.status]).toEqual([0, 'completed']);
  const reviews = itemsOf(json, 'review').map(({ receipt }: any) => receipt);
  expect(reviews.map(({ value }: any) => value.findings.length)).toEqual([2, 0, 0, 1, 0, 0, 1, 1]);
  expect(reviews.filter(({ patch }: any) => patch.changed)).toEqual([]);
  expect(
    itemsOf(json, 'fix').map(({ item, status, receipt }: any) => [item.file, status, receipt?.patch.files]),
  ).toEqual([
    ['src/auth.js', 'done', ['src/auth.js']],
    ['src/auth.js', 'skipped', undefined],
    ['src/export.js', 'done', ['src/export.js']],
    ['src/sync.js', 'skipped', undefined],
    ['src/upload.js', 'done', ['src/upload.js']],
  ]);
  expect(lab.launches()).toHaveLength(11);
  expect(taskOf(json, 'check').receipt.text).toBe('src/auth.js\nsrc/export.js\nsrc/upload.js\n');
});
