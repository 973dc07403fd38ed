import { existsSync } from 'node:fs';
import { Readable } from 'node:stream';
import { hasSessions } from './platform.ts';
import { type Program, type Running, runFromShell, suitsShell } from './run-from-shell.ts';

type Input = Buffer | AsyncIterable<Buffer>;

/** Runs one of Fanfold's own tools, out of reach of Ctrl-C. Agents and commands go through the supervisor instead. */
export function runProgram({ input, ...rest }: Omit<Program, 'input'> & { input?: Input }): Running {
  const whole = (input === undefined || Buffer.isBuffer(input)) && { ...rest, input };
  return whole && suitsShell(whole) ? runFromShell(whole) : runDirectly(rest, input);
}

/** For a small tool of the system, such as `cp`. Throws its stderr, unless its status is 0 or one to `allow`. */
export async function runTool(file: string, args: string[], cwd: string, allow: number[] = []): Promise<Buffer> {
  const running = runProgram({
    file,
    args,
    cwd,
    inherited: { PATH: `/usr/bin:/bin:${process.env.PATH}`, LC_ALL: 'C' },
    env: {},
  });
  const chunks: Buffer[] = [];
  for (let step = await running.next(); ; step = await running.next()) {
    if (!step.done) chunks.push(step.value);
    else if ([0, ...allow].includes(step.value.status)) return Buffer.concat(chunks);
    else throw new Error(step.value.stderr.trim().slice(0, 1000) || `${file} exited with status ${step.value.status}`);
  }
}

async function* runDirectly({ file, args, cwd, inherited, env }: Program, input: Input | undefined): Running {
  // Most commands never get here, and so are spared loading it.
  const { execa } = await import('execa');
  const child = execa(file, args, {
    cwd,
    env: { ...inherited, ...env },
    extendEnv: false,
    ...(input === undefined ? { stdin: 'ignore' } : { input: Buffer.isBuffer(input) ? input : Readable.from(input) }),
    buffer: { stdout: false, stderr: true },
    reject: false,
    detached: hasSessions,
  });
  try {
    yield* child.stdout;
    await child;
  } catch {
    // A child that cannot start or loses its input breaks its output, and the result says why.
  } finally {
    child.kill();
  }
  const { failed, exitCode, code, cause, stderr, originalMessage, shortMessage } = await child;
  if (code === 'ENOENT' && String(cause).includes(`spawn ${file}`) && existsSync(cwd))
    return { status: 127, stderr: `${file}: not found` };
  return {
    status: exitCode || (failed ? 126 : 0),
    stderr: [originalMessage, stderr].join('\n').trim() || (shortMessage ?? ''),
  };
}
