import {
  Ban,
  Check,
  Circle,
  CircleDashed,
  CirclePause,
  Clock,
  History,
  type LucideIcon,
  SkipForward,
  X,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { TaskStatus } from '../../shared/run/model/select.ts';
import type { RunStatus } from '../../shared/run/model/state.ts';
import { classes } from './classes.ts';
import { TONE_TEXT, type Tone } from './tone.ts';

type Shown = TaskStatus | RunStatus | 'reused' | 'stale' | 'outdated';

export const STATUSES: Record<Shown, { label: string; tone: Tone; icon: LucideIcon }> = {
  pending: { label: 'Pending', tone: 'neutral', icon: CircleDashed },
  waiting: { label: 'Waiting', tone: 'warn', icon: Clock },
  running: { label: 'Running', tone: 'active', icon: Circle },
  done: { label: 'Done', tone: 'good', icon: Check },
  reused: { label: 'Reused', tone: 'neutral', icon: History },
  stale: { label: 'Stale', tone: 'warn', icon: History },
  outdated: { label: 'Needs a resume', tone: 'warn', icon: History },
  completed: { label: 'Completed', tone: 'good', icon: Check },
  failed: { label: 'Failed', tone: 'bad', icon: X },
  skipped: { label: 'Skipped', tone: 'neutral', icon: SkipForward },
  cancelled: { label: 'Stopped', tone: 'warn', icon: Ban },
  interrupted: { label: 'Interrupted', tone: 'warn', icon: CirclePause },
};

/** A status as an icon, a word and a colour. `label` replaces the word. */
export function Status({ status, label = STATUSES[status].label }: { status: Shown; label?: string }): ReactNode {
  const { tone, icon: Icon } = STATUSES[status];
  return (
    <span className={classes('inline-flex shrink-0 items-center gap-1 text-sm', TONE_TEXT[tone])}>
      <Icon className={classes('size-3', status === 'running' && 'fill-current p-px')} strokeWidth={2.75} />
      {label}
    </span>
  );
}
