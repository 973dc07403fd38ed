// Node gives a child sockets, and Linux cannot open a socket by name. So `echo x > /dev/stderr` and
// `cat /dev/stdin` would fail in a task though they work in a terminal. Real pipes and files can be opened.
import { execFileSync } from 'node:child_process';
import { closeSync, constants, openSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { ignoringErrors } from '../../shared/problem.ts';
import { canReopenSockets } from './platform.ts';
import { tempFolder } from './temp-folder.ts';

/** Node cannot make a pipe itself, so one run of mkfifo makes enough for several children. */
const BATCH = 16;

/** A descriptor of each unused pipe, through which its ends are opened. Making a pipe costs far more than that. */
const spare: number[] = [];
const FOR_READING = constants.O_RDONLY | constants.O_NONBLOCK;

/** The folder is removed at once, but open descriptors stay valid. Undefined with no temporary folder, space or mkfifo. */
function inTempFolder<T>(open: (folder: string) => T): T | undefined {
  if (canReopenSockets) return undefined;
  return ignoringErrors(() => {
    using temp = tempFolder('io');
    return open(temp.dir);
  });
}

function makePipes(folder: string): void {
  const paths = Array.from({ length: BATCH }, (_, index) => join(folder, String(index)));
  execFileSync('/usr/bin/mkfifo', paths, { stdio: 'ignore' });
  for (const path of paths) spare.push(openSync(path, FOR_READING));
}

/** A descriptor to give to a child, and to close once it has started. */
export interface ChildEnd extends Disposable {
  fd: number;
}

function childEnd(fd: number): ChildEnd {
  return { fd, [Symbol.dispose]: () => closeSync(fd) };
}

export function preparePipes(): void {
  if (spare.length === 0) inTempFolder(makePipes);
}

export function openOutput(): (ChildEnd & { reader: Socket }) | undefined {
  preparePipes();
  const pipe = spare.pop();
  if (pipe === undefined) return undefined;
  const ends: number[] = [];
  try {
    for (const flags of [FOR_READING, constants.O_WRONLY]) ends.push(openSync(`/proc/self/fd/${pipe}`, flags));
  } catch {
    // An earlier child took away the permission, or descriptors have run out.
  }
  const [read, write] = ends;
  if (read === undefined || write === undefined) {
    for (const fd of [pipe, ...ends]) closeSync(fd);
    return spare.length > 0 ? openOutput() : undefined;
  }
  const reader = new Socket({ fd: read, writable: false });
  // Only a pipe that was read to its end is empty, and has no writer left.
  reader.once('close', () => (reader.readableEnded ? spare.push(pipe) : closeSync(pipe)));
  return { ...childEnd(write), reader };
}

export function openInput(text: string): ChildEnd | undefined {
  return inTempFolder((folder) => {
    const path = join(folder, 'input');
    writeFileSync(path, text);
    return childEnd(openSync(path, 'r'));
  });
}
