// Starts short programs from long-lived shells. A shell is so small that it forks in no time.
import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { singleQuoted } from '../../shared/shell-words.ts';
import { askHelper } from './helper-pool.ts';
import { hasSystemShell } from './platform.ts';

/** Input travels inside the command, at up to four characters a byte. */
export const MOST_INPUT_BYTES = 128 * 1024;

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

/** No shell can carry a NUL, and an old bash mangles the other two. */
export function suitsShell({ args, cwd, env, input }: Program): boolean {
  const words = [cwd, ...args, ...Object.values(env)].join();
  const isOdd = ['\0', '\x01', '\x7f'].some((char) => words.includes(char));
  return hasSystemShell && !isOdd && (input?.length ?? 0) <= MOST_INPUT_BYTES;
}

/** Every word reaches the program as it is, never as shell code. */
export async function* runFromShell(program: Program): Running {
  // Where sh is bash, that variable would turn on options such as errexit.
  const { SHELLOPTS: _, ...env } = program.inherited;
  const mark = randomUUID();
  const answer = yield* askHelper(
    { file: '/bin/sh', args: [], env },
    { text: scriptFor(program, mark), mark, end: mark },
  );
  if ('failure' in answer) return { status: 126, stderr: answer.failure };
  const { report } = answer;
  return { status: Number.parseInt(report, 10), stderr: report.slice(report.indexOf(' ') + 1) };
}
