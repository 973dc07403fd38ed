// The hook as a host starts it: a process of its own, on a real journal.
import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import Database from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { thisFanfold } from '../../src/main/compaction/install/hosts.ts';
import { changeHost } from '../../src/main/compaction/install/install.ts';
import { type Lab, openLab, sh } from '../support/lab.ts';
import { runHook } from './hook.ts';
import { jsonLines, recordsOf } from './transcripts.ts';

const decompose = { tool: 'fanfold_decompose', args: { goal: 'Add auth flow' }, output: 'ok' };
const { runtime, launcher } = thisFanfold();

function hook(lab: Lab, input: string | object, flags: string[] = [], env: object = {}) {
  const { status, stdout, stderr } = spawnSync(runtime, [launcher, 'hook', 'compact', ...flags], {
    cwd: lab.repo,
    env: { ...lab.env, ...env },
    input: typeof input === 'string' ? input : JSON.stringify(input),
    encoding: 'utf8',
  });
  expect(status, stderr).toBe(0);
  return { stdout, stderr, json: () => JSON.parse(stdout) };
}

const payloadFor = (lab: Lab, turns: Parameters<typeof recordsOf>[1]) => ({
  transcript_path: lab.write('transcript.jsonl', jsonLines(recordsOf('claude', turns))),
  cwd: lab.repo,
});

test('the state follows a real run: in progress, interrupted, just ended, long ended', async () => {
  await using lab = await openLab();
  const explain = async (payload: object = { cwd: lab.repo }) =>
    JSON.parse(await runHook(lab.home, JSON.stringify(payload), ['--explain']));
  async function twoHoursLater(payload?: object) {
    using _clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 2 * 3_600_000);
    return await explain(payload);
  }
  const run = lab.startRun([sh('api', 'mark api; await go'), sh('docs', 'true', { depends_on: ['api'] })]);
  await lab.awaitMark('api');
  expect((await explain()).state).toEqual({
    confidence: 'high',
    reasons: [expect.stringMatching(/1 task in progress/)],
  });
  mkdirSync(lab.path('other', '.git'), { recursive: true });
  expect((await explain({ cwd: lab.path('other') })).confidence).toBe('none');

  run.child.kill('SIGKILL');
  await run.ended;
  const interrupted = await twoHoursLater();
  expect(interrupted.confidence).toBe('medium');
  expect(interrupted.context).toMatch(/Leave that work alone[\s\S]*: interrupted, 2 tasks.* did not touch it/);
  expect(interrupted.context).not.toContain('fanfold_resume_run');
  const waited = payloadFor(lab, [{ tool: 'fanfold_wait', args: { run_id: lab.events()[0].info.id } }]);
  expect((await twoHoursLater(waited)).context).toMatch(/fanfold_resume_run[\s\S]*: interrupted, 2 tasks/);

  lab.mark('go');
  const { run_id } = (await lab.resume()).json;
  expect((await explain()).state).toEqual({ confidence: 'medium', reasons: [expect.stringMatching(/last hour/)] });
  expect((await explain(payloadFor(lab, [decompose]))).context).toContain('if one of them is this work');
  expect((await twoHoursLater()).confidence).toBe('low');
  const named = await twoHoursLater(
    payloadFor(lab, [{ tool: 'fanfold_wait', args: { run_id: run_id.slice(0, 5) }, output: '' }]),
  );
  expect(named.context).toMatch(
    new RegExp(`Run ${run_id} .*: completed, 2 tasks.\n- done: api \\(sh\\), docs \\(sh\\)`),
  );
});

test('bad flags, bad input and a bad data folder cost at most a warning', async () => {
  await using lab = await openLab();
  const payload = payloadFor(lab, [decompose]);
  for (const flags of [
    ['--nope', 'x', '--explain=1', '--since'],
    ['--since', 'soon', '--repo'],
  ]) {
    const { stdout, stderr } = hook(lab, payload, flags);
    expect(stdout).toContain('Goal: Add auth flow');
    expect(stderr).toContain('--since takes a duration');
  }
  execFileSync('mkfifo', [lab.path('pipe')]);
  const unreadable = [lab.path('missing'), lab.path('pipe')].map((transcript_path) => ({ transcript_path, cwd: 7 }));
  for (const input of ['', '\0not json}\n[1', ...unreadable]) {
    const { confidence, scan } = hook(lab, input, ['--explain']).json();
    expect([confidence, scan.reasons]).toEqual(['none', [expect.stringContaining('could not be read')]]);
  }
  expect(existsSync(join(lab.home, 'journal.db'))).toBe(false);
  expect(hook(lab, payload, [], { FANFOLD_HOME: lab.write('a-file', '') }).stdout).toContain('Goal: Add auth flow');
});

