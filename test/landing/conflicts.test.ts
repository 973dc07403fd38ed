import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { mergeManifest } from '../../src/main/git/manifests.ts';
import { openLab, sh, statusesOf, warningsOf } from '../support/lab.ts';
import { git } from '../support/repo.ts';
import { planOf, revise } from './support.ts';

test('merge=union is honoured at a join and at the end', async () => {
  const files = { 'CHANGES.md': '# Changes\n\n- old\n', '.gitattributes': 'CHANGES.md merge=union\n' };
  await using lab = await openLab({ files });
  const entries = [...'abc'].map((id) => ({ id, run: `sed -i '3i - ${id}' CHANGES.md` }));
  await lab.run([...entries, { id: 'join', depends_on: ['a', 'b'], run: 'grep -c ^- CHANGES.md > count' }]);
  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expect(lab.shell('cat count; grep ^- CHANGES.md | sort | xargs')).toBe('3\n- a - b - c - old');
});

test('a conflict that a task resolved by keeping the file is resolved in the result', async () => {
  await using lab = await openLab({ files: { 'util.txt': 'old\n' } });
  await lab.run([
    { id: 'a', run: 'echo fix >> util.txt' },
    { id: 'b', run: 'rm util.txt; touch b' },
    sh('join', 'echo Kept.', { depends_on: ['a', 'b'] }),
  ]);
  expect([(await lab.fanfold('apply', 'last')).code, lab.shell('ls | xargs')]).toEqual([0, 'b util.txt']);
});

test('other conflicts name their tasks, and `resolve` has an agent settle them under their checks and the budget', async () => {
  await using lab = await openLab({ files: { 'f.txt': 'old\n' } });
  const scripts = { left: 'echo left > f.txt', right: 'echo right > f.txt', other: 'touch other' };
  const { json } = await lab.run(planOf(lab, scripts, { left: { verify: 'grep -q left f.txt', retries: 1 } }));
  expect(warningsOf(json)).toMatch(/f\.txt was changed by left, right.*fanfold resolve/s);
  for (const more of [[], ['--branch', 'work']]) {
    expect((await lab.fanfold('apply', 'last', ...more)).stderr).toMatch(/left, right.*fanfold resolve/s);
  }

  const launches = lab.launches();
  expect([(await lab.fanfold('resolve', 'last', '--max-tokens', '1')).code, lab.launches()]).toEqual([1, launches]);
  lab.write(
    'right.sh',
    'case $prompt in *"did not pass"*) echo left right ;; *) echo right ;; esac > f.txt; echo Done.',
  );
  const resolved = await lab.fanfold('resolve', 'last', '--max-tokens', '100000', '--json');
  expect([resolved.code, statusesOf(resolved.json).resolve, resolved.json.warnings]).toEqual([0, 'done', []]);
  expect((await lab.fanfold('resolve', 'last')).stderr).toContain('no conflict');
  await revise(lab, 'left', 'echo left again > f.txt');
  expect((await lab.fanfold('resolve', 'last')).code).toBe(0);

  await lab.fanfold('apply', 'last', '--branch', 'work');
  expect(git(lab.repo, 'log', '-p', 'work')).not.toContain('<<<<<<<');
  await lab.fanfold('apply', 'last');
  expect([lab.read('f.txt'), git(lab.repo, 'show', 'work:f.txt')]).toEqual(['left right\n', 'left right']);
});

const manifests: [path: string, around: string, ant: string, bee: string, otherAnt: string][] = [
  [
    'package.json',
    '{\n\t"dependencies": {\n@\t\t"zoo": "1"\n\t}\n}\n',
    '\t\t"ant": "1",\n',
    '\t\t"bee": "1",\n',
    '\t\t"ant": "2",\n',
  ],
  [
    'Cargo.toml',
    '[dependencies]\r\n@zoo = "1" # pinned\r\n',
    'ant = "1"\r\n',
    'bee = { version = "1" }\r\n',
    'ant = "2"\r\n',
  ],
  ['a/pyproject.toml', '[project]\ndependencies = [\n  "abc",\n@]\n', '  "ant>=1",\n', '  "bee",\n', '  "Ant==2",\n'],
  ['pyproject.toml', '[project]\ndependencies = ["abc"@]\n', ', "ant>=1"', ', "bee"', ', "ant<1"'],
  ['go.mod', 'module m\n\nrequire (\n@\tx/zoo v1.0.0\n)\n', '\tx/ant v1.0.0\n', '\tx/bee v1.0.0\n', '\tx/ant v2.0.0\n'],
  ['requirements.txt', '# Tools\nabc\n@', 'ant==1\n', 'bee\n', 'ant==2\n'],
];

