// A clone's own copy of the user's packages, with the real npm.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, sh, statusesOf, taskOf, warningsOf } from '../support/lab.ts';
import { type Files, fingerprint, writeFiles } from '../support/repo.ts';
import { linesOf } from './support.ts';

async function npmProject(manifest: object, files: Files = {}) {
  const lab = await openLab({
    files: {
      'package.json': JSON.stringify({ name: 'p', version: '1.0.0', ...manifest }),
      '.gitignore': 'node_modules/\ndist/\n',
      ...files,
    },
  });
  lab.env.PATH = `${dirname(process.env.FANFOLD_TEST_NODE!)}:${lab.env.PATH}`;
  Object.assign(lab.env, {
    npm_config_offline: 'true',
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
  });
  return lab;
}
const verdicts = (report: any) => report.tasks.map((task: any) => task.verify.passed);

test('with no setup a clone has the packages, and what a task does to them reaches nobody', async () => {
  await using lab = await npmProject({}, { 'web/package.json': '{}' });
  writeFiles(lab.repo, {
    'node_modules/pad/index.js': 'pad\n',
    'node_modules/.cache/stale': '',
    'web/node_modules/trim/index.js': 'trim\n',
    'dist/out.js': '',
  });
  const before = fingerprint(lab.repo);
  const look = 'test "$(cat node_modules/*/index.js web/node_modules/*/index.js | xargs)" = "pad trim"';
  const asNew = `${look} && test ! -e dist && test ! -e node_modules/.cache/stale`;
  const harms = [
    'rm -r node_modules/pad',
    'echo PAD > web/node_modules/trim/index.js',
    'mkdir node_modules/new; echo new > node_modules/new/index.js',
    'cp -p node_modules/pad/index.js $LAB/was; echo PAD > node_modules/pad/index.js; touch -r $LAB/was node_modules/pad/index.js',
    'rm -rf node_modules; ln -s web/node_modules node_modules',
  ];
  const tasks = harms.map((harm, index) => sh(`t${index}`, `${asNew} && { ${harm}; touch x; }`, { verify: asNew }));
  const { json: report } = await lab.run({ concurrency: 1, tasks });

  expect(report.tasks.map((task: any) => [task.status, task.receipt.patch.files])).toEqual(
    harms.map(() => ['done', ['x']]),
  );
  expect(fingerprint(lab.repo)).toEqual(before);

  writeFiles(lab.repo, { 'node_modules/pad/index.js': 'newer\n' });
  const { json: later } = await lab.run([{ id: 'a', run: 'cat node_modules/pad/index.js' }]);
  expect(taskOf(later, 'a').receipt.text.trim()).toBe('newer');
});

test("links, shims and variables lead to the clone's code", async () => {
  await using lab = await npmProject(
    { workspaces: ['lib'] },
    { 'lib/package.json': '{"name":"lib","version":"1.0.0"}', 'lib/index.js': 'module.exports = 1\n' },
  );
  lab.shell('npm install; ln -s $PWD/lib node_modules/linked; ln -s $PWD $LAB/alias; mkdir -p node_modules/.bin');
  lab.write('repo/node_modules/.bin/shim', `#!/bin/sh\nnode -p "require('${lab.repo}/lib')"\n`, 0o755);
  Object.assign(lab.env, {
    PATH: `${lab.repo}/node_modules/.bin:${lab.env.PATH}`,
    NODE_PATH: lab.repo,
    BY_LINK: lab.path('alias', 'lib'),
    IN_FLAG: `--config=${lab.repo}/lib/index.js`,
    NEIGHBOUR: `${lab.repo}-old`,
  });
  const values = `node -p "[require('lib'), require('linked'), require(process.env.BY_LINK), require('$NODE_PATH/lib')].join(' ')"`;
  const { json: report } = await lab.run([
    sh('a', `echo 'module.exports = 2' > lib/index.js; ${values}; shim; env | grep -F $LAB/repo`),
  ]);
  expect(taskOf(report, 'a').receipt.text.trim()).toBe(`2 2 2 2\n2\nNEIGHBOUR=${lab.repo}-old`);
});

