// `npm run check:install` makes real installs. This only reads what one would get.
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, posix, relative } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { packedFiles } from '../../scripts/packed-files.js';
import { root } from '../../scripts/shell.js';

const IMPORT = /^(?:import|export) (?:[^'"\n]* from )?['"]([^'"]+)['"];$|\bimport\(['"](\.[^'"]+)['"]\)/gm;

/** The files and the packages that these files need, directly or not. */
function needsOf(entries: string[]) {
  const [files, packages] = [new Set(entries), new Set<string>()];
  for (const file of files) {
    const code = readFileSync(join(root, file), 'utf8').replace(/^\s*(\/\*|\*|\/\/).*|@(type|param) \{.*/gm, '');
    for (const [, named, dynamic] of code.matchAll(IMPORT)) {
      const target = named ?? dynamic;
      if (target.startsWith('.')) files.add(posix.join(posix.dirname(file), target).replace(/\.ts$/, '.d.ts'));
      else if (!isBuiltin(target)) packages.add(target.match(/^(@[^/]+\/)?[^/]+/)![0]);
    }
  }
  return { files: [...files], packages: [...packages].sort() };
}

const filesIn = (dir: string) =>
  readdirSync(join(root, dir), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)));

test('the package holds all that it loads, and depends on just what it does not hold', () => {
  const packed = packedFiles();
  const { types, default: library } = manifest.exports['.'];
  const programs = filesIn('out/main').filter((file) => file.endsWith('.js'));
  const needs = needsOf([manifest.bin.fanfold, manifest.main, types, library, ...programs].map(posix.normalize));

  const wanted = [...needs.files, ...filesIn('out'), ...filesIn('resources'), 'out/renderer/index.html', 'LICENSE'];
  expect(wanted.filter((file) => !packed.includes(file))).toEqual([]);
  expect(packed.filter((file) => /^(src|test|bench|packaging|dist)\//.test(file))).toEqual([]);
  expect(Object.keys(manifest.dependencies)).toEqual(needs.packages);
});

test('the ACP SDK is in no file that loads before an ACP agent runs', () => {
  const holders = filesIn('out/main').filter((file) =>
    readFileSync(join(root, file), 'utf8').includes('session/set_mode"'),
  );
  // The owner and the worker are bundled apart from the rest.
  expect(holders).toHaveLength(3);
  const names = holders.map((holder) => posix.basename(holder)).join('|');
  const importers = filesIn('out/main').filter((file) =>
    new RegExp(`^import .*(${names})`, 'm').test(readFileSync(join(root, file), 'utf8')),
  );
  expect(importers).toEqual([]);
});
