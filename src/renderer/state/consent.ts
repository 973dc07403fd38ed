// Nothing runs until the person has allowed what it would execute.

import { create } from 'zustand';
import type { PlannedCommand } from '../../shared/plan/stored.ts';
import { toProblem } from '../../shared/problem.ts';
import { request } from './bridge.ts';
import { onProjectSwitch } from './project.ts';

interface Question {
  commands: PlannedCommand[];
  answer: (isAllowed: boolean) => void;
}

/** The shell shows this question while there is one. */
export const useCommandsQuestion = create<Question | undefined>(() => undefined);

const withdraw = (): void => useCommandsQuestion.getState()?.answer(false);
onProjectSwitch(withdraw);

/** Asks if `list` has a command that is new or has changed. False if the person declines. */
export async function areAllowed(list: () => Promise<PlannedCommand[]>): Promise<boolean> {
  // Listed again after each answer, since the files may have changed while the question was open.
  for (;;) {
    const commands = await list();
    if (commands.every(({ accepted }) => accepted)) return true;
    if (!(await ask(commands))) return false;
    await request('plan.accept', { fingerprints: commands.map(({ fingerprint }) => fingerprint) });
  }
}

function ask(commands: PlannedCommand[]): Promise<boolean> {
  withdraw();
  return new Promise((resolve) => {
    function answer(isAllowed: boolean): void {
      useCommandsQuestion.setState(undefined, true);
      resolve(isAllowed);
    }
    useCommandsQuestion.setState({ commands, answer }, true);
  });
}

/** The shell shows this one too: whether the repository may go to a pool. */
export const usePoolQuestion = create<{ message: string; answer: (isAllowed: boolean) => void } | undefined>(
  () => undefined,
);

onProjectSwitch(() => usePoolQuestion.getState()?.answer(false));

/** Asks about each pool that `start` is refused for. Undefined if the person declines. */
export async function onAllowedPools<T>(start: () => Promise<T>): Promise<T | undefined> {
  try {
    return await start();
  } catch (error) {
    const { remedy, message } = toProblem(error);
    if (remedy?.kind !== 'allow_pool') throw error;
    const isAllowed = await new Promise<boolean>((answer) => usePoolQuestion.setState({ message, answer }, true));
    usePoolQuestion.setState(undefined, true);
    if (!isAllowed) return undefined;
    await request('pools.allow', { name: remedy.pool });
    return onAllowedPools(start);
  }
}
