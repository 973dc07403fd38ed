import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import type { Child } from '../../src/main/process/child.ts';
import { isAlive } from '../../src/main/process/identity.ts';
import { type ProcessInfo, processTable } from '../../src/main/process/process-table.ts';
import { type Supervisor, startSupervisor } from '../../src/main/process/supervisor.ts';
import { sweepMarker } from '../../src/main/process/sweep.ts';
import { makeScratch, type Scratch } from '../support/scratch.ts';
import { isRunning, useEnvironment } from './processes.ts';

const env = { PATH: '/usr/bin:/bin' };
let scratch: Scratch;
let supervisor: Supervisor;
beforeEach(() => {
  useEnvironment(env);
  scratch = makeScratch();
  supervisor = startSupervisor();
  writeFileSync(scratch.path('pids'), '');
  writeFileSync(scratch.path('stay'), 'echo $$ >> pids; exec sleep 300');
});
afterEach(async () => {
  await supervisor[Symbol.asyncDispose]();
  scratch.remove();
});

const request = (script: string, rest = {}) => ({
  file: '/bin/sh',
  args: ['-c', script],
  cwd: scratch.dir,
  env,
  marker: crypto.randomUUID(),
  ...rest,
});
const textOf = async (child: Child) => (await Array.fromAsync(child)).map(({ text }) => text).join('');
const pids = () => readFileSync(scratch.path('pids'), 'utf8').split('\n').filter(Boolean).map(Number);
const allStarted = (count: number) => expect.poll(() => pids().length).toBe(count);

// One is found by its marker alone, one by its parent alone, and one by its session alone.
const FAMILY = '(setsid sh stay &); env -i setsid sh stay & (env -i sh stay &); . ./stay';

test('a stop ends descendants however they have detached, and spares other children', async () => {
  const stop = new AbortController();
  const child = supervisor.spawn(request(FAMILY), stop.signal);
  const bystander = supervisor.spawn(request('cat', { keepStdinOpen: true }));
  await allStarted(4);
  stop.abort();
  expect(await child.exit).toEqual({ code: null, signal: 'SIGTERM', stopped: true, survivors: [] });
  expect(pids().filter(isRunning)).toEqual([]);
  bystander.write('still here');
  expect(await bystander.read()).toEqual([{ stream: 'stdout', text: 'still here' }]);
});

test('a daemon forked at the last moment does not outlive its task', async () => {
  const children = Array.from({ length: 20 }, () => supervisor.spawn(request('setsid sleep 300 & echo $!')));
  const daemons = (await Promise.all(children.map(textOf))).map(Number);
  expect(daemons.every((pid) => pid > 0)).toBe(true);
  expect(daemons.filter(isRunning)).toEqual([]);
});

test('nor does one that has cleared its environment, left its session and lost its parent', async () => {
  const line = '(env -i setsid sh stay &); until [ -s pids ]; do :; done';
  expect(await supervisor.spawn(request(line, { file: 'sh' })).exit).toMatchObject({ code: 0, survivors: [] });
  expect(pids()).toHaveLength(1);
  expect(pids().filter(isRunning)).toEqual([]);
});

test('a stopped child may clean up before it ends', async () => {
  const child = supervisor.spawn(request('trap "sleep 0.1 && echo tidied; exit 7" TERM; sh stay & wait'));
  await allStarted(1);
  await child[Symbol.asyncDispose]();
  expect([await textOf(child), (await child.exit).code]).toEqual(['tidied\n', 7]);
});

test('a child can open its streams by name, and with no input reads /dev/null', async () => {
  const named = supervisor.spawn(request('cat /dev/stdin > /dev/stdout; echo b > /dev/stderr', { stdin: 'a\n' }));
  expect((await textOf(named)).split('\n').sort()).toEqual(['', 'a', 'b']);
  expect(await textOf(supervisor.spawn(request('readlink /proc/self/fd/0')))).toBe('/dev/null\n');
});

test('pipes are used again, and no child gets what another printed', async () => {
  const pipes = new Set<string>();
  for (let round = 0; round < 20; round++) {
    const flood = supervisor.spawn(request('yes & yes >&2'));
    await flood.read();
    await flood[Symbol.asyncDispose]();
    const printed = await textOf(supervisor.spawn(request('stat -L -c "%F %i" /dev/stdout')));
    expect(printed).toMatch(/^fifo \d+\n$/);
    pipes.add(printed);
  }
  expect(pipes.size).toBeLessThan(4);
});

test('a pipe that a stray process still writes to is given to no other child', async () => {
  const child = supervisor.spawn(request('echo $$; read go', { keepStdinOpen: true }));
  const held = openSync(`/proc/${Number((await child.read())![0].text)}/fd/1`, 'w');
  child.endInput();
  await child.exit;
  const later = Array.from({ length: 10 }, () => supervisor.spawn(request('echo own')));
  expect(await Promise.all(later.map(textOf))).toEqual(Array(10).fill('own\n'));
  expect(() => writeSync(held, 'stray')).toThrow('EPIPE');
  closeSync(held);
});

test("the list of processes leaves out the kernel's threads, and nothing else", () => {
  const inProc = () => readdirSync('/proc').map(Number).filter(Boolean);
  const before = inProc();
  const listed = processTable.list();
  const lasting = inProc().flatMap((pid) => (before.includes(pid) && processTable.find(pid)) || []);
  const isKernelThread = ({ parent, leader }: ProcessInfo) => parent === 2 && leader === 0;
  expect(listed).toEqual(
    expect.arrayContaining(
      lasting.filter((info) => !isKernelThread(info)).map(({ pid }) => expect.objectContaining({ pid })),
    ),
  );
  if (existsSync('/proc/2/task/2/children') && processTable.find(2)?.parent === 0)
    expect(listed.filter(isKernelThread)).toEqual([]);
});

