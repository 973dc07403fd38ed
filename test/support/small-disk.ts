import { spawnSync } from 'node:child_process';
import { makeScratch } from './scratch.ts';

export const mountTmpfs = (dir: string) =>
  spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=48m', 'tmpfs', dir]).status === 0;

export const unmount = (dir: string) => spawnSync('umount', ['-l', dir]).status === 0;

export function mayMount(): boolean {
  using scratch = makeScratch('mount');
  return mountTmpfs(scratch.dir) && unmount(scratch.dir);
}