test('a damaged, newer or older journal is read as far as it can be, and left as it is', async () => {
  await using lab = await openLab();
  const file = join(lab.home, 'journal.db');
  await lab.run([sh('a', 'true', { isolation: 'none' })]);
  function stateWith(change: () => void) {
    change();
    const before = readFileSync(file);
    const { state } = hook(lab, {}, ['--explain']).json();
    expect(readFileSync(file).equals(before)).toBe(true);
    return `${state.confidence}: ${state.reasons}`;
  }
  const execute = (sql: string) => () => new Database(file).exec(sql).close();
  expect(stateWith(() => {})).toMatch(/^medium: Run /);
  expect(stateWith(execute("UPDATE events SET body = '{'"))).toMatch(/^low: Could not read the journal/);
  expect(stateWith(execute('PRAGMA user_version = 1'))).toMatch(/^low: .*any other command will bring it up to date/);
  expect(stateWith(execute('PRAGMA user_version = 999'))).toMatch(/^low: .*newer Fanfold/);
  expect(stateWith(() => writeFileSync(file, 'garbage '.repeat(999)))).toMatch(/^low: Could not read the journal/);
  expect(stateWith(() => writeFileSync(file, ''))).toBe('none: ');
});

test('the installed command runs with no environment, from paths with spaces, quotes and dollars', async () => {
  await using lab = await openLab();
  const odd = lab.path(`it's "$HOME" \`x\` $& é`);
  mkdirSync(odd);
  const paths = { runtime: join(odd, 'node'), launcher: join(odd, 'fanfold.js'), data: join(odd, 'data') };
  symlinkSync(runtime, paths.runtime);
  symlinkSync(launcher, paths.launcher);
  await changeHost({ ...thisFanfold(), ...paths, env: { HOME: odd, FANFOLD_HOME: paths.data } }, 'codex', 'install');
  const { command } = JSON.parse(readFileSync(join(odd, '.codex/hooks.json'), 'utf8')).hooks.SessionStart[0].hooks[0];
  const running = promisify(execFile)('/bin/sh', ['-c', command], { env: {}, cwd: '/' });
  // Its stdin stays open.
  running.child.stdin!.write(`${JSON.stringify(payloadFor(lab, [decompose]))}\n`);
  expect((await running).stdout).toContain('Goal: Add auth flow');
  expect(existsSync(join(paths.data, 'logs/compaction.log'))).toBe(true);
});

test('`hook install` reports what it did, what is left to do, and a file that does not parse', async () => {
  await using lab = await openLab();
  const install = (...flags: string[]) => lab.fanfold('hook', 'install', '--for', 'codex', ...flags);
  expect((await install()).stdout).toMatch(
    /Set up the compaction hook in .*user\/.codex\/hooks.json[\s\S]*\/hooks and trust/,
  );
  expect((await install()).stdout).toContain('Nothing was changed.');
  expect((await install('--remove', '--json')).json.files).toMatchObject([{ changed: true }, { changed: true }]);
  lab.write('repo/.codex/config.toml', '[broken');
  const refused = await install('--scope', 'project');
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/not valid TOML.*\n.*No file was changed/)]);
  expect((await lab.fanfold('hook', 'install', '--for', 'vim')).code).toBe(2);
});

test('the OpenCode plugin uses what it has with no client or a failed fetch, and survives a missing Fanfold', async () => {
  await using lab = await openLab({
    files: { '.hive/issues.jsonl': jsonLines([{ id: 'c1', status: 'in_progress' }]) },
  });
  async function pluginFor(name: string, runtime: string) {
    const env = { HOME: lab.path(name), FANFOLD_HOME: lab.home };
    const { files } = await changeHost({ ...thisFanfold(), runtime, data: lab.home, env }, 'opencode', 'install');
    copyFileSync(files[0].path, lab.path(`${name}.mjs`));
    const { Fanfold } = await import(lab.path(`${name}.mjs`));
    return async (client: unknown) => {
      const output = { context: [] };
      await (await Fanfold({ client, directory: lab.repo }))['experimental.session.compacting'](
        { sessionID: 's' },
        output,
      );
      return output.context;
    };
  }
  // The plugin ignores the hook's exit status, so this notes it.
  const wrapper = lab.write('noting', `#!/bin/sh\n'${runtime}' "$@"\necho $? >>'${lab.path('statuses')}'\n`, 0o755);
  const compact = await pluginFor('noted', wrapper);
  const answering = (messages: () => Promise<unknown>) => ({ session: { messages } });
  for (const [client, reason] of [
    [undefined, 'no client'],
    [answering(() => Promise.reject(new Error('Connection lost'))), 'Connection lost'],
    [answering(async () => ({ error: { name: 'NotFoundError' } })), 'NotFoundError'],
  ] as const) {
    expect(await compact(client)).toEqual([expect.stringContaining('- in_progress: c1')]);
    expect(readFileSync(join(lab.home, 'logs/compaction.log'), 'utf8')).toContain(reason);
  }
  const data = [null, { parts: 7 }, ...recordsOf('opencode', [decompose])];
  expect(await compact(answering(async () => ({ data })))).toEqual([expect.stringContaining('Goal: Add auth flow')]);
  expect(readFileSync(lab.path('statuses'), 'utf8')).toBe('0\n0\n0\n0\n');
  expect(await (await pluginFor('moved', lab.path('gone')))(undefined)).toEqual([]);
});
