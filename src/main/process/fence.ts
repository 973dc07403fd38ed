// The fence keeps a process, and all that it starts, from writing to some folders. It stops accidents, not attacks.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../shared/problem.ts';
import { bubblewrapArgs } from './bubblewrap.ts';
import { findExecutable } from './environment.ts';
import type { FenceRules } from './fence-rules.ts';
import { fenceProgram } from './platform.ts';
import { seatbeltArgs } from './seatbelt.ts';
import { tempFolder } from './temp-folder.ts';

const TIMEOUT_MS = 20_000;
const RULES_ON_UBUNTU =
  'On Ubuntu 24.04 and later, give bwrap an AppArmor profile with `userns,`. In a container, allow user namespaces.';

export interface Fence {
  file: string;
  /** What goes between `file` and the command. */
  argsFor(rules: FenceRules): string[];
  /** `file` stays as the command's parent process, instead of replacing itself with the command. */
  staysAsParent: boolean;
  /** Whether a program inside it can start a sandbox of its own. */
  nests(): Promise<boolean>;
}

export interface NoFence {
  why: string;
  remedy: string;
}

const run = (file: string, args: string[]): Promise<unknown> =>
  promisify(execFile)(file, args, { cwd: '/', env: {}, timeout: TIMEOUT_MS });

/** Why the fence does not work, if it does not: one write has to succeed, and one to fail. */
async function whyBroken({ file, argsFor }: Fence): Promise<string | undefined> {
  using temp = tempFolder('fence');
  const closed = realpathSync(temp.dir);
  const open = join(closed, 'open');
  try {
    mkdirSync(open);
    const writes = ['/bin/sh', '-c', ': > "$0/open/file"; (: > "$0/file") 2>/dev/null; true', closed];
    await run(file, [...argsFor({ readOnly: [closed], writable: [open] }), ...writes]);
    const holds = existsSync(join(open, 'file')) && !existsSync(join(closed, 'file'));
    return holds ? undefined : 'it did not stop a test write';
  } catch (error) {
    return String((error as { stderr?: string }).stderr || messageOf(error).split('\n', 1)[0]).trim();
  }
}

function bubblewrap(file: string, options: string[]): Fence {
  const argsFor = (rules: FenceRules): string[] => [...options, ...bubblewrapArgs(rules)];
  const inner = [file, '--unshare-user', '--unshare-net', '--ro-bind', '/', '/', '/bin/sh', '-c', ':'];
  let nests: Promise<boolean> | undefined;
  return {
    file,
    argsFor,
    staysAsParent: true,
    nests() {
      nests ??= run(file, [...argsFor({ readOnly: [], writable: [] }), ...inner]).then(
        () => true,
        () => false,
      );
      return nests;
    },
  };
}

async function probe(): Promise<Fence | NoFence> {
  if (!fenceProgram) return { why: 'there is none for this system', remedy: 'On Windows, run Fanfold inside WSL 2.' };
  if (fenceProgram !== 'bwrap') {
    const fence = { file: fenceProgram, argsFor: seatbeltArgs, staysAsParent: false, nests: async () => false };
    const fault = await whyBroken(fence);
    return fault
      ? { why: `sandbox-exec does not work (${fault})`, remedy: 'Start Fanfold outside any sandbox.' }
      : fence;
  }
  const file = await findExecutable(fenceProgram);
  if (!file) {
    return { why: 'bubblewrap is not installed', remedy: 'Install it, as with `sudo apt-get install bubblewrap`.' };
  }
  let fault: string | undefined;
  // Root in a container may not mount, but can in a user namespace. Other users always get one.
  for (const fence of [bubblewrap(file, []), bubblewrap(file, ['--unshare-user'])]) {
    fault = await whyBroken(fence);
    if (!fault) return fence;
  }
  return { why: `bubblewrap does not work here (${fault})`, remedy: RULES_ON_UBUNTU };
}

let found: Promise<Fence | NoFence> | undefined;
let lastFailure = Number.POSITIVE_INFINITY;
const FAILURE_KEPT_MS = 10_000;

/** This machine's fence, tried before it is trusted. A window that stays open notices one that is installed later. */
export function findFence(): Promise<Fence | NoFence> {
  if (!found || performance.now() - lastFailure > FAILURE_KEPT_MS) {
    lastFailure = Number.POSITIVE_INFINITY;
    found = probe()
      .catch((error): NoFence => ({ why: `it could not be tried (${messageOf(error)})`, remedy: 'Check TMPDIR.' }))
      .then((result) => {
        if ('why' in result) lastFailure = performance.now();
        return result;
      });
  }
  return found;
}
