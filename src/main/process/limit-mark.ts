// A second mark on an attempt's processes, for Linux. A daemon can clear or overwrite its environment, and one that
// guards secrets, as ssh-agent does, hides it. But it inherits its resource limits, which anyone may read. The kernel
// has not enforced the limit on file locks since 2.4, so that one can hold a number.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { accessSync, constants, readFileSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { ignoringErrors } from '../../shared/problem.ts';
import { processSource } from './platform.ts';
import type { SpawnRequest } from './protocol.ts';

const PRLIMIT = '/usr/bin/prlimit';

type Command = Pick<SpawnRequest, 'file' | 'args'>;

export function limitFor(marker: string): string {
  return String(createHash('sha256').update(marker).digest().readUIntBE(0, 6));
}

export function limitOf(pid: number): string | undefined {
  if (processSource !== 'proc') return undefined;
  return ignoringErrors(() => /^Max file locks +(\d+)/m.exec(readFileSync(`/proc/${pid}/limits`, 'utf8'))?.[1]);
}

/** Only the soft limit, so that a Fanfold inside a task can mark its own tasks. */
function marked(marker: string, { file, args }: Command): Command {
  return { file: PRLIMIT, args: [`--locks=${limitFor(marker)}:`, '--', file, ...args] };
}

let isUsable: boolean | undefined;

/** It takes util-linux, and a hard limit that nobody has lowered. */
export function canMark(): boolean {
  const { file, args } = marked('probe', { file: '/bin/sh', args: ['-c', ':'] });
  isUsable ??= processSource === 'proc' && ignoringErrors(() => execFileSync(file, args, { stdio: [] })) !== undefined;
  return isUsable;
}

function isProgram(path: string): boolean {
  return Boolean(ignoringErrors(() => accessSync(path, constants.X_OK) ?? statSync(path).isFile()));
}

/** prlimit replaces itself with the program. One that cannot start is left as it is, to fail with the system's own error. */
export function withLimitMark(request: SpawnRequest): Command {
  const { file, cwd, env, marker } = request;
  const folders = file.includes('/') ? [''] : (env.PATH?.split(delimiter) ?? []);
  return canMark() && folders.some((folder) => isProgram(resolve(cwd, folder, file)))
    ? marked(marker, request)
    : request;
}