test('a result that changes a manifest is installed before verify, or fails for want of that', async () => {
  const local = { 'local/package.json': '{"name":"local","version":"1.0.0"}', 'local/index.js': '' };
  await using lab = await npmProject({}, local);
  lab.shell('npm install; mkdir -p node_modules/.bin');
  const verify = 'node -r local -e 0';
  const { json: report } = await lab.run([
    sh('added', 'npm pkg set dependencies.local=file:local', { verify }),
    sh('plain', 'touch x', { verify }),
    sh('missing', 'npm pkg set dependencies.not-in-any-cache=1.0.0', { verify: 'true' }),
  ]);
  expect(verdicts(report)).toEqual([true, false, false]);
  expect(taskOf(report, 'missing').error.message).toMatch(/could not be installed.*ENOTCACHED/s);
});

test.each([{ setup: 'npm ci' }, {}])(
  'verify does not pass on code that an old install generated (%o)',
  async (setup) => {
    const postinstall = 'mkdir -p node_modules/.client && cp schema.txt node_modules/.client/';
    await using lab = await npmProject({ scripts: { postinstall } }, { 'schema.txt': 'user\n' });
    lab.shell('npm install');
    const verify = 'grep -x user node_modules/.client/schema.txt';
    const tasks = [sh('sound', 'touch x', { verify }), sh('broken', 'echo account > schema.txt', { verify })];
    expect(verdicts((await lab.run({ ...setup, concurrency: 1, tasks })).json)).toEqual([true, false]);
  },
);

test('a setup runs again for any other files, unless `setup_inputs` says what it reads', async () => {
  await using lab = await openLab({ files: { 'schema/a.txt': 'one\n', '.gitignore': 'gen/\n' } });
  const setup = 'echo ran >> $LAB/setups; mkdir -p gen; cat schema/* > gen/all';
  const tasks = [
    sh('other', 'touch x', { verify: 'grep -x one gen/all' }),
    sh('schema', 'echo two > schema/b.txt', { verify: 'grep -x two gen/all', depends_on: ['other'] }),
  ];
  const runs = () => linesOf(lab.path('setups')).length;
  expect(verdicts((await lab.run({ setup, concurrency: 1, tasks })).json)).toEqual([true, true]);
  expect(runs()).toBe(3);
  const { json: report } = await lab.run({ setup, setup_inputs: ['schema/**'], concurrency: 1, tasks });
  expect([verdicts(report), runs()]).toEqual([[true, true], 3 + 2]);
});

test('when npm ci fails in setup, its cause shows and its help does not', async () => {
  await using lab = await npmProject({});
  const { json: report } = await lab.run({ setup: 'npm ci', tasks: [{ id: 'a', run: 'true' }] });
  const said = JSON.stringify(taskOf(report, 'a'));
  expect(said).toMatch(/can only install with an existing package-lock/);
  expect(said).not.toMatch(/--install-strategy/);
});

test('a hook installer works in a clone, and its hook runs there alone', async () => {
  await using lab = await openLab();
  const hook = '"$(git rev-parse --git-path hooks)/pre-commit"';
  const setup = `! git config core.hooksPath && mkdir -p "$(dirname ${hook})" && printf '#!/bin/sh\\ntouch hooked\\n' > ${hook} && chmod +x ${hook}`;
  const { json: report } = await lab.run({ setup, tasks: [sh('a', 'git commit -q --allow-empty -m x')] });
  expect([statusesOf(report), taskOf(report, 'a').receipt.patch.files]).toEqual([{ a: 'done' }, ['hooked']]);
  expect([existsSync(join(lab.repo, '.git', 'hooks', 'pre-commit')), warningsOf(report)]).toEqual([false, '']);
});

test('a checkout of a result has packages of its own', async () => {
  await using lab = await npmProject({});
  writeFiles(lab.repo, { 'node_modules/pad/index.js': `${lab.repo}\n` });
  await lab.run([sh('a', 'touch x')]);
  const { dir } = (await lab.fanfold('checkout', 'last', 'a', '--json')).json;
  expect(readFileSync(join(dir, 'node_modules/pad/index.js'), 'utf8')).toBe(`${dir}\n`);
});

test('a lock file that the project ignores comes with the packages, and is no work to warn of', async () => {
  await using lab = await openLab({ files: { 'Cargo.toml': '', '.gitignore': '*.lock\n' } });
  writeFiles(lab.repo, { 'Cargo.lock': 'pinned\n' });
  const verify = 'test "$(cat Cargo.lock)" = pinned';
  const { json: report } = await lab.run([sh('a', `${verify} && echo x | tee Cargo.lock uv.lock a.txt`, { verify })]);
  expect([verdicts(report), warningsOf(report)]).toEqual([[true], '']);
});
