import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { type Lab, openLab, statusesOf, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';
import { makeRepo } from '../support/repo.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const helpers = `const sh = (line, options) => wf.code('SH ' + line, { agent: 'sh', ...options });`;
const workflow = (lab: Lab, body: string) =>
  lab.write('flow.mjs', `export default async function (wf, args) {\n${helpers}\n${body}\n}`);
const play = (lab: Lab, body: string, ...args: string[]) => lab.fanfold('run', workflow(lab, body), '--json', ...args);

function install(lab: Lab): void {
  mkdirSync(lab.path('node_modules'));
  symlinkSync(root, lab.path('node_modules', 'fanfold'));
}

test.each([
  ['a throw', 'throw new Error(Kind.A);', /threw: a \(.*helper\.mts:4\)/],
  ['a syntax error', 'const = 1;', /threw: .+ \(.*helper\.mts:4\)/],
])('%s in TypeScript that a script imports is placed at its line', async (_, line, expected) => {
  await using lab = await openLab();
  lab.write('repo/helper.mts', `interface Gone {\n}\nenum Kind { A = 'a' }\n${line}\n`);
  const file = lab.write('repo/flow.ts', "import './helper.mts';\nexport default () => 1;");
  const { json } = await lab.fanfold('run', file, '--json');
  expect(JSON.stringify(json)).toMatch(expected);
});

test('a TypeScript script in a CommonJS package runs in phases, in place unless isolated, and returns a result', async () => {
  await using lab = await openLab({ files: { 'package.json': '{ "type": "commonjs" }' } });
  const file = lab.write(
    'repo/flow.ts',
    `import { readFileSync } from 'node:fs';
     import { runDirFor, type Workflow } from 'fanfold';
     enum Phase { Build = 'build' }
     export default async function (wf: Workflow, args: { names: string[]; version: string }) {
       ${helpers}
       console.log('from the script', process.env.ELECTRON_RUN_AS_NODE);
       wf.phase(Phase.Build);
       const built = await wf.parallel(args.names.map((name) => () =>
         sh('echo ' + name + ' > $FANFOLD_TASK.txt', { label: name, isolation: 'worktree' })));
       wf.phase('check');
       const seen = await sh('cat *.txt', { isolation: 'worktree', after: built });
       const here = await sh('touch in-place');
       const patch = readFileSync(runDirFor(wf.runId) + '/' + built[0].patch.patch, 'utf8');
       return { seen: seen.text.trim(), inPlace: here.patch, patched: patch.includes('+b'), version: args.version };
     }`,
  );
  const { code, json, stderr } = await lab.fanfold(
    'run',
    file,
    '--json',
    '--arg',
    'names=["b","a"]',
    '--arg',
    'version=1.10',
  );

  expect([code, json.result]).toEqual([0, { seen: 'a\nb', inPlace: null, patched: true, version: '1.10' }]);
  expect(stderr).toContain('from the script undefined\n');
  expect(stderr).not.toContain('Warning');
  expect(lab.read('in-place')).toBe('');
  const { leaves } = (await lab.fanfold('trace', 'last', '--json')).json;
  expect(leaves.map((leaf: any) => leaf.phase)).toEqual(['build', 'build', 'check', 'check']);
  expect((await lab.fanfold('apply', 'last', '--json')).json.files).toEqual(['a.txt', 'b.txt']);
});

test('on replay, leaves that finish in another order get their own receipts, identical calls included', async () => {
  await using lab = await openLab();
  // First the right branch finishes before the left. On replay nothing holds the left one back.
  const body = `
    const branch = (name, first) => async () => {
      const own = await sh(first + '; printf ' + name);
      const same = await sh('printf %s $$');
      return (await sh('mark ' + name + '; printf ' + own.text + ':' + same.text)).text;
    };
    const texts = await wf.parallel([branch('left', 'await right'), branch('right', 'true')]);
    (await import('node:fs')).appendFileSync(process.env.LAB + '/plays', JSON.stringify(texts) + '\\n');
    await sh('[ -e "$LAB/marks/go" ]', { label: 'last' });
    return texts;`;
  expect((await play(lab, body)).json.status).toBe('failed');
  expect(lab.launches()).toHaveLength(7);

  lab.mark('go');
  const { json } = await lab.resume();
  const [first, second] = lab.read('../plays').trim().split('\n');
  expect(second).toBe(first);
  expect(json.result).toEqual([expect.stringMatching(/^left:\d+$/), expect.stringMatching(/^right:\d+$/)]);
  expect(json.result[0].slice(5)).not.toBe(json.result[1].slice(6));
  expect(lab.launches().slice(7)).toEqual(['last']);
});

test('a throw is a failed run that keeps its finished leaves, and the mended script does not pay for them again', async () => {
  await using lab = await openLab();
  const calls = `const [a] = await wf.parallel([() => sh('touch a', { label: 'a', isolation: 'worktree' })]);`;
  const { code, json, stderr } = await play(lab, `${calls}\na.missing.field;`);
  expect([code, json.status, statusesOf(json)]).toEqual([1, 'failed', { a: 'done' }]);
  expect(json.warnings[0].error).toMatch(/^script: .*undefined.*flow\.mjs:4/);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(lab.patchOf(json, 'a')).toContain('a/a b/a');

  workflow(lab, `await wf.parallel([]);\n${calls}\nreturn a.patch.files;`);
  expect((await lab.resume()).json).toMatchObject({ status: 'completed', result: ['a'], warnings: [] });
  expect(lab.launches()).toEqual(['a']);
});

test('a failure throws once the other branches have finished, or gives null if it is not required', async () => {
  await using lab = await openLab();
  const { json } = await play(
    lab,
    `const optional = await sh('false', { label: 'optional', required: false });
     const steps = [() => sh('mark failed; exit 1', { label: 'bad' }), () => sh('await failed; sleep 0.2', { label: 'good' })];
     return { optional, code: await wf.parallel(steps).catch((error) => error.code) };`,
  );
  expect(json).toMatchObject({ status: 'completed', result: { optional: null, code: 'agent_error' } });
  expect(statusesOf(json)).toEqual({ optional: 'failed', bad: 'failed', good: 'done' });
});

test('an unknown agent is a RouterError and a misspelt option is named, before anything runs', async () => {
  await using lab = await openLab();
  const { json } = await play(
    lab,
    `const { RouterError } = await import('fanfold');
     const unknown = await wf.code('Hi', { agent: 'nobody', required: false }).catch((error) => error);
     const misspelt = await sh('true', { timeout_s: 5 }).catch((error) => error.message);
     return [unknown instanceof RouterError, unknown.message, misspelt];`,
  );
  expect(json.result).toEqual([
    true,
    expect.stringMatching(/"nobody".*coder.*sh/),
    expect.stringContaining('timeout_s'),
  ]);
  expect(json.tasks).toEqual([]);
});

test.each([
  ['exits', 'export default () => process.exit(0)', /ended \(exit status 0\)/],
  ['has no default export', 'export const run = () => 1', /default export/],
  ['does not parse', 'export default function ( {', /threw/],
  [
    'leaves a rejection unhandled',
    'export default () => new Promise(() => Promise.reject(new Error("loose")))',
    /loose/,
  ],
])('a script that %s is a failed run with a clear message', async (_, source, message) => {
  await using lab = await openLab();
  const { code, json } = await lab.fanfold('run', lab.write('flow.js', source), '--json');
  expect([code, json.status, json.error.message]).toEqual([1, 'failed', expect.stringMatching(message)]);
});

test('stop ends a script that never yields, and a SIGKILL leaves a script resumable', async () => {
  await using lab = await openLab();
  const body = `await sh('true', { label: 'first' });
    const fs = await import('node:fs');
    fs.writeFileSync(process.env.LAB + '/marks/' + fs.readdirSync(process.env.LAB + '/marks').length, '');
    while (!fs.existsSync(process.env.LAB + '/marks/go'));
    return 'end';`;
  const run = lab.start(['run', workflow(lab, body), '--json']);
  await lab.awaitMark('0');
  await lab.fanfold('stop', 'last');
  expect([(await run.ended).json.status, lab.strays()]).toEqual(['cancelled', []]);

  const again = lab.start(['resume', 'last']);
  await lab.awaitMark('1');
  again.child.kill('SIGKILL');
  await expect.poll(lab.strays).toEqual([]);
  lab.mark('go');
  expect((await lab.resume()).json.result).toBe('end');
  expect(lab.launches()).toEqual(['first']);
});

test('hundreds of calls at once do not run out of file handles', async () => {
  await using lab = await openLab();
  const body = `await wf.parallel(Array.from({ length: 200 }, (_, n) => () =>
    sh('echo ' + n, { isolation: 'worktree', required: false })));`;
  const limited = lab.write('limited', `#!/bin/sh\nulimit -n 128\nexec '${process.execPath}' "$@"`, 0o755);
  const args = ['run', workflow(lab, body), '--max-tokens', '1', '--json'];
  const { json } = await lab.start(args, { node: limited }).ended;
  // The budget turns each one away, but only after its start has been worked out.
  expect(json.tasks.map((task: any) => task.error.code)).toEqual(Array(200).fill('budget'));
});

test('each workspace repository is snapshotted once', async () => {
  await using lab = await openLab();
  const other = makeRepo(lab.path('other'), { 'f.txt': 'first\n' });
  const { json } = await play(
    lab,
    `const there = { workspace: args.other, isolation: 'worktree' };
     const before = await sh('cat f.txt; touch made', { ...there, label: 'there' });
     await sh('echo changed > f.txt', { workspace: args.other });
     return [before.text.trim(), (await sh('cat f.txt', there)).text.trim()];`,
    '--arg',
    `other=${other}`,
  );
  expect(json.result).toEqual(['first', 'first']);
  await lab.fanfold('apply', 'last', 'there');
  expect(readFileSync(`${other}/made`, 'utf8')).toBe('');
});

test('runWorkflow shares the budget and the journal, and resumes by id', async () => {
  await using lab = await openLab();
  install(lab);
  const entry = lab.write(
    'main.mjs',
    `import { runDirFor, runWorkflow } from 'fanfold';
     const run = async (wf, args) => (await wf.code('SH printf ' + args.word, { agent: 'sh', required: false }))?.text ?? null;
     const refused = await runWorkflow({ run, args: { word: 'hello' }, budget: { max_tokens: 500 } });
     const resumed = await runWorkflow({ run, resume: refused.run_id, budget: { max_tokens: '30k' } });
     const wrong = await runWorkflow({ run, budget: { maxTokens: 5 } }).catch((error) => error.message);
     console.log(JSON.stringify({ refused, resumed, wrong, dir: runDirFor(refused.run_id) }, null, 1));`,
  );
  const { json } = await lab.start([], { entry }).ended;
  expect(json.refused).toMatchObject({ status: 'completed', result: null, run_dir: json.dir });
  expect(json.refused.warnings[0].error).toMatch(/^budget/);
  expect(json.resumed).toMatchObject({ result: 'hello', warnings: [] });
  expect(json.wrong).toContain('maxTokens');
  expect(await lab.status()).toEqual(json.resumed);
  expect(lab.launches()).toHaveLength(1);
});

test('on a Node without Node-API 10, such as 22.12, the library says so instead of crashing', async () => {
  await using lab = await openLab();
  install(lab);
  const source = `Object.defineProperties(process.versions, { node: { value: '22.12.0' }, napi: { value: '9' } });
    await import('fanfold').catch((error) => console.log(error.message));`;
  expect((await lab.start([], { entry: lab.write('main.mjs', source) }).ended).stdout).toMatch(
    /Node 22\.14 or later.*22\.12\.0/,
  );
});

test('the published types accept the examples and refuse a wrong call', async () => {
  await using lab = await openLab();
  install(lab);
  for (const name of ['fan-out-and-review.ts', 'one-session.js'])
    lab.write(name, readFileSync(`${root}/examples/${name}`, 'utf8'));
  lab.write(
    'wrong.ts',
    `import type { Workflow } from 'fanfold';\nexport default async (wf: Workflow) => (await wf.code('Hi', { required: false })).text;`,
  );
  lab.write('package.json', '{ "type": "module" }');
  const compilerOptions = { strict: true, module: 'nodenext', checkJs: true, noEmit: true, types: [] };
  lab.write('tsconfig.json', JSON.stringify({ compilerOptions, include: ['*.ts', '*.js'] }));
  const { stdout } = spawnSync(process.env.FANFOLD_TEST_NODE!, [`${root}/node_modules/.bin/tsc`], {
    cwd: lab.path(),
    encoding: 'utf8',
  });
  expect(stdout.trim().split('\n')).toEqual([expect.stringMatching(/^wrong\.ts.*possibly 'null'/)]);
});

test('the examples run on the real CLIs', { tags: 'full' }, async () => {
  await using lab = await openLab({ real: true });
  const { agents } = JSON.parse(lab.read('../data/config.yaml'));
  // The reviewer's prompt is the example's own, so its answer is scripted by a stand-in.
  const reviewer = {
    harness: 'generic',
    bin: '',
    cmd_template: ['sh', '-c', `printf '{"verdict":"pass","reasons":["%s"]}' "$(cat *.txt | xargs)"`],
  };
  lab.write('repo/.flow.yaml', JSON.stringify({ agents: { coder: agents.codex, reviewer } }));

  const features = ['a', 'b'].map((name) => `${script([{ run: `echo ${name} > ${name}.txt` }], name)}`);
  const fanOut = await lab.fanfold(
    'run',
    `${root}/examples/fan-out-and-review.ts`,
    '--json',
    '--arg',
    `features=${JSON.stringify(features)}`,
  );
  expect(fanOut.json.result).toEqual({ built: features, verdict: 'pass', reasons: ['a b'] });

  const bug = script([{ run: 'touch test' }, { say: 'Wrote it.' }, { run: 'mv test fixed' }, { say: 'Fixed.' }]);
  const { json } = await lab.fanfold('run', `${root}/examples/one-session.js`, '--json', '--arg', `bug=${bug}`);
  expect(json.result).toEqual({ test: ['test'], fix: expect.arrayContaining(['fixed']) });
  expect(taskOf(json, 'fix').receipt).toMatchObject({
    session_id: taskOf(json, 'test').receipt.session_id,
    spend: { input_tokens: 2000 },
  });
});
