import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { writeApply } from '../../src/main/git/apply.ts';
import { listApplies, recoverApplies } from '../../src/main/git/recover.ts';
import { planUndo } from '../../src/main/git/undo.ts';
import { fingerprint, writeFiles } from '../support/repo.ts';
import { type Lab, openLab, read } from './lab.ts';

async function openApply() {
  const lab = openLab({ edited: 'old\n', 'folder/x': 'x\n', file: 'file\n', 'private/gone': 'gone\n' });
  lab.user('chmod 600 edited private/gone; chmod 700 private');
  const { commit } = await lab.task(`
    echo new > edited; rm -r folder file private; echo now > folder
    mkdir -p file new/deep; echo in > file/in; ln -s ../../edited new/deep/link`);
  return { lab, commit };
}

async function killWriter(lab: Lab, job: object) {
  const script = join(import.meta.dirname, 'killed-writer.ts');
  const { signal, stderr } = await execa(process.execPath, [script, JSON.stringify({ store: lab.store, ...job })], {
    env: { PATH: process.env.PATH, HOME: process.env.HOME, ELECTRON_RUN_AS_NODE: '1' },
    extendEnv: false,
    reject: false,
  });
  expect(signal, stderr).toBe('SIGKILL');
}

test('an apply killed at any point is taken back whole, with no temporary file left', async () => {
  const { lab, commit } = await openApply();
  const before = fingerprint(lab.top);
  const plan = await lab.plan(commit);
  const points = ['deleted private/gone', 'drafted file/in', 'renamed file/in', 'drafted folder', 'written'];
  for (const dieAt of ['journaled', ...points, 'drafted new/deep/link']) {
    await killWriter(lab, { plan, applyId: 'x', dieAt });
    if (dieAt !== 'journaled') expect(fingerprint(lab.top)).not.toEqual(before);
    expect(await recoverApplies(lab.store)).toEqual([{ applyId: 'x', action: 'apply', kept: [] }]);
    expect(fingerprint(lab.top), dieAt).toEqual(before);
  }
  expect(await recoverApplies(lab.store)).toEqual([]);
  expect(listApplies(lab.store)).toEqual([]);
});

test('a file that the user edits after the crash is kept and named', async () => {
  const { lab, commit } = await openApply();
  await killWriter(lab, { plan: await lab.plan(commit), applyId: 'x', dieAt: 'renamed folder' });
  writeFiles(lab.top, { edited: 'mine\n' });
  expect(await recoverApplies(lab.store)).toMatchObject([{ kept: ['edited'] }]);
  expect(lab.user('git status --porcelain')).toBe(' M edited\n');
  expect(read(lab.top, 'edited')).toBe('mine\n');
});

test('an undo that is killed goes back to the applied state, and can be done again', async () => {
  const { lab, commit } = await openApply();
  const before = fingerprint(lab.top);
  const { applyId } = await lab.apply(commit);
  const applied = fingerprint(lab.top);
  await killWriter(lab, { action: 'undo', plan: await planUndo(lab.store, applyId), applyId, dieAt: 'renamed file' });
  await expect(writeApply(lab.store, await lab.plan(commit), 'next')).rejects.toMatchObject({ code: 'refused' });
  expect(await recoverApplies(lab.store)).toEqual([{ applyId, action: 'undo', kept: [] }]);
  expect(fingerprint(lab.top)).toEqual(applied);
  await lab.undo(applyId);
  expect(fingerprint(lab.top)).toEqual(before);
});

test('a disk that fills up in the middle of an apply is named, and the apply is taken back', async () => {
  const { lab, commit } = await openApply();
  const before = fingerprint(lab.top);
  const writing = writeApply(lab.store, await lab.plan(commit), 'x', (point, path) => {
    if (point === 'drafted' && path === 'folder') throw Object.assign(new Error('no space'), { code: 'ENOSPC' });
  });
  await expect(writing).rejects.toMatchObject({ code: 'workspace', message: 'The disk is full.' });
  expect(fingerprint(lab.top)).toEqual(before);
});
