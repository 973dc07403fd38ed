import { readFile } from 'node:fs/promises';
import type { Json, JsonObject } from '../../../shared/json.ts';
import { FanfoldError, messageOf, toProblem } from '../../../shared/problem.ts';
import type { RunFact } from '../../../shared/run/model/events.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { codeOfAll, selectedTasks } from '../../../shared/run/rules/selected-tasks.ts';
import { hashOf } from '../../storage/hash.ts';
import { verifyWhole } from '../../tasks/verify-whole.ts';
import type { OwnerOptions, RunBody, RunContext, RunEnding } from '../context.ts';
import { openScriptCalls, type ScriptCalls } from './script-calls.ts';
import { playScriptFile } from './script-process.ts';
import { playScript, scriptProblem } from './workflow.ts';

interface Player {
  hash: string;
  play(context: RunContext, calls: ScriptCalls, args: JsonObject): Promise<Json>;
}

/** The script as it is now. A resume plays it from the top, against the receipts on record. */
export async function playerFor(file: string | undefined, { script }: OwnerOptions): Promise<Player> {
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
  return { hash: hashOf(text), play: (context, calls, args) => playScriptFile(context, calls, { file, args }) };
}

export function scriptBody(player: Player, firstHash: string): RunBody {
  return async (context) => {
    const calls = openScriptCalls(context, player.hash !== firstHash);
    const ending = await player.play(context, calls, context.recorder.run.info.args).then(
      (result): RunEnding => ({ outcome: 'completed', result }),
      (error): RunEnding => ({ outcome: 'failed', problem: scriptProblem(error) }),
    );
    await calls.close();
    // A script that caught the stop and returned has not done its job.
    if (context.signal.aborted) return { outcome: 'cancelled' };
    // A call that asked a question leaves the run waiting. A person's answer resumes it, and the script is replayed
    // past that call.
    const isBlocked = [...context.recorder.run.tasks.values()].some(({ stage }) => stage === 'waiting');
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
    if (ending.outcome !== 'completed' || !hasCodeToTest(context.recorder.run)) return ending;
    const problem = await verifyWhole(context).catch(toProblem);
    if (context.signal.aborted) return { outcome: 'cancelled' };
    return problem ? { ...ending, outcome: 'failed', problem } : ending;
  };
}

/** The project's `verify` is for the one repository that it belongs to. */
function hasCodeToTest(run: Run): boolean {
  const codes = codeOfAll(run, selectedTasks(run, []));
  return !!run.info.settings.verify && codes.some(({ project }) => project === run.info.project);
}