test.each(manifests)(
  '%s is merged by key, and two versions of one package stay a conflict',
  (path, around, ant, bee, otherAnt) => {
    const text = (entries: string) => around.replace('@', entries);
    const merge = (ours: string, theirs: string, base = '') =>
      mergeManifest(path, { base: text(base), ours: text(ours), theirs: text(theirs) });
    expect([merge(ant, bee), merge(bee, ant)]).toEqual([text(ant + bee), text(ant + bee)]);
    expect(merge('', ant + bee, ant)).toBe(text(bee));
    expect(merge(ant, otherAnt)).toBeUndefined();
  },
);

// Each has the local packages `ant` and `bee`, so that no registry is asked. `add` is for the one named by $p.
const nodePackages = `echo node_modules > .gitignore; echo '{"name":"p","version":"1.0.0","scripts":{"postinstall":"touch $LAB/marks/ran"}}' > package.json
  for p in ant bee; do mkdir -p vendor/$p; echo '{"name":"'$p'","version":"1.0.0"}' > vendor/$p/package.json; done`;
const managers = [
  {
    tool: 'npm',
    init: `${nodePackages}; npm i --package-lock-only --ignore-scripts`,
    add: 'npm i --ignore-scripts ./vendor/$p',
    check: 'npm ci --ignore-scripts; ls -d node_modules/ant node_modules/bee',
  },
  {
    tool: 'pnpm',
    init: `${nodePackages}; pnpm i --lockfile-only --ignore-scripts`,
    add: 'pnpm add --ignore-scripts file:vendor/$p',
    check: 'pnpm i --frozen-lockfile --ignore-scripts; ls -d node_modules/ant node_modules/bee',
  },
  {
    tool: 'yarn',
    init: `${nodePackages}; printf '.yarn\\n.pnp*\\n' >> .gitignore; yarn; rm -rf $LAB/marks/ran node_modules`,
    add: 'yarn add $p@file:./vendor/$p; rm -f $LAB/marks/ran',
    check: 'cp yarn.lock $LAB/lock; yarn; cmp yarn.lock $LAB/lock; grep -c "ant@" yarn.lock; grep -c "bee@" yarn.lock',
  },
  {
    tool: 'uv',
    init: `echo .venv > .gitignore; project() { printf '[project]\\nname = "%s"\\nversion = "1"\\ndependencies = []\\n' $1; }; project p > pyproject.toml
      for p in ant bee; do mkdir -p vendor/$p; project $p > vendor/$p/pyproject.toml; done; uv lock`,
    add: 'uv add --no-sync --no-workspace ./vendor/$p',
    check: 'uv lock --locked; grep vendor/ant uv.lock; grep vendor/bee uv.lock',
  },
  {
    tool: 'cargo',
    init: 'cargo init --name p; for p in ant bee; do cargo new --lib --vcs none vendor/$p; done; cargo generate-lockfile',
    add: 'cargo add --path vendor/$p',
    check: 'cargo tree --locked | grep -c "ant\\|bee" | grep -x 2',
  },
  {
    tool: 'go',
    init: `go mod init p; go env -w GOPROXY=file://$LAB/proxy GOSUMDB=off GOFLAGS=-modcacherw
      for p in ant bee; do v=$LAB/proxy/x.test/$p/@v; mkdir -p $v; echo "module x.test/$p" > $v/v1.0.0.mod; echo '{"Version":"v1.0.0"}' > $v/v1.0.0.info
        git archive -o $v/v1.0.0.zip --add-virtual-file="x.test/$p@v1.0.0/a.go:package $p" $(git mktree </dev/null); done`,
    add: `printf 'package p\\nimport _ "x.test/%s"\\n' $p > $p.go; go get x.test/$p@v1.0.0; go mod tidy`,
    check: 'go mod tidy -diff; go list -m x.test/ant x.test/bee',
  },
];
const toolsPath = process.env.PACKAGE_MANAGERS_PATH;

// npm is always there. The others are tried if that variable names a folder that has them.
test.each(
  managers.filter(({ tool }) => tool === 'npm' || (toolsPath && spawnSync(`${toolsPath}/${tool}`).status !== null)),
)(
  'two tasks that each add a package with $tool give a lock file that it accepts, and no script runs',
  async ({ init, add, check }) => {
    await using lab = await openLab();
    Object.assign(lab.env, { npm_config_offline: 'true', UV_OFFLINE: '1', CARGO_NET_OFFLINE: 'true' });
    if (toolsPath) lab.env.PATH = `${toolsPath}:${lab.env.PATH}`;
    lab.shell(init);
    const tasks = ['ant', 'bee'].map((id) => ({ id, run: `p=${id}; ${add}` }));
    const { json } = await lab.run({ concurrency: 1, tasks });
    expect([json.status, json.warnings]).toEqual(['completed', []]);
    expect([(await lab.fanfold('apply', 'last')).code, lab.shell('ls $LAB/marks')]).toEqual([0, '']);
    expect(lab.shell(check)).not.toBe('');
  },
);
