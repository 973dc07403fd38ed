import { CircleX, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Problem } from '../../shared/problem.ts';
import { explain } from './advice.ts';
import { Button } from './button.tsx';

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

/** Fills a view that has nothing to show, and says what would fill it. */
export function EmptyState({ icon: Icon, title, children, action }: EmptyStateProps): ReactNode {
  return (
    <div className="flex size-full min-h-0 flex-col items-center justify-center gap-1 p-6 text-center">
      <span className="mb-2 rounded-xl border bg-raised p-2.5 text-muted">
        <Icon className="size-5" />
      </span>
      <h2 className="font-semibold text-lg">{title}</h2>
      {children && <div className="wrap-anywhere max-w-md whitespace-pre-line text-muted">{children}</div>}
      {action && <div className="mt-3 flex gap-2">{action}</div>}
    </div>
  );
}

/** Fills a view whose content could not be had, and says why. */
export function Failure({
  title,
  problem,
  onRetry,
}: {
  title: string;
  problem: Problem;
  onRetry?: () => void;
}): ReactNode {
  return (
    <EmptyState icon={CircleX} title={title} action={onRetry && <Button onClick={onRetry}>Try again</Button>}>
      {explain(problem)}
    </EmptyState>
  );
}

export function Loading({ children }: { children: string }): ReactNode {
  return (
    <div role="status" className="flex size-full items-center justify-center gap-2 p-4 text-muted">
      <LoaderCircle className="animate-spin" />
      {children}
    </div>
  );
}
