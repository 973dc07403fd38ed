import { expect, test, vi } from 'vitest';
import { createRun } from '../../src/main/journal/recorder.ts';
import { claimSlot, selectSlots } from '../../src/main/journal/slots.ts';
import { readRun } from '../../src/main/reading/read-run.ts';
import { openEngine } from '../../src/main/storage/engine.ts';
import { makeScratch } from '../support/scratch.ts';

const info: any = { id: 'run', project: '/project', settings: { budget: {} } };
const warning = (message: string) => ({ type: 'run.warned', message }) as const;
const messagesOf = (run: any) => run.warnings.map(({ message }: any) => message);

test('what is asked at once shares one flushed transaction, in order, and nobody hears of it before', async () => {
  using scratch = makeScratch('recorder');
  using engine = await openEngine(scratch.dir);
  await using recorder = await createRun(engine.journal, info, []);
  const [write, writeUnsynced] = [vi.spyOn(engine.journal, 'write'), vi.spyOn(engine.journal, 'writeUnsynced')];
  const heard: number[] = [];
  recorder.subscribe((events) => heard.push(events.length));

  const asked = Promise.all([
    recorder.recordUnsynced(warning('first')),
    recorder.decide((run) => [warning(`after ${messagesOf(run)}, heard ${heard.length}`)]),
    recorder.record(warning('last')),
  ]);
  expect(recorder.run.warnings).toEqual([]);
  const [, decided] = await asked;

  expect([decided.length, heard, write.mock.calls.length, writeUnsynced.mock.calls.length]).toEqual([1, [3], 1, 0]);
  expect(messagesOf(await readRun(engine, 'run'))).toEqual(['first', 'after first, heard 0', 'last']);
});

test('a decision that throws leaves no trace, keeps those before it and fails those after it', async () => {
  using scratch = makeScratch('recorder');
  using engine = await openEngine(scratch.dir);
  await using recorder = await createRun(engine.journal, info, []);

  const results = await Promise.allSettled([
    recorder.record(warning('kept')),
    recorder.decide((_, db) => {
      claimSlot(db, 'run', 0);
      throw new Error('Broken.');
    }),
    recorder.record(warning('refused')),
  ]);
  expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'rejected']);
  await expect(recorder.record(warning('later'))).rejects.toThrow('Broken.');
  expect([messagesOf(recorder.run), messagesOf(await readRun(engine, 'run'))]).toEqual([['kept'], ['kept']]);
  expect(await engine.journal.read((db) => selectSlots(db, 'run'))).toEqual([]);
});
