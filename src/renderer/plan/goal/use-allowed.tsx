import { type ReactNode, useState } from 'react';
import type { PlannedCommand } from '../../../shared/plan/stored.ts';
import { request } from '../../state/bridge.ts';
import { CommandsDialog } from '../../ui/commands-dialog.tsx';

interface Allowed {
  /** Calls `action` at once, or after the person has seen what the agent's settings would execute. */
  start: () => void;
  isBusy: boolean;
  /** To show in place of the caller's own dialog. */
  question?: ReactNode;
}

export function useAllowed(agent: string, action: () => Promise<void>, onError: (error: unknown) => void): Allowed {
  const [commands, setCommands] = useState<PlannedCommand[]>();
  const [isBusy, setBusy] = useState(false);
  async function attempt(seen: PlannedCommand[]): Promise<void> {
    setBusy(true);
    setCommands(undefined);
    try {
      if (seen.length > 0) await request('plan.accept', { fingerprints: seen.map(({ fingerprint }) => fingerprint) });
      // The files may have changed while the question was open.
      const planned = await request('planner.commands', { agent });
      if (planned.every(({ accepted }) => accepted)) await action();
      else setCommands(planned);
    } catch (error) {
      onError(error);
    }
    setBusy(false);
  }
  return {
    start: () => void attempt([]),
    isBusy,
    question: commands && (
      <CommandsDialog commands={commands} onAccept={() => attempt(commands)} onClose={() => setCommands(undefined)} />
    ),
  };
}
