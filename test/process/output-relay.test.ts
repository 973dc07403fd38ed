import { writeSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { OutputRelay } from '../../src/main/process/output-relay.ts';
import { openOutput } from '../../src/main/process/stdio.ts';

/** A relay on real pipes. Ticks come only when the test says so. */
function openRelay() {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const [stdout, stderr] = [openOutput(), openOutput()];
  if (!stdout || !stderr) throw new Error('No pipes could be made.');
  const sent: string[] = [];
  const relay = new OutputRelay((stream, text) => sent.push(`${stream} ${text}`));
  const ended = Promise.all([relay.add('stdout', stdout.reader), relay.add('stderr', stderr.reader)]);
  const pipes = { stdout, stderr };
  const tick = (): unknown => vi.runOnlyPendingTimers();
  onTestFinished(() => {
    tick();
    vi.useRealTimers();
  });

  async function print(stream: keyof typeof pipes, text: string): Promise<void> {
    writeSync(pipes[stream].fd, text);
    await new Promise((done) => pipes[stream].reader.once('data', done));
  }
  async function exit(): Promise<string[]> {
    stdout?.[Symbol.dispose]();
    stderr?.[Symbol.dispose]();
    relay.drain();
    await ended;
    relay.close();
    return sent;
  }
  return { print, tick, exit, sent };
}

test('small pieces are passed on together, at the next tick or at the end', async () => {
  const { print, tick, exit, sent } = openRelay();
  await print('stdout', 'a');
  await print('stdout', 'b');
  expect(sent).toEqual([]);
  tick();
  expect(sent).toEqual(['stdout ab']);
  await print('stdout', 'last');
  expect(await exit()).toEqual(['stdout ab', 'stdout last']);
});

test('stderr does not overtake what waits of stdout', async () => {
  const { print, exit } = openRelay();
  await print('stdout', 'before');
  await print('stderr', 'complaint');
  await print('stdout', 'after');
  expect(await exit()).toEqual(['stdout before', 'stderr complaint', 'stdout after']);
});

test('a large piece does not wait for a tick', async () => {
  const { print, exit, sent } = openRelay();
  const flood = 'x'.repeat(20_000);
  await print('stdout', flood);
  expect(sent).toEqual([`stdout ${flood}`]);
  await exit();
});
