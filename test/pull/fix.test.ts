// Rounds of fixes, on the stand-in for GitHub.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startGitHub } from '../support/github.ts';
import { git } from '../support/repo.ts';
import { labOn } from './support.ts';

// It does what a prompt has between `DO` and `END`, and settles a conflict by keeping both sides.
const AGENT = `#!/bin/sh
prompt=$(cat)
echo "$FANFOLD_TASK" >>"$LAB/launches"
await() { : >"$LAB/marks/waits"; until [ -e "$LAB/marks/$1" ]; do sleep 0.03; done; }
case $prompt in *"Resolve them first"*) sed -i '/^[<=>]\\{7\\}/d' a.txt;; esac
eval "$(printf '%s\\n' "\${prompt##*Then you were asked:}" | sed -n 's/.*DO \\(.*\\) END.*/\\1/p')"
echo Done.
`;

async function opened(forge: Awaited<ReturnType<typeof startGitHub>>, plan: object = {}) {
  const lab = await labOn(forge, { files: { 'a.txt': 'old\n' } });
  lab.configure({ agents: { sh: { cmd_template: [lab.write('agent', AGENT, 0o755)] } } });
  const tasks = [{ id: 'a', agent: 'sh', prompt: 'DO echo ours > a.txt; touch junk END' }];
  const { run_id: runId } = (await lab.run({ ...plan, tasks })).json;
  const { branch } = (await lab.pr(runId)).json;
  const ask = (line: string) => forge.review('mate', 1, [{ path: 'a.txt', line: 1, body: `DO ${line} END` }]);
  return { ...lab, runId, branch, ask, pushed: (path: string) => git(forge.bare, 'show', `${branch}:${path}`) };
}

test('a killed round goes on, a teammate’s clash with it is merged, and so is a base that conflicts', async () => {
  await using forge = await startGitHub();
  await using lab = await opened(forge, { verify: '! grep -q "<<<" a.txt' });
  for (const line of ['echo no > resolved', 'echo no > also']) await lab.ask(line);
  await lab.ask('await go; rm junk; echo fixed > a.txt');
  for (const line of ['echo no > resolved', 'echo no > also']) forge.resolve(`DO ${line} END`);
  const first = lab.start(['pr', lab.runId, '--fix']);
  await lab.awaitMark('waits');
  expect((await lab.pr(lab.runId, '--fix')).json.error.message).toContain('being fixed or watched already');
  first.child.kill('SIGKILL');
  await expect.poll(() => [...lab.strays(), ...lab.owners()]).toEqual([]);

  const theirs = lab.teammatePushes(lab.branch, { 'a.txt': 'theirs\n' });
  lab.mark('go');
  const fixed = await lab.pr(lab.runId, '--fix');
  expect([fixed.code, fixed.json.comments.map(({ state }: any) => state)], fixed.stderr).toEqual([
    0,
    ['resolved', 'resolved', 'answered'],
  ]);
  expect([lab.pushed('a.txt'), git(forge.bare, 'rev-parse', `${lab.branch}^1`)]).toEqual(['theirs\nfixed', theirs]);

  const [before, base] = [lab.tipOf(lab.branch), lab.teammatePushes('main', { 'a.txt': 'base\n', 'new.txt': 'new\n' })];
  const merged = await lab.pr('last', '--fix');
  expect([merged.code, merged.json.conflicts], merged.stderr).toEqual([0, []]);
  expect(git(forge.bare, 'log', '-1', '--format=%P %s', lab.branch)).toBe(
    `${before} ${base} Merge main into ${lab.branch}`,
  );
  expect([lab.pushed('a.txt'), git(forge.bare, 'ls-tree', '--name-only', lab.branch)]).toEqual([
    'theirs\nfixed\nbase',
    'a.txt\nnew.txt',
  ]);
  expect(lab.launches()).toHaveLength(5);

  // Neither the run nor a follow-up, which both still have `junk` and the first a.txt, takes the fixes back.
  expect((await lab.pr(lab.runId, '--check')).json.commits).toEqual([]);
  await lab.fanfold('followup', lab.runId, 'DO touch b.txt END');
  // A watch pushes it first, and then waits for its checks.
  const watch = lab.start(['pr', 'last', '--watch']);
  await expect.poll(watch.stderr).toMatch(/no check has reported|fanfold:/);
  expect(git(forge.bare, 'show', '--format=', '--name-only', lab.branch), watch.stderr()).toBe('b.txt');

  // Another thread knows what has been answered. A run that failed with nothing does not count as pushed.
  await lab.fanfold('do', '--agent', 'sh', '--pr', '1', 'DO exit 1 END');
  expect((await lab.pr('last', '--show')).json.comments.at(-1).state).toBe('answered');
  expect((await lab.pr('last')).json.error.message).toContain('nothing to push');
});

