// Starts short programs from long-lived shells. Node copies its page tables for every child and blocks meanwhile,
// which takes longer than most git commands run. A shell is so small that it forks in no time.
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { singleQuoted } from '../../shared/shell-words.ts';
import { hasSystemShell } from './platform.ts';

/** Input travels inside the command, at up to four characters a byte. */
const MOST_INPUT_BYTES = 128 * 1024;
/** About what a new shell costs. A program waits this long for a busy one before another is started. */
const PATIENCE_MS = 10;
const IDLE_MS = 3000;

export interface Program {
  file: string;
  args: string[];
  cwd: string;
  /** Seldom differs between calls, since a shell serves only the one that it started with. */
  inherited: Record<string, string>;
  env: Record<string, string>;
  input?: Buffer;
}

/** As a shell reports it: 127 if the program was not found, 126 if it could not start, 128 plus a signal's number. */
export interface Ending {
  status: number;
  stderr: string;
}

/** A program's output as it comes, then how it ended. Leaving early ends the program. */
export type Running = AsyncGenerator<Buffer, Ending>;

/** A format from which printf makes exactly these bytes. */
function asFormat(bytes: Buffer): string {
  const octal = (char: string): string => `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return bytes.toString('latin1').replace(/[^\n -~]|^-|['%\\]/g, octal);
}

/** Prints the output, then the status and stderr between two `mark`s. Half of it, as after a crash, runs nothing. */
function scriptFor({ file, args, cwd, env, input }: Program, mark: string): string {
  const steps = [
    'exec 2>&1 >&3 3>&- </dev/null',
    `cd -P ${singleQuoted(resolve(cwd))} || exit 126`,
    ...Object.entries(env).map(([name, value]) => `export ${singleQuoted(`${name}=${value}`)}`),
    `${input ? `printf '${asFormat(input)}' 2>/dev/null | ` : ''}exec ${[file, ...args].map(singleQuoted).join(' ')}`,
  ];
  return `{ fanfold_said=$(${steps.join('\n')}); printf '${mark}%s %s${mark}' $? "$fanfold_said"; } 3>&1\n`;
}

class Shell {
  readonly key: string;
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #chunks: AsyncIterator<Buffer, undefined>;
  #failure = 'The shell that ran it was ended.';
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(key: string, inherited: Program['inherited']) {
    this.key = key;
    // Where sh is bash, that variable would turn on options such as errexit.
    const { SHELLOPTS: _, ...env } = inherited;
    // Detached, because Ctrl-C goes to the whole process group. It ends with its input, and so with this process.
    this.#child = spawn('/bin/sh', [], { cwd: '/', env, detached: true, stdio: ['pipe', 'pipe', 'ignore'] });
    this.#child.on('error', (error) => {
      this.#failure = error.message;
    });
    this.#child.on('exit', () => this.#retire()).unref();
    this.#child.stdin.on('error', () => {});
    this.#chunks = this.#child.stdout[Symbol.asyncIterator]();
    shells.add(this);
  }

  async *run(program: Program): Running {
    const mark = randomUUID();
    let ending: Ending | undefined;
    clearTimeout(this.#idleTimer);
    this.#output.ref();
    this.#child.stdin.write(scriptFor(program, mark));
    try {
      for (let held: Buffer = Buffer.alloc(0); !ending; ) {
        const { value: chunk } = await this.#chunks.next().catch(() => ({ value: undefined }));
        if (!chunk) return { status: 126, stderr: this.#failure };
        held = Buffer.concat([held, chunk]);
        // What may be the start of a mark is held back.
        const marked = held.indexOf(mark);
        const output = held.subarray(0, marked === -1 ? Math.max(0, held.length - mark.length) : marked);
        held = held.subarray(output.length);
        if (marked !== -1 && held.includes(mark, mark.length)) {
          const report = held.toString('utf8', mark.length, held.length - mark.length);
          ending = { status: Number.parseInt(report, 10), stderr: report.slice(report.indexOf(' ') + 1) };
          // Before the last output is handed over, since its reader may take long.
          this.#release();
        }
        if (output.length > 0) yield output;
      }
      return ending;
    } finally {
      if (!ending) this.#kill();
    }
  }

  get #output(): Socket {
    return this.#child.stdout as Socket;
  }

  #release(): void {
    if (!shells.has(this)) return;
    const next = waiting.findIndex(({ key }) => key === this.key);
    if (next !== -1) {
      waiting.splice(next, 1)[0]?.take(this);
      return;
    }
    idle.add(this);
    this.#output.unref();
    this.#idleTimer = setTimeout(() => this.#retire(), IDLE_MS).unref();
  }

  #retire(): void {
    shells.delete(this);
    idle.delete(this);
    this.#child.stdin.destroy();
  }

  #kill(): void {
    this.#retire();
    this.#output.destroy();
    try {
      // The minus sign targets the group, which holds the program.
      if (this.#child.pid) process.kill(-this.#child.pid, 'SIGTERM');
    } catch {
      // Both have ended already.
    }
  }
}

const shells = new Set<Shell>();
const idle = new Set<Shell>();
const waiting: { key: string; take(shell?: Shell): void }[] = [];
let isGrowing = false;

/** The pool has no limit, so a slow program holds up no other, nor can two that feed each other get stuck. */
function growWhileNeeded(): void {
  if (isGrowing) return;
  isGrowing = true;
  setTimeout(async () => {
    // Lets the shells that finished meanwhile report first.
    await new Promise(setImmediate);
    isGrowing = false;
    waiting.shift()?.take();
    if (waiting.length > 0) growWhileNeeded();
  }, PATIENCE_MS);
}

async function takeShell(inherited: Program['inherited']): Promise<Shell> {
  const key = JSON.stringify(inherited);
  const fitting = [...shells].filter((shell) => shell.key === key);
  let shell = fitting.find((each) => idle.delete(each));
  if (!shell && fitting.length > 0) {
    growWhileNeeded();
    shell = await new Promise((take) => waiting.push({ key, take }));
  }
  return shell ?? new Shell(key, inherited);
}

/** No shell can carry a NUL, and an old bash mangles the other two. */
export function suitsShell({ args, cwd, env, input }: Program): boolean {
  const words = [cwd, ...args, ...Object.values(env)].join();
  const isOdd = ['\0', '\x01', '\x7f'].some((char) => words.includes(char));
  return hasSystemShell && !isOdd && (input?.length ?? 0) <= MOST_INPUT_BYTES;
}

/** Every word reaches the program as it is, never as shell code. */
export async function* runFromShell(program: Program): Running {
  return yield* (await takeShell(program.inherited)).run(program);
}
