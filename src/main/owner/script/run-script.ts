import { readFile } from 'node:fs/promises';
import { basename, extname, resolve } from 'node:path';
import { withoutSecrets } from '../../../shared/agents/agent.ts';
import type { Json, JsonObject } from '../../../shared/json.ts';
import { DEFAULT_CONCURRENCY, type RunSettings } from '../../../shared/plan/plan.ts';
import { FanfoldError, messageOf } from '../../../shared/problem.ts';
import type { RunFact, RunInfo, RunSource } from '../../../shared/run/model/events.ts';
import type { Script } from '../../../shared/run/views/workflow.ts';
import { isError } from '../../../shared/yaml/finding.ts';
import { createRun, type Recorder } from '../../journal/recorder.ts';
import { loadAgents } from '../../project/agents/config.ts';
import { invalidPlan } from '../../project/plans/plan-problems.ts';
import { followMove } from '../../project/repository/moved-project.ts';
import { locateFolder } from '../../project/repository/project.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { hashOf } from '../../storage/hash.ts';
import { lockProject, projectsOf, storeOf } from '../../storage/project-store.ts';
import type { RunContext } from '../../tasks/context.ts';
import { agentsToReuseWith, inheritFacts, type Reuse } from '../../tasks/inherit.ts';
import { driveRun, type RunBody, type RunEnding, type RunHandle } from '../drive-run.ts';
import { recoverAbandoned } from '../recover.ts';
import { newRunId } from '../start-run.ts';
import { openScriptCalls, type ScriptCalls } from './script-calls.ts';
import { scriptProblem } from './script-problem.ts';
import { playScriptFile } from './script-process.ts';
import { playScript } from './workflow.ts';

export interface ScriptOptions {
  /** A function to play in this process, in place of a file. */
  script?: Script;
  /** Gets what a script file prints. */
  onOutput?: (text: string) => void;
}

interface ScriptRunOptions extends ScriptOptions, Partial<RunSettings> {
  folder: string;
  file?: string;
  name?: string;
  reuse?: Reuse;
  args: JsonObject;
}

interface Player {
  hash: string;
  play(context: RunContext, calls: ScriptCalls, args: JsonObject): Promise<Json>;
}

export function isScriptFile(file: string): boolean {
  return /\.m?[jt]s$/i.test(file);
}

export async function startScriptRun(engine: Engine, options: ScriptRunOptions): Promise<RunHandle> {
  const { top, folder } = await locateFolder(options.folder);
  const file = options.file && resolve(options.file);
  const player = await playerFor(file, options);
  const { agents: configured, fence, problems } = await loadAgents(engine.home, top);
  if (problems.some(isError)) throw invalidPlan(top, problems);
  await followMove(engine, top);
  const agents = options.reuse ? agentsToReuseWith(await readRun(engine, options.reuse.runId), configured) : configured;

  const { budget = {}, concurrency = DEFAULT_CONCURRENCY, on_rate_limit = 'wait', base, setup, copy = [] } = options;
  const source = { kind: 'script', file, args: options.args, hash: player.hash } as const;
  const info: RunInfo = {
    id: newRunId(),
    name: options.name ?? (file ? basename(file, extname(file)) : 'script'),
    project: top,
    folder,
    source,
    settings: { budget, concurrency, on_rate_limit, base, setup, setup_inputs: options.setup_inputs, copy, ...fence },
    agents: agents.map(withoutSecrets),
    reuses: options.reuse?.runId,
  };
  await recoverAbandoned(engine);
  const recorder = await (options.reuse ? createHeir(engine, info, options.reuse) : createRun(engine, info, []));
  return driveRun(engine, recorder, { agents, fresh: false }, bodyOf(player, source));
}

/** Holds the lock of each repository that the earlier run worked in, until the new one is in the journal. */
async function createHeir(engine: Engine, info: RunInfo, reuse: Reuse): Promise<Recorder> {
  const projects = projectsOf(await readRun(engine, reuse.runId));
  async function lockingFirst([project, ...others]: string[]): Promise<Recorder> {
    if (project === undefined) return createRun(engine, info, await inheritFacts(engine, info, reuse, projects));
    using _lock = await lockProject(storeOf(engine, project));
    return await lockingFirst(others);
  }
  return lockingFirst(projects);
}

/** For a resume: the script as it is now, played from the top against the receipts on record. */
export async function scriptBody(source: RunSource & { kind: 'script' }, options: ScriptOptions): Promise<RunBody> {
  return bodyOf(await playerFor(source.file, options), source);
}

async function playerFor(file: string | undefined, { script, onOutput = () => {} }: ScriptOptions): Promise<Player> {
  if (script) {
    return {
      hash: hashOf(script.toString()),
      // A function cannot be killed, so on a stop it is left behind, and its further calls are refused.
      play: ({ recorder, signal }, calls, args) =>
        new Promise((resolve, reject) => {
          signal.addEventListener('abort', () => reject(signal.reason));
          playScript(script, args, recorder.run.info.id, calls.code).then(resolve, reject);
        }),
    };
  }
  if (!file) {
    throw new FanfoldError('refused', {
      message: 'This run was started by runWorkflow, so there is no script file to replay.',
      next: 'Call runWorkflow again, with the id of this run as `resume`.',
    });
  }
  const text = await readFile(file, 'utf8').catch((cause) => {
    const message = `Could not read the script ${file}: ${messageOf(cause)}.`;
    throw new FanfoldError('bad_input', { message, next: 'Check the path.', cause });
  });
  return {
    hash: hashOf(text),
    play: (context, calls, args) => playScriptFile(context, calls, { file, args }, onOutput),
  };
}

function bodyOf(player: Player, source: RunSource & { kind: 'script' }): RunBody {
  return async (context) => {
    const calls = openScriptCalls(context, player.hash !== source.hash);
    const ending = await player.play(context, calls, source.args).then(
      (result): RunEnding => ({ outcome: 'completed', result }),
      (error): RunEnding => ({ outcome: 'failed', problem: scriptProblem(error) }),
    );
    await calls.close();
    // A script that caught the stop and returned has not done its job.
    if (context.signal.aborted) return { outcome: 'cancelled' };
    // The answer resumes the run, and the replay then gets past that call.
    const isBlocked = [...context.recorder.run.tasks.values()].some(({ stage }) => stage === 'blocked');
    if (isBlocked && (ending.outcome === 'completed' || ending.problem?.code === 'blocked'))
      return { outcome: 'waiting' };
    if (ending.outcome === 'completed') {
      const problem = { code: 'dependency', message: 'The script no longer makes this call.' } as const;
      await context.recorder.decide((run) =>
        [...run.tasks.values()]
          .filter(({ id, stage }) => stage === 'pending' && !calls.isClaimed(id))
          .map(({ id }): RunFact => ({ type: 'task.ended', taskId: id, status: 'skipped', problem })),
      );
    }
    return ending;
  };
}
