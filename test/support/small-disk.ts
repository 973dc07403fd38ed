import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { makeScratch } from './scratch.ts';

export const mountTmpfs = (dir: string) =>
  spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=48m', 'tmpfs', dir]).status === 0;

/** Needs btrfs-progs and loop devices. */
export const mountBtrfs = (dir: string) =>
  spawnSync('sh', ['-ec', 'truncate -s 128M "$0.img"; mkfs.btrfs -q "$0.img"; mount -o loop "$0.img" "$0"', dir])
    .status === 0;

export const unmount = (dir: string) => spawnSync('umount', ['-l', dir]).status === 0;

export function mayMount(mount = mountTmpfs): boolean {
  using scratch = makeScratch('mount');
  mkdirSync(scratch.path('disk'));
  return mount(scratch.path('disk')) && unmount(scratch.path('disk'));
}
