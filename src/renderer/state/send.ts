// A run that goes on takes its agents from the config as it is now, so what it executes may have changed.
import { create } from 'zustand';
import type { PlannedCommand } from '../../shared/plan/stored.ts';
import { FanfoldError } from '../../shared/problem.ts';
import type { Args } from '../../shared/window/ipc.ts';
import { request } from './bridge.ts';

/** The shell shows this question while there is one. */
export const useCommandsQuestion = create<{ commands?: PlannedCommand[]; answer?: (isAllowed: boolean) => void }>(
  () => ({}),
);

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
  // Asked again after each answer, since the files may have changed while the question was open.
  for (;;) {
    const commands = await request('plan.commandsAgain', { runId, isRedo });
    if (commands.every(({ accepted }) => accepted)) return;
    await ask(commands);
    await request('plan.accept', { fingerprints: commands.map(({ fingerprint }) => fingerprint) });
  }
}

function ask(commands: PlannedCommand[]): Promise<void> {
  useCommandsQuestion.getState().answer?.(false);
  return new Promise((resolve, reject) => {
    function answer(isAllowed: boolean): void {
      useCommandsQuestion.setState({}, true);
      if (isAllowed) resolve();
      else reject(new FanfoldError('refused', { message: 'You did not allow its commands, so nothing has run.' }));
    }
    useCommandsQuestion.setState({ commands, answer });
  });
}
