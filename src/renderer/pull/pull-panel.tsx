// A pull request as of the last look, and what can be done about it. Only its buttons contact the forge.

import type { ReactNode } from 'react';
import { useState } from 'react';
import { hasLimit } from '../../shared/plan/prompts.ts';
import type { Pull, PullCheck, PullState } from '../../shared/run/model/pull.ts';
import { standingOfPull } from '../../shared/run/model/pull.ts';
import type { Run } from '../../shared/run/model/state.ts';
import type { Budget } from '../../shared/spend.ts';
import { listNames } from '../../shared/text.ts';
import type { HeldPull } from '../../shared/window/pull-requests.ts';
import { request } from '../state/bridge.ts';
import { askAboutCommands } from '../state/send.ts';
import { Button, TextButton } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { InputField } from '../ui/fields.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { readLimits } from '../ui/limits.ts';
import { Notice, ProblemNotice, ToneIcon } from '../ui/notice.tsx';
import { SidebarSection } from '../ui/sidebar.tsx';
import type { Tone } from '../ui/tone.ts';
import { useAction } from '../ui/use-action.ts';
import { Remark, WebLink } from './remark.tsx';
import { usePull } from './use-pull.ts';

const STATE_TONES: Record<PullState, Tone> = {
  merged: 'good',
  green: 'good',
  closed: 'neutral',
  unchecked: 'neutral',
  pending: 'neutral',
  work: 'warn',
  stuck: 'bad',
};
const CHECK_TONES: Record<PullCheck['state'], Tone> = { passed: 'good', failed: 'bad', pending: 'neutral' };

function Headline({ held: { pull, isWatched } }: { held: HeldPull }): ReactNode {
  const { number, url, branch, seen } = pull;
  const { state, words } = seen ? standingOfPull(seen) : ({ state: 'unchecked', words: 'not read yet' } as const);
  return (
    <p className="wrap-anywhere flex min-w-0 gap-1.5">
      <ToneIcon tone={isWatched ? 'active' : STATE_TONES[state]} className="mt-0.75" />
      {number === undefined ? (
        <span>
          Pushed to {branch}. {url && <WebLink url={url}>Open a pull request in the browser</WebLink>}
        </span>
      ) : (
        <span>
          <WebLink url={url}>Pull request #{number}</WebLink>: {words}
        </span>
      )}
    </p>
  );
}

function Actions({ held: { holderId: runId, pull, isWatched } }: { held: HeldPull }): ReactNode {
  const [isBusy, act] = useAction();
  const [isRaising, setRaising] = useState(false);
  if (pull.number === undefined) return null;
  const isOpen = (pull.seen?.state ?? 'open') === 'open';
  async function tend(isWatching: boolean, budget?: Budget): Promise<void> {
    await askAboutCommands(runId, true);
    await request('pull.tend', { runId, isWatching, budget });
  }
  const button = (label: string, failure: string, action: () => unknown): ReactNode => (
    <Button size="small" disabled={isBusy} onClick={() => act(failure, action)}>
      {label}
    </Button>
  );
  return (
    <div className="flex shrink-0 flex-wrap gap-1.5">
      {button('Refresh', 'Could not read the pull request', () => request('pull.look', { runId }))}
      {isWatched && button('Stop watching', 'Could not stop it', () => request('pull.stop', { runId }))}
      {isOpen && !isWatched && (
        <>
          {button('Fix', 'Could not start', () => (pull.problem?.code === 'budget' ? setRaising(true) : tend(false)))}
          {button('Fix until green', 'Could not start', () => tend(true))}
        </>
      )}
      {isRaising && <RaiseDialog onRaise={(budget) => tend(false, budget)} onClose={() => setRaising(false)} />}
    </div>
  );
}

function RaiseDialog({
  onRaise,
  onClose,
}: {
  onRaise: (budget: Budget) => Promise<void>;
  onClose: () => void;
}): ReactNode {
  const [tokens, setTokens] = useState('');
  const [usd, setUsd] = useState('');
  const { budget, tokensError, usdError } = readLimits(tokens, usd);
  return (
    <FormDialog
      title="Fix with a higher limit"
      description="The limit covers the run and all its rounds of fixes."
      action="Fix"
      canSubmit={hasLimit(budget) && !tokensError && !usdError}
      onSubmit={() => onRaise(budget).then(onClose)}
      onClose={onClose}
    >
      <InputField label="Token limit" value={tokens} error={tokensError} onChange={setTokens} />
      <InputField label="Cost limit in dollars" value={usd} error={usdError} onChange={setUsd} />
    </FormDialog>
  );
}

function Details({ pull: { seen, problem } }: { pull: Pull }): ReactNode {
  const { checks = [], comments = [], conflict } = seen ?? {};
  return (
    <>
      {problem && <ProblemNotice title="It needs you" problem={problem} />}
      {conflict && (
        <Notice tone="warn" title="It conflicts with its base">
          {listNames(conflict.files)}
        </Notice>
      )}
      {checks.length > 0 && (
        <ul aria-label="Checks" className="divide-y rounded-lg border bg-card text-sm">
          {checks.map(({ name, state, summary, url }) => (
            <li key={`${name} ${url}`} className="flex items-start gap-2 px-3 py-1.5">
              <p className="wrap-anywhere min-w-0 grow">
                <WebLink url={url}>{name}</WebLink> <span className="text-muted">{summary}</span>
              </p>
              <Chip tone={CHECK_TONES[state]}>{state}</Chip>
            </li>
          ))}
        </ul>
      )}
      {comments.map(
        (comment) => comment.state !== 'resolved' && <Remark key={comment.id} comment={comment} className="text-sm" />,
      )}
    </>
  );
}

/** For Review's sidebar. */
export function PullSection({ held }: { held: HeldPull | undefined }): ReactNode {
  if (!held || (held.pull.number === undefined && !held.pull.seen)) return null;
  return (
    <SidebarSection title="Pull request">
      <Headline held={held} />
      <Actions held={held} />
      <Details pull={held.pull} />
    </SidebarSection>
  );
}

/** For the top of the Run view. */
export function PullBar({ run }: { run: Run }): ReactNode {
  const held = usePull(run);
  const [isOpen, setOpen] = useState(false);
  if (!held || (held.pull.number === undefined && !held.pull.seen)) return null;
  const { seen, problem } = held.pull;
  return (
    <section aria-label="Pull request" className="flex shrink-0 flex-col gap-2 border-b bg-panel px-4 py-2">
      <div className="flex items-center gap-3">
        <Headline held={held} />
        <span className="grow">
          {Boolean(problem ?? (seen && seen.checks.length + seen.comments.length)) && (
            <TextButton aria-expanded={isOpen} className="whitespace-nowrap text-sm" onClick={() => setOpen(!isOpen)}>
              {isOpen ? 'Hide' : problem ? 'It needs you' : 'Checks and comments'}
            </TextButton>
          )}
        </span>
        <Actions held={held} />
      </div>
      {isOpen && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which the keyboard must be able to do.
        <div tabIndex={0} className="flex max-h-56 flex-col gap-2 overflow-y-auto">
          <Details pull={held.pull} />
        </div>
      )}
    </section>
  );
}
