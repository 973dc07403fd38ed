import type { ReactNode } from 'react';
import { formatAge } from '../../shared/format.ts';
import type { Forecast, TaskForecast } from '../../shared/run/views/forecast.ts';
import { Chip } from '../ui/chip.tsx';
import { DialogSection } from '../ui/dialog.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';

interface ReuseDialogProps {
  forecast: Forecast;
  /** Without `reuse`, every task runs. */
  onRun: (reuse?: string) => void;
  onClose: () => void;
}

/** What "Run changed tasks" will pay for, before it does. */
export function ReuseDialog({ forecast, onRun, onClose }: ReuseDialogProps): ReactNode {
  const byOutlook = Map.groupBy(forecast.tasks, ({ outlook }) => outlook);
  const reused = byOutlook.get('reused') ?? [];
  const isUnchanged = reused.length === forecast.tasks.length;
  const earlier = `run ${forecast.runId} (${formatAge(Date.now() - forecast.createdAt)})`;
  return (
    <FormDialog
      title="Run changed tasks"
      description={
        isUnchanged
          ? `Compared with ${earlier}.`
          : `Builds on ${earlier} and starts from the same files. Edits to your code since then are not in it.`
      }
      onClose={onClose}
      onSubmit={() => onRun(isUnchanged ? undefined : forecast.runId)}
      action={isUnchanged ? 'Run all again' : 'Run them'}
    >
      {isUnchanged && (
        <p>No task has changed. You can run them all again, on your code as it is now and at full cost.</p>
      )}
      <Reasons title="Will run" tasks={byOutlook.get('will_run')} />
      <Reasons title="May run" tasks={byOutlook.get('may_run')} />
      {reused.length > 0 && !isUnchanged && (
        <DialogSection title="Reused at no cost" count={reused.length}>
          <ul className="flex flex-wrap gap-1">
            {reused.map(({ id, reason }) => (
              <li key={id} className="flex">
                <Chip tone={reason ? 'neutral' : 'good'}>{reason ? `${id} · ${reason.toLowerCase()}` : id}</Chip>
              </li>
            ))}
          </ul>
        </DialogSection>
      )}
    </FormDialog>
  );
}

function Reasons({ title, tasks }: { title: string; tasks: TaskForecast[] | undefined }): ReactNode {
  if (!tasks) return null;
  return (
    <DialogSection title={title} count={tasks.length}>
      <ul className="divide-y rounded-lg border bg-canvas">
        {tasks.map(({ id, reason }) => (
          <li key={id} className="wrap-anywhere flex items-baseline justify-between gap-3 px-2.5 py-1.5">
            <span className="font-medium">{id}</span> <span className="text-right text-muted text-sm">{reason}</span>
          </li>
        ))}
      </ul>
    </DialogSection>
  );
}
