import { expect, test } from 'vitest';
import { openReview } from '../landing/support.ts';
import { type Lab, openLab } from '../support/lab.ts';

const files = { 'n.txt': Array.from({ length: 30 }, (_, at) => `${at + 1}\n`).join(''), 'mine.txt': 'old\n' };
const turn = (title: string, line: string, total: number) => `${title}\nSH thread 7; ${line}; answer Done ${total}`;
const start = async (lab: Lab, line: string, ...args: string[]) =>
  (await lab.fanfold('do', turn('First', line, 100), '--agent', 'fake', '--json', ...args)).json;
const follow = async (lab: Lab, run: string, ...args: Parameters<typeof turn>) =>
  (await lab.fanfold('followup', run, turn(...args), '--json')).json;
const changedLines = (patch: string) => patch.match(/^[+-][^+-].*/gm);

test('after an apply less a hunk and an edit, a follow-up sees the edit and not the hunk, and is told of both', async () => {
  await using lab = await openLab({ files });
  const first = await start(lab, "sed -i 's/^2$/two/; s/^29$/unwanted/' n.txt");
  {
    using review = await openReview(lab, first.run_id);
    await review.tick('n.txt', false, { hunk: 1 });
  }
  await lab.fanfold('apply', 'last');
  lab.shell('echo edited > mine.txt');

  const second = await follow(lab, 'last', 'Second', "cat n.txt mine.txt > $LAB/saw; sed -i 's/^two$/TWO/' n.txt", 130);
  expect(second).toMatchObject({
    status: 'completed',
    follows: first.run_id,
    thread: first.run_id,
    spend: { input_tokens: 30 },
  });
  expect(lab.shell('cat $LAB/saw')).toMatch(/^1\ntwo\n.*\n29\n30\nedited$/s);
  expect(lab.promptOf('second')).toMatch(/left this part.*\+unwanted.*Meanwhile.*-old\n\+edited/s);
  expect(changedLines(lab.patchOf(second, 'second'))).toEqual(['-two', '+TWO']);
  expect(changedLines((await lab.fanfold('diff', 'last', '--thread')).stdout)).toEqual(['-2', '+TWO']);

  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expect(changedLines(lab.shell('git diff'))).toEqual(['-old', '+edited', '-2', '+TWO']);
  expect(lab.shell('git status --porcelain')).toBe('M mine.txt\n M n.txt');
  expect((await lab.fanfold('inbox', '--json')).json).toEqual({ needs_you: [], running: [], ready: [] });
});

test('an unapplied result goes on top, also through a mend, and applying the earlier run first is no conflict', async () => {
  await using lab = await openLab({ files });
  const line =
    'p=$(cat); case $FANFOLD_TASK in first) sed -i s/^2$/two/ n.txt;; second) sed -i s/^two$/bad/ n.txt; echo "$p" > $LAB/told;; mend) sed -i s/^bad$/TWO/ n.txt;; esac; echo Said plum.';
  lab.configure({ agents: { sh: { cmd_template: ['sh', '-c', line] } } });
  const first = (await lab.fanfold('do', 'First', '--agent', 'sh', '--verify', '! grep bad n.txt', '--json')).json;
  const second = (await lab.fanfold('followup', 'last', 'Second', '--json')).json;
  expect(second).toMatchObject({ status: 'completed', verify: { passed: true, failures: 1 } });
  // It has no session, so it is told what one would hold.
  expect(lab.shell('cat $LAB/told')).toMatch(/> First.*> Said plum\..*Second.*put on top/s);
  expect((await lab.fanfold('inbox', '--json')).json.ready).toMatchObject([
    { run_id: second.run_id, verify: 'passed' },
  ]);

  await lab.fanfold('apply', first.run_id);
  expect((await lab.fanfold('apply', second.run_id)).code).toBe(0);
  expect(changedLines(lab.shell('git diff'))).toEqual(['-2', '+TWO']);
});

test('a session takes one call at a time, a second try does not build on the first, and a thread outlasts gc', async () => {
  await using lab = await openLab({ files });
  const first = await start(lab, 'echo 1 > first.txt');
  const busy = { code: 1, stderr: expect.stringContaining("the same agent's session") };
  const slow = turn('Slow', 'mark in; await go; echo 2 > slow.txt', 150);
  const twice = [1, 2].map(() => lab.fanfold('followup', first.run_id, slow));
  expect(await Promise.race(twice)).toMatchObject(busy);
  await lab.awaitMark('in');
  expect(await lab.fanfold('followup', first.run_id, 'More')).toMatchObject(busy);
  expect(await lab.fanfold('revise', first.run_id, 'first', 'More')).toMatchObject(busy);
  // Also once the first run is live again, and its owner answers.
  const live = lab.fanfold(
    'add',
    first.run_id,
    'Wait\nSH mark live; await go; thread 8; answer Done 0',
    '--agent',
    'fake',
  );
  await lab.awaitMark('live');
  expect(await lab.fanfold('revise', first.run_id, 'first', 'More')).toMatchObject(busy);
  lab.mark('go');
  await Promise.all([...twice, live]);

  const other = await follow(lab, first.run_id, 'Other', 'echo 3 > other.txt', 170);
  expect(other.spend.input_tokens).toBe(20);
  expect(other.tasks[0].receipt.patch.files).toEqual(['first.txt', 'other.txt']);
  expect(lab.promptOf('other')).toMatch(/also asked.*> Slow/s);

  // The agent reports the session's total, of which the follow-ups have counted 70.
  const revised = await lab.fanfold('revise', first.run_id, 'first', turn('Again', 'true', 175), '--json');
  expect(revised.json.spend.input_tokens).toBe(105);

  lab.backdate(first.run_id);
  expect((await lab.fanfold('gc', '--force', '--json')).json.freed.runs).toEqual([first.run_id]);
  expect(await lab.fanfold('followup', first.run_id, 'More')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('`fanfold gc`'),
  });
  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expect(lab.shell('git status --porcelain')).toBe('?? first.txt\n?? other.txt');
});

test('an apply that needs an earlier run, which has been undone, names that run', async () => {
  await using lab = await openLab({ files });
  const first = await start(lab, "sed -i 's/^2$/two/' n.txt");
  await lab.fanfold('apply', 'last');
  await follow(lab, 'last', 'Second', "sed -i 's/^two$/TWO/' n.txt", 130);
  await lab.fanfold('undo');
  expect((await lab.fanfold('apply', 'last')).stderr).toContain(`Apply that first: \`fanfold apply ${first.run_id}\``);
  await lab.fanfold('apply', first.run_id);
  lab.shell("sed -i 's/^two$/mine/' n.txt");
  expect((await lab.fanfold('apply', 'last')).stderr).toContain('Put your own changes');
});
