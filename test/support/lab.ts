// A scratch repository and data folder, and the built `fanfold` command in a cleared environment.

import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import { findRunId, readRun } from '../../src/main/reading/read-run.ts';
import { runDir } from '../../src/main/storage/data-folder.ts';
import { openEngine } from '../../src/main/storage/engine.ts';
import { reportOf } from '../../src/shared/run/views/report.ts';
import { launcher, SYSTEM_PATH } from './launcher.ts';
import { type Step, script, startRealAgents } from './real-agents.ts';
import { type Files, makeRepo, writeFiles } from './repo.ts';
import { makeScratch } from './scratch.ts';

const shellAgent = fileURLToPath(new URL('shell-agent.sh', import.meta.url));

export interface Ended {
  code: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
  bytes: Buffer;
  json: any;
}

export type Lab = Awaited<ReturnType<typeof openLab>>;

/** A task for the agent `sh`, which runs this shell line. */
export const sh = (id: string, line: string, more: object = {}) => ({ id, agent: 'sh', prompt: `SH ${line}`, ...more });
export const taskOf = (report: any, id: string) => report.tasks.find((task: any) => task.id === id);
/** A task for a real CLI, whose model plays these steps. */
export const scripted = (id: string, agent: string, steps: Step[], more: object = {}) => ({
  id,
  agent,
  prompt: script(steps),
  ...more,
});
export const warningsOf = (report: any): string => report.warnings.map((warning: any) => warning.error).join('\n');
export const statusesOf = (report: any) => Object.fromEntries(report.tasks.map((task: any) => [task.id, task.status]));

