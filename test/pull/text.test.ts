import { expect, test } from 'vitest';
import { cutLog } from '../../src/main/forge/cut-log.ts';
import { findForge } from '../../src/main/forge/find-forge.ts';
import { readForges } from '../../src/shared/agents/forges.ts';
import { defused } from '../../src/shared/pull.ts';
import { readSource } from '../../src/shared/yaml/source.ts';
import { git, makeRepo } from '../support/repo.ts';
import { makeScratch } from '../support/scratch.ts';

test.for([
  '@mate',
  '(@org/team)',
  'Fixes #12',
  'closes o/r#3',
  'fixes !4',
  'GH-7',
  'Closes https://h/o/r/issues/9',
  '[skip ci]',
  '[CI SKIP]',
  'skip-checks: true',
])('%s is broken, and reads the same', (text) =>
  expect(defused(text).split('\u200b')).toSatisfy((parts: string[]) => parts.length === 2 && parts.join('') === text),
);

test('an address, a heading and a shebang stay as they are', () => {
  const text = 'dev@example.com\n# Title\n#!/bin/sh';
  expect(defused(text)).toBe(text);
});

test('a long log keeps its first error and its end, without colours, times or what follows the last error', () => {
  const passes = (count: number) => Array.from({ length: count }, (_, at) => `✓ handles error ${at}`);
  const lines = [
    ...passes(50_000),
    '\x1b[31mTypeError: x at src/a.ts:3\x1b[0m',
    ...passes(50_000),
    '10%\r100%',
    '##[error]Exit 1',
    'Cleaning up',
  ];
  const cut = cutLog(lines.map((line) => `2026-01-01T00:00:00.1Z ${line}`).join('\r\n'));
  expect(cut).toMatch(/\nTypeError: x at src\/a\.ts:3\n.*\[…\].*\n100%\n##\[error\]Exit 1$/s);
  expect(cut.length).toBeLessThan(3000);
});

test.for([
  ['git@github.com:o/r.git', 'github.com o/r'],
  ['ssh://git@ssh.github.com:443/o/r', 'github.com o/r'],
  ['https://me:pw@GitHub.com/o/r.js/', 'github.com o/r.js'],
  ['https://git.example.invalid:3000/sub/o/r.git', 'git.example.invalid:3000 o/r'],
  ['ssh://git@git.example.invalid:2222/o/r.git', 'git.example.invalid:3000 o/r'],
  ['https://git.example.invalid:3000/other/o/r.git', undefined],
  ['https://github.com.example.invalid/o/r.git', undefined],
  ['/srv/git/a:b/r.git', undefined],
] as const)('the remote %s is on %s', async ([address, expected]) => {
  using scratch = makeScratch();
  git(makeRepo(scratch.dir, null), 'remote', 'add', 'origin', address);
  const forge = await findForge(
    [{ url: 'https://git.example.invalid:3000/sub/', kind: 'gitea', token_env: 'T' }],
    scratch.dir,
    'origin',
  );
  expect(forge && `${forge.api.host} ${forge.repo}`).toBe(expected);
});

test('a token in place of its variable is refused and not quoted', () => {
  const token = 'f'.repeat(40);
  const problems: object[] = [];
  const { root } = readSource(`- { url: "https://h.invalid", kind: gitea, token_env: ${token} }\n- { kind: gitea }`);
  expect(readForges(root, (problem) => problems.push(problem))).toEqual([]);
  expect(problems).toMatchObject([{ line: 1 }, { line: 2 }, { line: 2 }]);
  expect(JSON.stringify(problems)).not.toContain(token);
});
