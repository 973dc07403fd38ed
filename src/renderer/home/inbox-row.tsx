import {
  Circle,
  CirclePause,
  CircleX,
  Coins,
  GitCompareArrows,
  GitPullRequest,
  History,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestionMark,
  ShieldQuestionMark,
  X,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { formatAge, formatCost, formatSpentTokens } from '../../shared/format.ts';
import type { InboxItem, InboxReason } from '../../shared/run/views/inbox.ts';
import { VERIFY_WORDS } from '../../shared/run/views/inbox.ts';
import { request } from '../state/bridge.ts';
import { navigate, useNavigation } from '../state/navigation.ts';
import { refreshProject } from '../state/project.ts';
import { baseName } from '../ui/base-name.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { classes } from '../ui/classes.ts';
import type { Tone } from '../ui/tone.ts';
import { TONE_TEXT } from '../ui/tone.ts';
import { useAction } from '../ui/use-action.ts';
import { refreshHome } from './store.ts';

type Step = { icon: LucideIcon; tone: Tone; action: string; to: Parameters<typeof navigate>[0] };

const STEPS: Record<InboxReason, Step> = {
  question: { icon: MessageCircleQuestionMark, tone: 'warn', action: 'Answer', to: { view: 'run' } },
  approval: { icon: ShieldQuestionMark, tone: 'warn', action: 'Decide', to: { view: 'run' } },
  choice: { icon: ListChecks, tone: 'warn', action: 'Choose', to: { view: 'review' } },
  budget: { icon: Coins, tone: 'bad', action: 'Raise budget', to: { view: 'run', dialog: 'raise' } },
  interrupted: { icon: CirclePause, tone: 'warn', action: 'Resume', to: { view: 'run', dialog: 'resume' } },
  stale: { icon: History, tone: 'warn', action: 'Resume', to: { view: 'run', dialog: 'resume' } },
  failed: { icon: CircleX, tone: 'bad', action: 'See why', to: { view: 'run' } },
  pull_request: { icon: GitPullRequest, tone: 'warn', action: 'See it', to: { view: 'review' } },
  running: { icon: Circle, tone: 'active', action: 'Watch', to: { view: 'run' } },
  review: { icon: GitCompareArrows, tone: 'good', action: 'Review', to: { view: 'review' } },
};

export function InboxRow({ item, now }: { item: InboxItem; now: number }): ReactNode {
  const { run_id: run, name, repo, reason, task, message, verify, spend, updated_at, live } = item;
  const { icon: Icon, tone, action, to } = STEPS[reason];
  const [isBusy, act] = useAction();

  async function open(): Promise<void> {
    await request('home.open', { run });
    // Before the project changes, so that the view never asks the new one for a run of the old.
    useNavigation.setState({ runId: undefined });
    await refreshProject();
    navigate({ ...to, runId: run, taskId: task ?? undefined });
  }

  return (
    <li className="flex items-center gap-3 py-2 pr-2 pl-3.5">
      <Icon className={classes('size-4!', TONE_TEXT[tone], reason === 'running' && 'fill-current p-0.75')} />
      <div className="min-w-0 grow">
        <p className="flex items-baseline gap-2">
          <span className="truncate font-medium" title={name}>
            {name}
          </span>
          <span className="max-w-48 shrink-0 truncate text-muted text-sm" title={repo}>
            {baseName(repo)}
          </span>
        </p>
        <p className="truncate text-muted text-sm" title={message}>
          {task === null ? message : `${task}: ${message}`}
        </p>
      </div>
      {reason === 'review' && (
        <Chip tone={!verify ? 'neutral' : verify === 'failed' ? 'bad' : 'good'}>
          {verify ? VERIFY_WORDS[verify] : 'no verify'}
        </Chip>
      )}
      <div className="w-44 shrink-0 text-right text-muted text-sm tabular-nums">
        <p className="truncate">{`${formatSpentTokens(spend)} · ${formatCost(spend)}`}</p>
        <p>{formatAge(now - updated_at)}</p>
      </div>
      <Button className="w-28" aria-label={`${action}: ${name}`} onClick={() => act('Could not open that run', open)}>
        {action}
      </Button>
      <IconButton
        icon={X}
        label={`Dismiss ${name}`}
        className={classes(live && 'invisible')}
        disabled={isBusy}
        onClick={() => act('Could not dismiss it', () => request('home.dismiss', { run }).then(refreshHome))}
      />
    </li>
  );
}
