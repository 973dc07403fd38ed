// Runs the `notify` command of the user's config.
import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import type { Run } from '../../../shared/run/model/state.ts';
import { userEnvironment } from '../../process/environment.ts';
import type { SpawnRequest } from '../../process/protocol.ts';
import { startSupervisor } from '../../process/supervisor.ts';
import { loadNotifyCommand, resolveBin } from '../agents/config.ts';

const TIMEOUT_S = 20;

async function requestFor(
  home: string,
  { info }: Run,
  event: string,
  message: string,
): Promise<SpawnRequest | undefined> {
  const [program, ...args] = (await loadNotifyCommand(home)) ?? [];
  if (program === undefined) return undefined;
  const { id: run_id, name, project: repo } = info;
  const stdin = `${JSON.stringify({ event, run_id, name, repo, message })}\n`;
  const file = resolveBin({ bin: program }, home).bin;
  return { file, args, stdin, cwd: homedir(), env: await userEnvironment(), marker: `notify-${randomUUID()}` };
}

/** Gives a warning for the run if the command failed. */
export async function runNotify(home: string, run: Run, event: string, message: string): Promise<string | undefined> {
  const request = await requestFor(home, run, event, message);
  const failure = request && (await runCommand(request));
  return failure && `The \`notify\` command of your config ${failure}`;
}

/** Until the result is disposed, the command is told if this process is killed. */
export async function notifyIfKilled(home: string, run: Run): Promise<AsyncDisposable> {
  const { id, name } = run.info;
  const message = `${name} was interrupted. Its process was killed. \`fanfold resume ${id}\` goes on with it.`;
  const request = await requestFor(home, run, 'interrupted', message);
  const supervisor = startSupervisor();
  if (request) supervisor.spawnIfOrphaned(request, TIMEOUT_S * 1000);
  return supervisor;
}

/** Says how it failed, if it did. Its output may quote a token, so that goes nowhere. */
async function runCommand(request: SpawnRequest): Promise<string | undefined> {
  await using supervisor = startSupervisor();
  await using child = supervisor.spawn(request, AbortSignal.timeout(TIMEOUT_S * 1000));
  while (await child.read());
  const { code, signal, failure, stopped } = await child.exit;
  if (failure) return `could not start: ${failure.message}`;
  if (stopped) return `was ended after ${TIMEOUT_S} seconds.`;
  return code === 0 ? undefined : `ended with ${signal ?? `exit status ${code}`}.`;
}
