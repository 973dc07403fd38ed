import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { FORMAT } from '../../src/main/journal/migrations.ts';
import { processTable } from '../../src/main/process/process-table.ts';
import { openLab, statusesOf, taskOf } from '../support/lab.ts';
import { archives, pack, readBack, unpack } from './stored.ts';

const current = join(archives, `format-${FORMAT}.tar.gz`);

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
  const { killed, script, asking, checked, applied, steered, reusing } = stored.runIds;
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

  const reused = (await lab.fanfold('run', '.fanfold/plan.yaml', '--reuse', applied, '--json')).json;
  expect(reused.tasks.flatMap((task: any) => (task.reused ? [] : task.id))).toEqual(['docs']);

  if (!steered) return;
  const staleIn = (report: any) => report.tasks.flatMap((task: any) => (task.stale ? task.id : []));
  expect(staleIn((await lab.fanfold('status', steered, '--json')).json)).toEqual(staleIn(stored.readBack.runs.steered));
  expect(staleIn(stored.readBack.runs.steered)).toEqual(['picked', 'each', 'each[0]', 'each[1]', 'never', 'joined']);
  const launched = lab.launches().length;
  const updated = (await lab.fanfold('resume', steered, '--json')).json;
  expect([updated.status, staleIn(updated)]).toEqual(['completed', []]);
  const tookOver = (await lab.fanfold('resume', reusing, '--json')).json;
  expect([tookOver.status, lab.launches().slice(launched)]).toEqual(['completed', []]);
});

const formatOf = (file: string) => {
  const db = new Database(file);
  using _db = { [Symbol.dispose]: () => db.close() };
  return db.pragma('user_version', { simple: true });
};

test.each([
  ['copied', 2],
  ['rewritten', 2],
  ['committed', 3],
])(
  'a migration that is killed once it has %s keeps a copy, and the next command finishes it',
  async (point, format) => {
    await using lab = await unpack(join(archives, 'format-2-steered.tar.gz'));
    const [journal, copy] = ['journal.db', 'journal.db.before-format-3'].map((name) => join(lab.home, name));
    const killed = await lab.start(['runs'], { env: { FANFOLD_TEST_CRASH_AT: `migration:${point}` } }).ended;
    expect([killed.signal, formatOf(journal), formatOf(copy)]).toEqual(['SIGKILL', format, 2]);

    // Several at once, as when the window and a chat start together.
    const lists = await Promise.all([1, 2, 3].map(() => lab.fanfold('runs', '--json')));
    for (const { json } of lists) expect(json).toMatchObject(lab.stored.readBack.list);
    expect([formatOf(journal), existsSync(copy)]).toEqual([FORMAT, false]);
  },
);

test('a journal is not migrated while an earlier Fanfold runs a run in it, and a garbled run spares the others', async () => {
  await using lab = await unpack(join(archives, 'format-2.tar.gz'));
  const journal = join(lab.home, 'journal.db');
  const { killed, asking } = lab.stored.runIds;
  const db = new Database(journal);
  const own = db.prepare('UPDATE runs SET owner_pid = ?, owner_started = ? WHERE id = ?');
  own.run(process.pid, processTable.find(process.pid)!.started, killed);
  const refused = await lab.fanfold('runs', '--json');
  expect([refused.json.error.message, formatOf(journal)]).toEqual([
    expect.stringContaining(`in process ${process.pid}`),
    2,
  ]);

  own.run(null, null, killed);
  db.prepare(`UPDATE events SET body = '{"ty' WHERE run_id = ? AND type = 'task.started'`).run(killed);
  expect((await lab.fanfold('status', killed, '--json')).json.error.message).toContain('is damaged');
  expect((await lab.fanfold('status', asking, '--json')).json).toMatchObject(lab.stored.readBack.runs.asking);
  // An earlier Fanfold that still has it open must not be able to start a run in its own format.
  expect(() => own.run(1, 'then', asking)).toThrow('owner_started');
  db.close();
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
