// A run that goes on takes its agents from the config as it is now, so what it executes may have changed.

import { FanfoldError } from '../../shared/problem.ts';
import type { Args } from '../../shared/window/ipc.ts';
import { request } from './bridge.ts';
import { areAllowed } from './consent.ts';

type Command = Args<'run.send'>['command'];

export function send(runId: string, command: Command): Promise<void> {
  return request('run.send', { runId, command });
}

/** For a command that may make a run go on. */
export async function sendOnceAllowed(runId: string, command: Command): Promise<void> {
  await askAboutCommands(runId, false);
  await send(runId, command);
}

export function sendMessage(runId: string, taskId: string, text: string, network?: true): Promise<void> {
  return sendOnceAllowed(runId, { type: 'revise', taskId, message: { id: crypto.randomUUID(), text, network } });
}

/** Resolves once the person has allowed any command that has changed. */
export async function askAboutCommands(runId: string, isRedo: boolean): Promise<void> {
  if (await areAllowed(() => request('plan.commandsAgain', { runId, isRedo }))) return;
  throw new FanfoldError('refused', { message: 'You did not allow its commands, so nothing has run.' });
}

/** False if the person does not allow what it would execute. */
export async function sendEdit(runId: string, edit: Args<'run.edit'>['edit']): Promise<boolean> {
  if (!(await areAllowed(() => request('run.editCommands', { runId, edit })))) return false;
  await request('run.edit', { runId, edit });
  return true;
}
