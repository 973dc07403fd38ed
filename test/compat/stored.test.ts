import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { MIGRATIONS } from '../../src/main/journal/migrations.ts';
import { openLab, statusesOf, taskOf } from '../support/lab.ts';
import { archives, pack, readBack, unpack } from './stored.ts';

const current = join(archives, `format-${MIGRATIONS.length}.tar.gz`);

test('the current format has its archive', async () => {
  if (process.env.KEEP_FORMAT && !existsSync(current)) {
    await using lab = await openLab();
    await pack(lab, current);
  }
  expect(existsSync(current), 'Run this test once with KEEP_FORMAT=1, and commit the archive.').toBe(true);
});

test.each(readdirSync(archives))('what was stored in %s reads the same, and its runs go on', async (name) => {
  await using lab = await unpack(join(archives, name));
  const { stored } = lab;
  const { killed, script, asking, checked, applied } = stored.runIds;
  // A release warned that Codex had no price. It has one now.
  stored.readBack.validated.problems = [];
  expect(await readBack(lab, stored.runIds)).toMatchObject(stored.readBack);

  expect(lab.read('api.txt')).toBe('kept\nmore\n');
  expect((await lab.fanfold('undo', applied)).code).toBe(0);
  expect(existsSync(join(lab.repo, 'api.txt'))).toBe(false);

  const resumed = (await lab.fanfold('resume', killed, '--json')).json;
  expect(statusesOf(resumed)).toEqual(statusesOf(stored.readBack.runs.applied));
  expect(taskOf(resumed, 'check').receipt.text).toBe(taskOf(stored.readBack.runs.applied, 'check').receipt.text);
  expect((await lab.fanfold('resume', script, '--json')).json.result.trim()).toBe('1');
  const answer = 'Blue.\nSH thread 2; answer "$(cat asked.txt)" 150';
  const answered = (await lab.fanfold('revise', asking, 'asks', answer, '--json')).json;
  expect([answered.status, taskOf(answered, 'asks').receipt.text]).toEqual(['completed', 'draft']);
  if (checked) {
    const approved = (await lab.fanfold('approve', checked, 'gate', '--json')).json;
    expect(taskOf(approved, 'last').receipt.text).toBe('a\nb\nbest\n');
  }
  expect(lab.launches().sort()).toEqual(['asks', 'docs', 'more', 'two']);
});

const spoilers: Record<string, [(file: string) => void, string]> = {
  'that is no database': [(file) => writeFileSync(file, 'not a journal '.repeat(400)), 'is damaged'],
  'with ruined pages': [(file) => writeFileSync(file, readFileSync(file).fill(0xff, 4096)), 'is damaged'],
  'cut short': [(file) => writeFileSync(file, readFileSync(file).subarray(0, statSync(file).size / 2)), 'is damaged'],
  'with a garbled event': [
    (file) => new Database(file).exec(`UPDATE events SET body = '{"ty' WHERE type = 'task.started'`).close(),
    'is damaged',
  ],
  'of a later format': [(file) => new Database(file).exec('PRAGMA user_version = 999').close(), 'newer Fanfold'],
};

test.each(Object.keys(spoilers))('a journal %s gets a message and is left as it is', async (name) => {
  await using lab = await unpack(current);
  const [spoil, message] = spoilers[name];
  const journal = join(lab.home, 'journal.db');
  spoil(journal);
  const before = readFileSync(journal);

  for (const args of [
    ['status', 'last'],
    ['gc', '--older-than', '0', '--force'],
  ]) {
    const { code, stdout } = await lab.fanfold(...args, '--json');
    expect([code, stdout]).toEqual([1, expect.stringContaining(message)]);
  }
  expect(readFileSync(journal).equals(before)).toBe(true);
  expect(readdirSync(join(lab.home, 'runs'))).toHaveLength(Object.keys(lab.stored.runIds).length);
});
