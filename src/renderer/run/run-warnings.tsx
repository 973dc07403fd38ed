import { CircleX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeProblem } from '../../shared/problem.ts';
import type { Run } from '../../shared/run/state.ts';

export function RunWarnings({ run: { problem, warnings } }: { run: Run }): ReactNode {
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
          {describeProblem(problem)}
        </p>
      )}
      {warnings.map(({ message, taskId }) => (
        <p key={`${taskId} ${message}`} className="flex gap-2 py-0.5">
          <TriangleAlert className="mt-0.5 text-warn" />
          {taskId ? `${taskId}: ${message}` : message}
        </p>
      ))}
    </section>
  );
}
