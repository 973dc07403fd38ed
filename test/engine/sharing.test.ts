import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { openLab, sh } from '../support/lab.ts';

test(
  'chatty runs share a new data folder, through a three-second write lock, with nothing lost',
  { tags: 'full' },
  async () => {
    await using lab = await openLab();
    renameSync(join(lab.home, 'config.yaml'), join(lab.repo, '.flow.yaml'));
    const home = lab.path('new');
    const fanfold = (...args: string[]) => lab.start([...args, '--json'], { env: { FANFOLD_HOME: home } }).ended;
    const chatty = (name: string, hold: string) =>
      lab.plan({
        name,
        tasks: [
          sh('first', `seq 5000; echo $FANFOLD_RUN > "$LAB/${name}"; mark ${name}; await ${hold}; touch x`),
          ...[1, 2, 3].map((n) => sh(`then${n}`, 'seq 5000', { depends_on: 'first' })),
        ],
      });
    const names = ['a', 'b', 'c', 'd'];
    const runs = names.map((name) => fanfold('run', chatty(name, 'locked')));
    const endless = fanfold('run', chatty('endless', 'never'));
    let polling = true;
    const polls = (async () => {
      const results = [];
      while (polling) results.push(await fanfold('status', 'last'));
      return results;
    })();
    for (const name of [...names, 'endless']) await lab.awaitMark(name);

    const db = new Database(join(home, 'journal.db'), { timeout: 60_000 });
    db.exec('BEGIN IMMEDIATE');
    lab.mark('locked');
    const stop = fanfold('stop', lab.read('../endless').trim());
    await sleep(3000);
    db.close();

    for (const { json, stderr } of await Promise.all(runs)) {
      expect([json.status, json.warnings]).toEqual(['completed', []]);
      expect(stderr).not.toMatch(/lock|busy/i);
      expect((await fanfold('status', json.run_id)).json).toEqual(json);
      for (const { receipt } of json.tasks) {
        expect(receipt.text.trim().split('\n')).toHaveLength(5000);
        const transcript = readFileSync(
          join(json.run_dir, 'agents', `${receipt.leaf_id.slice(0, 12)}.transcript.jsonl`),
          'utf8',
        );
        expect(transcript).toContain('4999\\n5000');
      }
    }
    expect([(await stop).code, (await endless).json.status]).toEqual([0, 'cancelled']);
    polling = false;
    for (const { json } of await polls) expect(json.error?.code ?? 'not_found').toBe('not_found');
  },
  240_000,
);

test('of two resumes at once, one takes the run and the other is refused', async () => {
  await using lab = await openLab();
  await lab.run([sh('a', '[ -e "$LAB/marks/second" ] && await go')]);
  lab.mark('second');
  const both = [lab.resume(), lab.resume()];
  expect((await Promise.race(both)).json.error.code).toBe('refused');
  lab.mark('go');
  expect((await Promise.all(both)).map(({ code }) => code).sort()).toEqual([0, 1]);
  expect(lab.launches()).toEqual(['a', 'a']);
});
