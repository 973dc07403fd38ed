import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createProgram } from '../../src/main/cli/program.ts';
import { validateFile } from '../../src/main/project/plans/plan-file.ts';
import { useEnvironment } from '../process/processes.ts';
import { type Lab, openLab } from '../support/lab.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const pages = ['.', 'docs'].flatMap((dir) =>
  readdirSync(join(root, dir)).flatMap((name) => (name.endsWith('.md') ? join(dir, name) : [])),
);
const textOf = (page: string) => readFileSync(join(root, page), 'utf8');
const blocksOf = (page: string, language: string) =>
  Array.from(textOf(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms')), ([, block]) => block);

useEnvironment({ PATH: '/usr/bin:/bin' });

/** A lab whose built-in agents are scripted to write a file each, and a shell that has `fanfold`. */
async function readersLab() {
  const lab = await openLab();
  const scripted = {
    harness: 'generic',
    price: { input: 3, output: 15 },
    cmd_template: ['sh', '-c', 'cat >/dev/null; echo Done. | tee "$FANFOLD_TASK.txt"'],
  };
  lab.write('data/config.yaml', JSON.stringify({ agents: { coder: scripted, reviewer: scripted, planner: scripted } }));
  lab.write('bin/fanfold', `#!/bin/sh\nexec '${process.execPath}' '${root}/bin/fanfold.js' "$@"\n`, 0o755);
  lab.env.PATH = `${lab.path('bin')}:${lab.env.PATH}`;
  return lab;
}
const paste = (lab: Lab, lines: string) => lab.start([lines], { node: '/bin/sh', entry: '-ec' }).ended;

test('the first prompt of the README runs, is applied and is followed up', async () => {
  await using lab = await readersLab();
  const { code, stdout } = await paste(lab, blocksOf('README.md', 'sh').find((each) => each.includes('fanfold do'))!);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/\+\+\+ b\/.*Applied 1 file.*completed .* follows /s)]);
});

test('the feature of the guide runs, and is applied, by the commands beside it', async () => {
  await using lab = await readersLab();
  lab.write('repo/.fanfold/coupons.yaml', blocksOf('docs/guide.md', 'yaml')[0]);
  lab.write('repo/package.json', JSON.stringify({ scripts: { test: 'cat code.txt' } }));
  const { code, stdout } = await paste(
    lab,
    blocksOf('docs/guide.md', 'sh').find((each) => each.includes('coupons.yaml'))!,
  );
  expect([code, stdout]).toEqual([0, expect.stringContaining('Applied 4 files')]);
  expect([lab.read('code.txt'), lab.read('docs.txt')]).toEqual(['Done.\n', 'Done.\n']);
});

test('the two scripts of the manual run', async () => {
  await using lab = await readersLab();
  const [workflow, program] = blocksOf('docs/scripts.md', 'ts');
  lab.write('repo/features.ts', workflow);
  expect((await paste(lab, blocksOf('docs/scripts.md', 'sh')[0])).code).toBe(0);
  expect((await lab.status()).tasks.map(({ id }: any) => id)).toEqual(['dark mode', 'CSV export']);

  mkdirSync(lab.path('node_modules'));
  symlinkSync(root, lab.path('node_modules', 'fanfold'));
  const { stdout } = await lab.start([], { entry: lab.write('main.mts', `${program}console.log(report.result);`) })
    .ended;
  expect(stdout.trim()).toBe('Done.');
});

test('every plan, config and excerpt of one is valid', async () => {
  await using lab = await readersLab();
  const blocks = pages.flatMap((page) => blocksOf(page, 'yaml').map((block) => ({ page, value: parse(block) })));
  expect(blocks.length).toBeGreaterThan(5);
  for (const { page, value } of blocks) {
    const plan = Array.isArray(value) ? { tasks: value } : { tasks: [{ id: 'a', run: 'true' }], ...value };
    const config = value?.fanfold
      ? 'configs/.flow.yaml'
      : value?.notify || value?.forges || value?.pools
        ? 'configs/config.yaml'
        : undefined;
    const file = config ? lab.write(config, JSON.stringify(value)) : lab.plan(plan);
    const { problems } = await validateFile(file, { home: lab.home, top: lab.repo });
    expect(
      problems.filter(({ severity }) => severity === 'error'),
      page,
    ).toEqual([]);
  }
});

test('every command and flag that the manual shows exists, and every one that exists is in the manual', () => {
  const program = createProgram({ findElectron: async () => '' }, () => {});
  const flagsOf = (command: any): string[] => [
    ...command.options.map(({ long }: any) => long),
    ...command.commands.flatMap(flagsOf),
  ];
  const commands = new Map(program.commands.map((each) => [each.name(), ['--help', ...flagsOf(each)]]));
  for (const page of pages) {
    for (const [line, name, rest] of textOf(page).matchAll(/(?:^|`)fanfold ([a-z]+)([^`#\n]*)/gm)) {
      const where = `${page}: ${line}`;
      expect([...commands.keys()], where).toContain(name);
      expect(commands.get(name), where).toEqual(expect.arrayContaining(rest.match(/--[a-z-]+/g) ?? []));
      const subcommands = program.commands.find((each) => each.name() === name)!.commands.map((each) => each.name());
      const word = /^ ([a-z]+)/.exec(rest)?.[1];
      if (word && subcommands.length > 0) expect(subcommands, where).toContain(word);
    }
  }
  const reference = textOf('docs/cli.md');
  expect([...commands].flat(2).filter((name) => name !== '--help' && !reference.includes(name))).toEqual([]);
});

test('every link leads to a file and a heading, and the README lists every page', () => {
  const anchorsOf = (page: string) =>
    Array.from(textOf(page).matchAll(/^#+ (.*)$/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  for (const page of pages) {
    for (const [link, path, anchor] of textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      expect(existsSync(join(root, target)), `${page}: ${link}`).toBe(true);
      if (anchor) expect(anchorsOf(target), `${page}: ${link}`).toContain(anchor);
    }
  }
  expect(pages.filter((page) => page !== 'README.md' && !textOf('README.md').includes(`(${page})`))).toEqual([]);
});

test('the manual stays within 24,000 words', () => {
  const words = pages.filter((page) => page !== 'CHANGELOG.md').flatMap((page) => textOf(page).match(/\S+/g) ?? []);
  expect(words.length).toBeLessThanOrEqual(24_000);
});

test('every file that the architecture page names exists', () => {
  const files = textOf('docs/architecture.md').match(/(?<=`)[\w/-]+\.ts(?=`)/g)!;
  expect(files.filter((file) => !['src', 'src/main'].some((dir) => existsSync(join(root, dir, file))))).toEqual([]);
});
