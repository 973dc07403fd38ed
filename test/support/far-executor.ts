// Runs a plan, or resumes a run, through an executor with another data folder: far-executor.ts FOLDER (FILE | RUN).
// Everything between the two sides is turned into JSON and back, and noted in $LAB/wire. Commits travel by `git fetch`.
import { execFileSync } from 'node:child_process';
import { EventEmitter, on } from 'node:events';
import { appendFileSync, cpSync, existsSync } from 'node:fs';
import { type Executor, Repositories } from '../../src/main/executor/executor.ts';
import { localExecutor, type Machine } from '../../src/main/executor/local-executor.ts';
import { storePath } from '../../src/main/git/store.ts';
import { ownRun } from '../../src/main/owner/start/own-run.ts';
import { openEngine } from '../../src/main/storage/engine.ts';
import { storeOf } from '../../src/main/storage/project-store.ts';

const [folder, what] = process.argv.slice(2);
using near = await openEngine();
using far = await openEngine(folder);
const [nearStore, farStore] = [storeOf(near, process.cwd()), storeOf(far, process.cwd())];

function carry<T>(kind: string, value: T): T {
  const text = JSON.stringify({ kind, value });
  appendFileSync(`${process.env.LAB}/wire`, `${text}\n`);
  return JSON.parse(text).value;
}

function fetch(from: string, to: string): void {
  if (!existsSync(to)) cpSync(from, to, { recursive: true });
  execFileSync('git', ['--git-dir', to, 'fetch', '-q', from, 'refs/fanfold/*:refs/fanfold/*']);
}

function openExecutor({ agents, commands }: Machine): Executor {
  const repositories = new Repositories();
  repositories.idOf(process.cwd());
  const executor = localExecutor({ engine: far, repositories, agents, commands });
  const collect = () => fetch(storePath(farStore), storePath(nearStore));
  return {
    ...executor,
    async *run(spec, signal) {
      fetch(storePath(nearStore), storePath(farStore));
      // The far side does not wait for its events to be taken, as it could not over a network.
      const line = new EventEmitter();
      const events = on(line, 'event', { close: ['end'] });
      void (async () => {
        for await (const event of executor.run(carry('spec', spec), signal))
          line.emit('event', carry(event.type, event));
        line.emit('end');
      })().catch((error) => line.emit('error', error));
      for await (const [event] of events) {
        if (event.type === 'ended') collect();
        yield event;
      }
    },
    async recover(attempt) {
      const recovered = carry('recovered', await executor.recover(carry('lost', attempt)));
      collect();
      return recovered;
    },
    replay: async (job, transcript) => carry('replayed', await executor.replay(carry('job', job), transcript)),
  };
}

const request = existsSync(what)
  ? ({ kind: 'plan', folder: process.cwd(), file: what } as const)
  : ({ kind: 'command', runId: what, command: { type: 'resume' } } as const);
const handle = await ownRun(near, request, { openExecutor });
if ('finished' in handle) await handle.finished;
