// A run that goes on takes its agents from the config as it is now, so what it executes may have changed.
import { create } from 'zustand';
import type { PlannedCommand } from '../../shared/plan/stored.ts';
import { FanfoldError } from '../../shared/problem.ts';
import type { Args, Replies } from '../../shared/window/ipc.ts';
import { request } from './bridge.ts';

/** The shell shows this question while there is one. */
export const useCommandsQuestion = create<{ commands?: PlannedCommand[]; answer?: (isAllowed: boolean) => void }>(
  () => ({}),
);

/** Sends a request that makes a run go on, once the person has allowed any command that has changed. */
export async function runAgain<
  C extends 'run.resume' | 'run.approve' | 'run.retry' | 'run.revise' | 'run.choose' | 'review.redo',
>(channel: C, args: Args<C> & { runId: string }): Promise<Replies[C]> {
  // Asked again after each answer, since the files may have changed while the question was open.
  for (;;) {
    const commands = await request('plan.commandsAgain', { runId: args.runId, isRedo: channel === 'review.redo' });
    if (commands.every(({ accepted }) => accepted)) return request(channel, args);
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
