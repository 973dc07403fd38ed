// Disk space set aside, so that on a full disk the journal can still take an agent's answer, and gc can still start.
import { randomBytes } from 'node:crypto';
import { statfsSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const RESERVE_BYTES = 4 * 2 ** 20;
const PORTION_BYTES = 256 * 2 ** 10;
/** As statfs names it. It frees nothing of what was written in one piece until all of that is gone. */
const BTRFS = 0x9123683e;

/** On the disk that holds `folder`. Some file systems do not tell, and count as endless. */
export function freeBytes(folder: string): number {
  try {
    const { blocks, bavail, bsize } = statfsSync(folder);
    return blocks > 0 ? bavail * bsize : Infinity;
  } catch {
    return Infinity;
  }
}

export function keepReserve(file: string): void {
  if (sizeOf(file) === RESERVE_BYTES || freeBytes(dirname(file)) < 3 * RESERVE_BYTES) return;
  try {
    // Random, because some file systems store zeros in no space at all.
    writeFileSync(file, Buffer.alloc(RESERVE_BYTES, randomBytes(PORTION_BYTES)), { mode: 0o600 });
  } catch {
    // The journal works without it, and the next process tries again.
  }
}

/** A portion at a time, because whatever filled the disk may take what is freed. */
export function spendReserveIfFull(file: string): void {
  if (freeBytes(dirname(file)) >= PORTION_BYTES) return;
  const size = sizeOf(file);
  if (size > 0) truncateSync(file, statfsSync(file).type === BTRFS ? 0 : Math.max(0, size - PORTION_BYTES));
}

function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}
