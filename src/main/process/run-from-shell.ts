// Starts short programs, chiefly git, from long-lived shells. Node blocks while it forks, for longer than most git
// commands run, and a shell forks in a fraction of that. A shell runs one program at a time, and a program that finds
// no idle shell gets a new one, so no program ever waits for another.
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { ignoringErrors } from '../../shared/problem.ts';
import { singleQuoted } from '../../shared/shell-words.ts';
import { hasSystemShell } from './platform.ts';

const IDLE_MS = 3000;

/** Input travels inside the command, at up to four characters a byte. */
export const MOST_INPUT_BYTES = 128 * 1024;

export interface Program {
  file: string;
  args: string[];
  cwd: string;
  /** The shell's own environment. Only programs with equal ones share a shell, so what varies belongs in `env`. */
  inherited: Record<string, string>;
  env: Record<string, string>;
  input?: Buffer;
}

/** As a shell reports it: 127 if the program was not found, 126 if it could not start, 128 plus a signal's number. */
export interface ProgramExit {
  status: number;
  stderr: string;
}

/** A program's output as it comes, then how it ended. Leaving early ends the program. */
export type Running = AsyncGenerator<Buffer, ProgramExit>;

/** A format from which printf makes exactly these bytes. */
function asFormat(bytes: Buffer): string {
  const octal = (char: string): string => `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return bytes.toString('latin1').replace(/[^\n -~]|^-|['%\\]/g, octal);
}

/**
 * A command that prints the program's output, then its status and stderr between two `mark`s. The braces make the
 * shell read all of it before running any, so a command that a crash cuts short does nothing.
 */
function scriptFor({ file, args, cwd, env, input }: Program, mark: string): string {
  const steps = [
    'exec 2>&1 >&3 3>&- </dev/null',
    `cd -P ${singleQuoted(resolve(cwd))} || exit 126`,
    ...Object.entries(env).map(([name, value]) => `export ${singleQuoted(`${name}=${value}`)}`),
    `${input ? `printf '${asFormat(input)}' 2>/dev/null | ` : ''}exec ${[file, ...args].map(singleQuoted).join(' ')}`,
  ];
  return `{ fanfold_stderr=$(${steps.join('\n')}); printf '${mark}%s %s${mark}' $? "$fanfold_stderr"; } 3>&1\n`;
}

/** No shell can carry a NUL, and an old bash mangles the other two. */
export function suitsShell({ args, cwd, env, input }: Program): boolean {
  const words = [cwd, ...args, ...Object.values(env)].join();
  const isOdd = ['\0', '\x01', '\x7f'].some((char) => words.includes(char));
  return hasSystemShell && !isOdd && (input?.length ?? 0) <= MOST_INPUT_BYTES;
}

const idleShells = new Set<Shell>();

class Shell {
  readonly envKey: string;
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #chunks: AsyncIterator<Buffer, undefined>;
  #failure = 'The process that ran it was ended.';
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(env: Record<string, string>) {
    this.envKey = JSON.stringify(env);
    // Detached, because Ctrl-C goes to the whole process group. It ends with its input, and so with this process.
    this.#child = spawn('/bin/sh', [], { cwd: '/', env, detached: true, stdio: ['pipe', 'pipe', 'ignore'] });
    this.#child.on('error', (error) => {
      this.#failure = error.message;
    });
    this.#child.on('exit', () => this.#close()).unref();
    this.#child.stdin.on('error', () => {});
    this.#chunks = this.#child.stdout[Symbol.asyncIterator]();
  }

  async *run(program: Program): Running {
    const mark = randomUUID();
    let report: string | undefined;
    idleShells.delete(this);
    clearTimeout(this.#idleTimer);
    this.#output.ref();
    this.#child.stdin.write(scriptFor(program, mark));
    try {
      for (let held: Buffer = Buffer.alloc(0); report === undefined; ) {
        const { value: chunk } = await this.#chunks.next().catch(() => ({ value: undefined }));
        if (!chunk) return { status: 126, stderr: this.#failure };
        held = Buffer.concat([held, chunk]);
        // The last bytes may be the start of a mark, so they are held back.
        const marked = held.indexOf(mark);
        const output = held.subarray(0, marked === -1 ? Math.max(0, held.length - mark.length) : marked);
        held = held.subarray(output.length);
        if (marked !== -1 && held.includes(mark, mark.length)) {
          report = held.toString('utf8', mark.length, held.length - mark.length);
          // Before the last output is handed over, since its reader may take long.
          this.#release();
        }
        if (output.length > 0) yield output;
      }
      return { status: Number.parseInt(report, 10), stderr: report.slice(report.indexOf(' ') + 1) };
    } finally {
      if (report === undefined) this.#kill();
    }
  }

  get #output(): Socket {
    return this.#child.stdout as Socket;
  }

  #release(): void {
    if (this.#child.stdin.destroyed) return;
    idleShells.add(this);
    this.#output.unref();
    this.#idleTimer = setTimeout(() => this.#close(), IDLE_MS).unref();
  }

  #close(): void {
    idleShells.delete(this);
    this.#child.stdin.destroy();
  }

  #kill(): void {
    this.#close();
    this.#output.destroy();
    const { pid } = this.#child;
    // The minus sign targets the group, which holds the program too. Both may have ended already.
    if (pid) ignoringErrors(() => process.kill(-pid, 'SIGTERM'));
  }
}

/** Every word reaches the program as it is, never as shell code. */
export async function* runFromShell(program: Program): Running {
  // Where sh is bash, that variable would turn on options such as errexit.
  const { SHELLOPTS: _, ...env } = program.inherited;
  const envKey = JSON.stringify(env);
  const shell = [...idleShells].findLast((idle) => idle.envKey === envKey) ?? new Shell(env);
  return yield* shell.run(program);
}
