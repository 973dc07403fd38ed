import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { runProgram } from '../../src/main/process/run-program.ts';
import { makeScratch } from '../support/scratch.ts';
import { isRunning } from './processes.ts';

const usual = { args: [], cwd: '/', inherited: { PATH: process.env.PATH! }, env: {} };

async function run(file: string, more: object = {}) {
  const running = runProgram({ ...usual, file, ...more });
  const chunks: Buffer[] = [];
  for (;;) {
    const { done, value } = await running.next();
    if (done) return { ...value, output: Buffer.concat(chunks) };
    chunks.push(value);
  }
}

const sh = (script: string) => run('sh', { args: ['-c', script] });

async function* streamed(bytes: Buffer) {
  yield bytes;
}

describe.each([
  ['from a shell', (bytes: Buffer) => bytes],
  ['directly', streamed],
])('%s', (_, asInput) => {
  const input = () => asInput(Buffer.alloc(0));

  test('arguments, variables and the folder arrive as they are', async () => {
    using scratch = makeScratch('program');
    const odd = `-é 'a' "b" $(touch ran) \`touch ran\` $HOME ) } # * \\ %s\n\n`;
    mkdirSync(scratch.path(odd));
    const args = ['-c', 'printf "%s|" "$1" "$2" "$ODD" "$PWD"', 'sh', odd, ''];
    const { output } = await run('sh', { args, cwd: scratch.path(odd), env: { ODD: odd }, input: input() });
    expect(output.toString()).toBe(`${odd}||${odd}|${scratch.path(odd)}|`);
    expect(existsSync(scratch.path(odd, 'ran'))).toBe(false);
    expect((await sh('printf %s "$ODD$PWD"')).output.toString()).toBe('/');
  });

  test('any bytes pass in and out', async () => {
    const every = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    for (const bytes of [Buffer.from('-n\x001%b\\c\n\n'), every, randomBytes(100_000), randomBytes(300_000)]) {
      expect((await run('cat', { input: asInput(bytes) })).output.equals(bytes)).toBe(true);
    }
  });

  test('a failure, a missing program and a missing folder each have their status', async () => {
    const args = ['-c', 'echo out; echo 1 said >&2; exit 3'];
    expect(await run('sh', { args, input: input() })).toEqual({
      status: 3,
      stderr: '1 said',
      output: Buffer.from('out\n'),
    });
    expect(await run('absent', { input: input() })).toMatchObject({
      status: 127,
      stderr: expect.stringContaining('absent: not found'),
    });
    expect((await run('true', { cwd: '/absent', input: input() })).status).toBe(126);
  });

  test('a program whose reader leaves is ended', async () => {
    let pid = 0;
    const args = ['-c', 'printf "%-100s" $$; exec sleep 300'];
    for await (const chunk of runProgram({ ...usual, file: 'sh', args, input: input() })) {
      pid = Number(chunk);
      break;
    }
    expect(pid).toBeGreaterThan(0);
    await expect.poll(() => isRunning(pid)).toBe(false);
  });
});

test('programs that wait for each other all get a shell', async () => {
  using scratch = makeScratch('program');
  await sh(`mkfifo '${scratch.path('pipe')}'`);
  const [read] = await Promise.all([sh(`cat '${scratch.path('pipe')}'`), sh(`echo met > '${scratch.path('pipe')}'`)]);
  expect(read.output.toString()).toBe('met\n');
});

test('a shell that is killed fails only its own program', async () => {
  expect((await sh('kill -9 0')).status).toBe(126);
  expect((await sh('echo again')).output.toString()).toBe('again\n');
});
