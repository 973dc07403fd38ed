import type { ReactNode } from 'react';
import { plural } from '../../shared/format.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { listNames } from '../../shared/text.ts';
import { request } from '../state/bridge.ts';
import { Button } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { SidebarSection } from '../ui/sidebar.tsx';
import { toast } from '../ui/toast.tsx';
import { useAction } from '../ui/use-action.ts';

const WHEN = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' });

/** What was applied when, latest first. Applies to the working tree are undone in that order. */
export function ApplyRecord({ run }: { run: Run }): ReactNode {
  const [isBusy, act] = useAction();
  const applies = run.applies.filter(({ files }) => files.length > 0).toReversed();
  const undoable = applies.find(({ undone, branch }) => !undone && branch === undefined);
  if (applies.length === 0) return null;

  async function undo(): Promise<void> {
    const { count } = await request('review.undo', { runId: run.info.id });
    toast(`Put back ${plural(count, 'file')}`);
  }

  return (
    <SidebarSection title="Applied so far">
      <ul className="divide-y rounded-lg border bg-card">
        {applies.map((applied) => (
          <li key={applied.applyId} className="flex items-center gap-2 px-3 py-2 text-sm">
            <div className="wrap-anywhere min-w-0 grow">
              <p title={listNames(applied.files)}>
                {plural(applied.count, 'file')}{' '}
                {applied.branch === undefined ? 'applied' : `${applied.isPush ? 'pushed ' : ''}to ${applied.branch}`}
              </p>
              <p className="text-muted">
                {WHEN.format(applied.at)} · {applied.results.some(({ isPart }) => isPart) && 'parts of '}
                {listNames(applied.taskIds, 4) || 'all taken back'}
              </p>
            </div>
            {applied.undone && <Chip>undone</Chip>}
            {applied === undoable && (
              <Button size="small" disabled={isBusy} onClick={() => act('Could not undo', undo)}>
                Undo
              </Button>
            )}
          </li>
        ))}
      </ul>
    </SidebarSection>
  );
}