test('input and output also work with no temporary folder', async () => {
  useEnvironment({ ...env, TMPDIR: scratch.path('missing') });
  const stdin = 'x'.repeat(2_000_000);
  expect(await textOf(supervisor.spawn(request('cat', { stdin })))).toHaveLength(stdin.length);
  expect(await textOf(supervisor.spawn(request('echo unread', { stdin })))).toBe('unread\n');
});

test('a child whose output is not read blocks, and loses none of it', async () => {
  const child = supervisor.spawn(request('head -c 30000000 /dev/zero; touch finished'));
  const readText = async () => (await child.read())!.map(({ text }) => text).join('');
  const first = await readText();
  for (let round = 0; round < 10; round++) await supervisor.spawn(request('true')).exit;
  expect(existsSync(scratch.path('finished'))).toBe(false);
  const second = await readText();
  expect(second.length).toBeLessThan(1_000_000);
  expect(first.length + second.length + (await textOf(child)).length).toBe(30_000_000);
});

test('children that ran or failed to start leave no descriptor open', async () => {
  const pid = Number(await textOf(supervisor.spawn(request('echo $PPID'))));
  const open = () => readdirSync(`/proc/${pid}/fd`).length;
  const before = open();
  for (let round = 0; round < 16; round++) {
    await supervisor.spawn(request('cat', { stdin: 'x' })).exit;
    expect((await supervisor.spawn(request('', { file: 'missing' })).exit).failure?.code).toBe('ENOENT');
    expect((await supervisor.spawn(request('\0')).exit).failure?.code).toBe('EINVAL');
  }
  await expect.poll(open).toBeLessThanOrEqual(before + 2);
});

test.each(['SIGKILL', 'SIGTERM'])(
  'after a %s of the supervisor its children are swept, and it starts again',
  async (signal) => {
    const pid = Number(await textOf(supervisor.spawn(request('echo $PPID'))));
    const child = supervisor.spawn(request(`echo begun; ${FAMILY}`));
    await Promise.all([child.read(), allStarted(4)]);
    process.kill(pid, signal);
    expect((await child.exit).failure?.code).toBe('SUPERVISOR_LOST');
    expect(pids().filter(isRunning)).toEqual([]);
    expect(await textOf(supervisor.spawn(request('echo again')))).toBe('again\n');
  },
);

test('disposing ends the children and the supervisor, and nothing starts afterwards', async () => {
  supervisor.spawn(request(`echo $PPID >> pids; ${FAMILY}`));
  await allStarted(5);
  await supervisor[Symbol.asyncDispose]();
  expect(pids().filter(isRunning)).toEqual([]);
  expect(await supervisor.spawn(request('true')).exit).toMatchObject({ code: null, stopped: true });
});

function startOwner(spawned: object) {
  const source = `import { startSupervisor } from '${new URL('../../src/main/process/supervisor.ts', import.meta.url)}';
    await startSupervisor().spawn(${JSON.stringify(spawned)}).exit;`;
  writeFileSync(scratch.path('owner.mjs'), source);
  const options = { env: { ...env, ELECTRON_RUN_AS_NODE: '1' }, detached: true, stdio: 'ignore' } as const;
  return spawn(process.execPath, [scratch.path('owner.mjs')], options);
}

test("a SIGKILL of the owner's whole group leaves no process and no temporary folder", async () => {
  const tempDir = scratch.path('temp');
  mkdirSync(tempDir);
  const owner = startOwner(request(`trap "" TERM; echo $PPID >> pids; ${FAMILY}`, { tempDir }));
  await allStarted(5);
  process.kill(-owner.pid!, 'SIGKILL');
  await expect.poll(() => pids().filter(isRunning)).toEqual([]);
  expect(existsSync(tempDir)).toBe(false);
});

test('an owner with nothing running exits without disposing, and its supervisor follows', async () => {
  expect(await once(startOwner(request('echo $PPID >> pids')), 'exit')).toEqual([0, null]);
  expect(pids()).toHaveLength(1);
  await expect.poll(() => pids().filter(isRunning)).toEqual([]);
});

test('another process can sweep an attempt by its exact marker', async () => {
  const marker = `${crypto.randomUUID()}-é`;
  const start = (FANFOLD_ATTEMPT: string, script: string) =>
    spawn('/bin/sh', ['-c', script], { cwd: scratch.dir, env: { ...env, FANFOLD_ATTEMPT }, detached: true });
  const other = start(`${marker}2`, 'exec sleep 300');
  start(marker, FAMILY);
  await allStarted(4);
  await sweepMarker(marker);
  const left = pids().filter(isRunning);
  const spared = isRunning(other.pid!);
  for (const pid of [other.pid!, ...left]) process.kill(pid, 'SIGKILL');
  expect([left, spared]).toEqual([[], true]);
});

test('a process is alive, but not one that had its pid before, nor a zombie', async () => {
  const self = processTable.find(process.pid)!;
  expect(isAlive(self)).toBe(true);
  expect(isAlive({ ...self, started: `${self.started}0` })).toBe(false);
  expect(isAlive({ ...self, started: self.started.replace(/^[^/]+/, 'an-earlier-boot') })).toBe(false);

  // `sleep` never collects the child that it inherits.
  const parent = supervisor.spawn(request('sh stay & exec sleep 300'));
  await allStarted(1);
  await expect.poll(() => parent.pid && readFileSync(`/proc/${parent.pid}/comm`, 'utf8')).toBe('sleep\n');
  const identity = processTable.find(pids()[0])!;
  process.kill(identity.pid, 'SIGKILL');
  await expect.poll(() => isAlive(identity)).toBe(false);
  expect(existsSync(`/proc/${identity.pid}`)).toBe(true);
});
