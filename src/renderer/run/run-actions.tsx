import { GitCompareArrows, Play, Square } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { changeOf } from '../../shared/run/select.ts';
import type { Run } from '../../shared/run/state.ts';
import { navigate } from '../state/navigation.ts';
import { Button } from '../ui/button.tsx';
import { TopBarActions } from '../ui/top-bar-actions.tsx';
import { ResumeDialog } from './resume-dialog.tsx';
import { stop } from './stop.ts';

export function RunActions({ run }: { run: Run }): ReactNode {
  const [isResuming, setResuming] = useState(false);
  const tasks = [...run.tasks.values()];
  const isLive = run.status === 'running';
  const canResume = !isLive && (run.status !== 'completed' || tasks.some((task) => task.stage !== 'done'));
  const hasChanges = tasks.some((task) => changeOf(run, task)?.patch);
  return (
    <TopBarActions>
      {hasChanges && (
        <Button
          variant={run.status === 'completed' ? 'primary' : 'default'}
          icon={GitCompareArrows}
          onClick={() => navigate({ view: 'review' })}
        >
          Review changes
        </Button>
      )}
      {isLive && (
        <Button variant="danger" disabled={run.stopping} onClick={() => stop(run.info.id)}>
          <Square className="size-3 fill-current" />
          Stop run
        </Button>
      )}
      {canResume && (
        <Button
          variant={run.status === 'completed' ? 'default' : 'primary'}
          icon={Play}
          onClick={() => setResuming(true)}
        >
          Resume…
        </Button>
      )}
      {isResuming && <ResumeDialog run={run} onClose={() => setResuming(false)} />}
    </TopBarActions>
  );
}