function statusOf(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/status`, 'utf8');
  } catch {
    return '';
  }
}

const parentOf = (pid: number) => Number(/^PPid:\t(\d+)/m.exec(statusOf(pid))?.[1]);
/** Its first thread is a zombie while the others, which keep its locks, are still ending. */
const hasClosedItsFiles = (pid: number) => /^$|State:\tZ.*Threads:\t1\n/s.test(statusOf(pid));

/** With `real`, the agents `claude`, `codex` and `opencode` are the pinned CLIs on the scripted model. */
export async function openLab(options: { files?: Files; real?: boolean } = {}) {
  const [{ files, real = false }, scratch] = [options, makeScratch('lab')];
  const [repo, home] = [makeRepo(scratch.path('repo'), files), scratch.path('data')];
  const agents = real ? await startRealAgents() : undefined;
  for (const dir of ['prompts', 'marks', 'user', 'tmp']) mkdirSync(scratch.path(dir));
  // No built-in agent may ever resolve to a CLI of this machine.
  const absent = { bin: scratch.path('absent') };
  const config: Record<string, object> = {
    coder: absent,
    reviewer: absent,
    planner: absent,
    sh: { harness: 'generic', cmd_template: [shellAgent], reserve_tokens: 1000 },
    fake: { harness: 'codex', bin: shellAgent, reserve_tokens: 1000 },
    ...(agents && {
      claude: { harness: 'claude', bin: agents.claude },
      codex: { harness: 'codex', bin: agents.codex },
      opencode: { harness: 'acp', cmd_template: [agents.opencode, 'acp'] },
    }),
  };
  writeFiles(home, { 'config.yaml': JSON.stringify({ agents: config }) });
  const env: Record<string, string> = {
    ...(agents?.env ?? {
      PATH: `${SYSTEM_PATH}:/usr/local/bin`,
      HOME: scratch.path('user'),
      TMPDIR: scratch.path('tmp'),
    }),
    LANG: 'C.UTF-8',
    LAB: scratch.dir,
    FANFOLD_HOME: home,
    // The tests run on Electron's Node, so the command does not start itself again.
    ELECTRON_RUN_AS_NODE: '1',
  };
  const children = new Map<ChildProcess, Promise<Ended>>();

  function start(
    args: string[],
    options: { env?: object; cwd?: string; node?: string; entry?: string; isJob?: boolean; input?: string } = {},
  ) {
    const child = spawn(options.node ?? process.execPath, [options.entry ?? launcher, ...args], {
      cwd: options.cwd ?? repo,
      env: { ...env, ...options.env },
      stdio: [options.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      // A process group of its own, as a shell gives each job.
      detached: options.isJob,
    });
    child.stdin?.end(options.input);
    const [out, err]: Buffer[][] = [[], []];
    child.stdout.on('data', (chunk) => out.push(chunk));
    child.stderr.on('data', (chunk) => err.push(chunk));
    // An attached owner dies a moment after its command, and holds the run until then. So a kill ends with both.
    const attached: number[] = [];
    const kill = child.kill.bind(child);
    child.kill = (signal) => {
      if (signal === 'SIGKILL') attached.push(...owners().filter((pid) => parentOf(pid) === child.pid));
      return kill(signal);
    };
    const ended = new Promise<Ended>((resolve) =>
      child.on('close', async (code, signal) => {
        while (!attached.every(hasClosedItsFiles)) await sleep(10);
        const [bytes, stderr] = [Buffer.concat(out), Buffer.concat(err).toString()];
        const stdout = bytes.toString();
        const json = /^[[{]\n/.test(stdout) || stdout === '[]\n' ? JSON.parse(stdout) : undefined;
        resolve({ code, signal, stdout, stderr, bytes, json });
      }),
    );
    children.set(child, ended);
    return { child, ended, stdout: () => Buffer.concat(out).toString(), stderr: () => Buffer.concat(err).toString() };
  }

  function write(name: string, text: string, mode = 0o644): string {
    writeFiles(scratch.dir, { [name]: text });
    chmodSync(scratch.path(name), mode);
    return scratch.path(name);
  }
  let plans = 0;
  const plan = (content: object) =>
    write(`plan-${++plans}.json`, JSON.stringify(Array.isArray(content) ? { tasks: content } : content, null, 2));
  const fanfold = (...args: string[]) => start(args).ended;

  /** The first column of a query of the journal. */
  function query(sql: string): any[] {
    const db = new Database(join(env.FANFOLD_HOME, 'journal.db'), { timeout: 30_000, fileMustExist: true });
    try {
      return db.prepare(sql).pluck().all();
    } finally {
      db.close();
    }
  }

  /** Linux only. */
  function processesOfLab(isWanted: (variables: string[], command: string) => boolean): number[] {
    return readdirSync('/proc').flatMap((pid) => {
      try {
        const variables = readFileSync(`/proc/${pid}/environ`, 'latin1').split('\0');
        return variables.includes(`LAB=${scratch.dir}`) &&
          isWanted(variables, readFileSync(`/proc/${pid}/cmdline`, 'utf8'))
          ? Number(pid)
          : [];
      } catch {
        return [];
      }
    });
  }
  /** Live processes that a task of this lab started. */
  const strays = () => processesOfLab((variables) => variables.some((each) => each.startsWith('FANFOLD_ATTEMPT=')));
  const owners = () => processesOfLab((_, command) => command.includes('/owner.js\0owner'));

  /** What `status last --json` prints, read here. Tests poll this, and a process each time would starve the run. */
  async function status(): Promise<any> {
    if (!existsSync(join(home, 'journal.db'))) return {};
    using engine = await openEngine(home);
    const runId = await findRunId(engine, 'last').catch(() => undefined);
    return runId ? JSON.parse(JSON.stringify(reportOf(await readRun(engine, runId), runDir(engine.home, runId)))) : {};
  }

  return {
    repo,
    home,
    env,
    path: scratch.path,
    start,
    fanfold,
    write,
    plan,
    strays,
    owners,
    supervisorPid: (): number | undefined => processesOfLab((_, command) => command.includes('/supervisor.js'))[0],
    ownerPid: (): number | undefined => owners()[0],
    run: (content: object, ...args: string[]) => fanfold('run', plan(content), '--json', ...args),
    startRun: (content: object, ...args: string[]) => start(['run', plan(content), '--json', ...args]),
    resume: (...args: string[]) => fanfold('resume', 'last', '--json', ...args),
    status,
    /** After a kill. A dying owner leaves the list of processes a moment before the system frees its lease. */
    async interrupted(): Promise<any> {
      await expect.poll(async () => (await status()).status).toBe('interrupted');
      return status();
    },
    /** Runs a shell line as the user would, in their repository. */
    shell: (line: string) => execFileSync('sh', ['-ec', line], { cwd: repo, env, stdio: 'pipe' }).toString().trim(),
    /** Adds top-level keys to the user's config, and settings to its agents. */
    configure({ agents = {}, ...keys }: any): void {
      for (const name of Object.keys(agents)) config[name] = { ...config[name], ...agents[name] };
      writeFiles(home, { 'config.yaml': JSON.stringify({ ...keys, agents: config }) });
    },
    read: (path: string) => readFileSync(join(repo, path), 'utf8'),
    patchOf: (report: any, id: string) =>
      readFileSync(join(report.run_dir, taskOf(report, id).receipt.patch.patch), 'utf8'),
    promptOf: (task: string) => readFileSync(scratch.path('prompts', task), 'utf8'),
    /** The tasks that `sh` and `fake` were launched for, in order. */
    launches: () =>
      existsSync(scratch.path('launches')) ? readFileSync(scratch.path('launches'), 'utf8').trim().split('\n') : [],
    requests: () => agents!.requests(),
    served: () => agents!.served(),
    modelSaw: (text: string) => JSON.stringify(agents!.requests().map(({ body }) => body)).includes(text),
    mark: (name: string) => writeFileSync(scratch.path('marks', name), ''),
    awaitMark: (name: string) =>
      expect.poll(() => existsSync(scratch.path('marks', name)), { message: name }).toBe(true),
    query,
    /** The journal's events, of every run. */
    events: (): any[] => query('SELECT body FROM events ORDER BY number').map((body) => JSON.parse(body)),
    /** Makes a run a year old. */
    backdate(runId: string): void {
      const db = new Database(join(env.FANFOLD_HOME, 'journal.db'));
      db.prepare(
        "UPDATE events SET body = json_set(body, '$.at', body ->> '$.at' - 365 * 86400000) WHERE run_id = ?",
      ).run(runId);
      db.close();
    },
    /** Takes events of this type out of the journal. */
    forget(type: string): void {
      const db = new Database(join(env.FANFOLD_HOME, 'journal.db'));
      db.prepare('DELETE FROM events WHERE type = ?').run(type);
      db.close();
    },
    async [Symbol.asyncDispose]() {
      for (const child of children.keys()) child.kill('SIGKILL');
      await Promise.all(children.values());
      for (const pid of owners()) spawnSync('kill', ['-9', String(pid)]);
      await expect.poll(strays).toEqual([]);
      await agents?.close();
      scratch.remove();
    },
  };
}
