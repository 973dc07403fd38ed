// Disk space set aside, so that on a full disk the journal can still take an agent's answer, and gc can still start.
import { randomBytes } from 'node:crypto';
import { statfsSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { ignoringErrors } from '../../shared/problem.ts';

const RESERVE_BYTES = 4 * 2 ** 20;
const PORTION_BYTES = 256 * 2 ** 10;
/** As statfs names it. It frees nothing of what was written in one piece until all of that is gone. */
const BTRFS = 0x9123683e;

/** On the disk that holds `folder`. Some file systems do not tell, and count as endless. */
export function freeBytes(folder: string): number {
  const disk = ignoringErrors(() => statfsSync(folder));
  return disk?.blocks ? disk.bavail * disk.bsize : Infinity;
}

export function keepReserve(file: string): void {
  if (sizeOf(file) === RESERVE_BYTES || freeBytes(dirname(file)) < 3 * RESERVE_BYTES) return;
  // Random, because some file systems store zeros in no space at all.
  const filler = Buffer.alloc(RESERVE_BYTES, randomBytes(PORTION_BYTES));
  // The journal works without it, and the next process tries again.
  ignoringErrors(() => writeFileSync(file, filler, { mode: 0o600 }));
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
