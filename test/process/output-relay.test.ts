import { writeSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { OutputRelay } from '../../src/main/process/output-relay.ts';
import { openOutput } from '../../src/main/process/stdio.ts';

/** A relay on real pipes, whose stdout has just been found to trickle. Ticks come only when the test says so. */
async function trickling() {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const [stdout, stderr] = [openOutput(), openOutput()];
  if (!stdout || !stderr) throw new Error('No pipes could be made.');
  const sent: string[] = [];
  const relay = new OutputRelay((stream, data) => sent.push(`${stream} ${data}`));
  const ended = Promise.all([relay.add('stdout', stdout), relay.add('stderr', stderr)]);
  const pipes = { stdout, stderr };
  const tick = (): unknown => vi.runOnlyPendingTimers();
  onTestFinished(() => {
    tick();
    vi.useRealTimers();
  });

  async function printAndRead(stream: keyof typeof pipes, text: string): Promise<void> {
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

  await printAndRead('stdout', 'a');
  await printAndRead('stdout', 'b');
  tick();
  expect(sent.splice(0)).toEqual(['stdout ab']);
  expect(stdout.reader.isPaused()).toBe(true);
  return { print: (text: string) => writeSync(stdout.fd, text), printAndRead, tick, exit, sent };
}

test('a trickle is passed on once a tick, and read as it comes again after a quiet tick', async () => {
  const { print, printAndRead, tick, exit, sent } = await trickling();
  print('c');
  print('d');
  tick();
  expect(sent).toEqual(['stdout cd']);
  tick();
  await printAndRead('stdout', 'e');
  expect(await exit()).toEqual(['stdout cd', 'stdout e']);
});

test('stderr does not overtake a trickle on stdout', async () => {
  const { print, printAndRead, exit } = await trickling();
  print('before');
  await printAndRead('stderr', 'complaint');
  print('after');
  expect(await exit()).toEqual(['stdout before', 'stderr complaint', 'stdout after']);
});

test('a trickle that turns into a flood no longer waits for ticks', async () => {
  const { print, printAndRead, tick, exit, sent } = await trickling();
  const flood = 'x'.repeat(20_000);
  print(flood);
  tick();
  await printAndRead('stdout', flood);
  expect(sent).toEqual([`stdout ${flood}`, `stdout ${flood}`]);
  await exit();
});

test('the end of a trickle is read without a tick', async () => {
  const { print, exit } = await trickling();
  print('last');
  expect(await exit()).toEqual(['stdout last']);
});
