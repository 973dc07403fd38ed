import { CircleX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../shared/run/model/state.ts';
import { lacksNetwork, NETWORK_ALLOWED, reviseRefusal } from '../../shared/run/rules/revisions.ts';
import { sendMessage } from '../state/send.ts';
import { explain } from '../ui/advice.ts';
import { Button } from '../ui/button.tsx';
import { orToast } from '../ui/toast.tsx';

export function RunWarnings({ run }: { run: Run }): ReactNode {
  const { problem, warnings } = run;
  const canGrant = (taskId = ''): boolean => {
    const task = run.tasks.get(taskId);
    return task !== undefined && lacksNetwork(run, task) && !reviseRefusal(run, task);
  };
  const allowNetwork = (taskId: string): Promise<void> =>
    orToast(`Could not go on with ${taskId}`, () => sendMessage(run.info.id, taskId, NETWORK_ALLOWED, true));
  if (!problem && warnings.length === 0) return null;
  return (
    <section
      aria-label="Warnings"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
      tabIndex={0}
      className="wrap-anywhere max-h-22 shrink-0 overflow-y-auto border-b bg-warn/8 px-4 py-1.5 text-sm -outline-offset-2"
    >
      {problem && (
        <p className="flex gap-2 whitespace-pre-wrap py-0.5">
          <CircleX className="mt-0.5 text-bad" />
          {explain(problem)}
        </p>
      )}
      {warnings.map(({ message, taskId, lacks }) => (
        <p key={`${taskId} ${message}`} className="flex gap-2 py-0.5">
          <TriangleAlert className="mt-0.5 text-warn" />
          {taskId ? `${taskId}: ${message}` : message}
          {lacks && taskId && canGrant(taskId) && (
            <Button size="small" className="ml-auto shrink-0" onClick={() => allowNetwork(taskId)}>
              Allow the network and go on
            </Button>
          )}
        </p>
      ))}
    </section>
  );
}
