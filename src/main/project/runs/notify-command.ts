// Runs the `notify` command of the user's config.
import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import type { Run } from '../../../shared/run/model/state.ts';
import { userEnvironment } from '../../process/environment.ts';
import { startSupervisor } from '../../process/supervisor.ts';
import { loadNotifyCommand, resolveBin } from '../agents/config.ts';

const TIMEOUT_S = 20;

/** Gives a warning for the run if the command failed. */
export async function runNotify(
  home: string,
  { info }: Run,
  event: string,
  message: string,
): Promise<string | undefined> {
  const command = await loadNotifyCommand(home);
  if (!command?.length) return undefined;
  const { id: run_id, name, project: repo } = info;
  const failure = await runCommand(command, home, `${JSON.stringify({ event, run_id, name, repo, message })}\n`);
  return failure && `The \`notify\` command of your config ${failure}`;
}

/** Says how it failed, if it did. Its output may quote a token, so that goes nowhere. */
async function runCommand([program = '', ...args]: string[], home: string, stdin: string): Promise<string | undefined> {
  await using supervisor = startSupervisor();
  const file = resolveBin({ bin: program }, home).bin;
  const request = { file, args, stdin, cwd: homedir(), env: await userEnvironment(), marker: `notify-${randomUUID()}` };
  await using child = supervisor.spawn(request, AbortSignal.timeout(TIMEOUT_S * 1000));
  while (await child.read());
  const { code, signal, failure, stopped } = await child.exit;
  if (failure) return `could not start: ${failure.message}`;
  if (stopped) return `was ended after ${TIMEOUT_S} seconds.`;
  return code === 0 ? undefined : `ended with ${signal ?? `exit status ${code}`}.`;
}