test('a fix that fails verify is not pushed, a spent budget stops a round, and nothing is handled twice', async () => {
  await using forge = await startGitHub();
  await using lab = await opened(forge, { verify: 'test ! -e bad', retries: 0, budget: { max_tokens: 1005 } });
  const tip = lab.tipOf(lab.branch);
  await lab.ask('touch bad');
  const poor = await lab.pr(lab.runId, '--fix');
  expect([poor.code, poor.json.error.code, lab.launches()], poor.stderr).toEqual([1, 'budget', ['a']]);

  const fix = () => lab.pr(lab.runId, '--fix', '--max-tokens', '100k');
  for (const _ of [1, 2])
    expect([(await fix()).json.error.code, lab.launches(), lab.tipOf(lab.branch)]).toEqual(['verify', ['a', 'a'], tip]);
  expect((await lab.fanfold('inbox', '--json')).json.needs_you).toMatchObject([
    { run_id: lab.runId, reason: 'pull_request' },
  ]);

  // The agent finds nothing to change. That round does not hide the one which the comment still waits for.
  await forge.check(tip, 'unit', false, 'It timed out');
  expect((await fix()).json.error.code).toBe('verify');
  forge.resolve('DO touch bad END');
  for (const _ of [1, 2])
    expect([(await fix()).json.error.message, lab.launches().length]).toEqual([
      expect.stringContaining('has had its turn'),
      3,
    ]);

  await lab.ask('touch later');
  await lab.fanfold('add', lab.runId, 'DO await go END', '--agent', 'sh', '--detach', '--max-tokens', '100k');
  await lab.awaitMark('waits');
  expect((await fix()).json.error.remedy).toEqual({ kind: 'wait_or_stop', runId: lab.runId });
});

test('a detached watch outlasts a fault of the forge, ends after its rounds, and can be stopped', async () => {
  await using forge = await startGitHub();
  await using lab = await opened(forge);
  const inbox = async () => (await lab.fanfold('inbox', '--json')).json;
  const watch = () => lab.pr(lab.runId, '--watch', '--detach', '--rounds', '1');
  expect((await watch()).json).toMatchObject({ watched: true });
  expect((await inbox()).running).toMatchObject([{ run_id: lab.runId }]);
  expect((await lab.fanfold('stop', lab.runId)).stderr).toContain('no longer watched');
  expect((await inbox()).running).toEqual([]);

  lab.configure({ notify: ['sh', '-c', 'cat >> "$LAB/told"'] });
  await watch();
  forge.faults.push({ when: /reviews/, status: 503, times: 4 });
  await forge.check(lab.tipOf(lab.branch), 'unit', false, 'DO echo better > a.txt END');
  await expect.poll(() => lab.pushed('a.txt'), { interval: 300 }).toBe('better');
  await forge.check(lab.tipOf(lab.branch), 'unit', false, 'DO echo best > a.txt END');
  await expect
    .poll(() => lab.events().at(-1).problem?.message, { interval: 300 })
    .toBe('After 1 round it still has 1 failed check.');
  await expect.poll(async () => (await inbox()).needs_you).toMatchObject([{ reason: 'pull_request' }]);
  expect(lab.launches()).toHaveLength(2);
  await expect
    .poll(() => readFileSync(lab.path('told'), 'utf8'))
    .toMatch(/"event":"pull_request".*It needs you\. After 1 round/);

  await lab.fanfold('followup', 'last', 'DO cp a.txt saw.txt END');
  expect((await lab.fanfold('diff', 'last', '--json')).json.files).toMatchObject([{ path: 'saw.txt' }]);
  expect((await lab.pr('last')).json).toMatchObject({ number: 1, commits: [{}] });
  expect([lab.pushed('a.txt'), lab.pushed('saw.txt')]).toEqual(['better', 'better']);
});
