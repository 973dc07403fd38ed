import { type ReactNode, useCallback, useState } from 'react';
import { type Confidence, HOST_NAMES } from '../../shared/compaction.ts';
import { formatAge } from '../../shared/format.ts';
import { SCOPES, type Scope } from '../../shared/scope.ts';
import { request } from '../state/bridge.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Chip } from '../ui/chip.tsx';
import { Loading } from '../ui/empty-state.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { Segmented } from '../ui/segmented.tsx';
import type { Tone } from '../ui/tone.ts';
import { useNow } from '../ui/use-now.ts';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { HostCard } from './host-card.tsx';

const SCOPE_LABELS: Record<Scope, string> = { user: 'All my projects', project: 'This project' };

const askDetections = () => request('hosts.detections', {});

export function CoordinatorPage(): ReactNode {
  const [scope, setScope] = useState<Scope>('user');
  const hosts = useAnswer(useCallback(() => request('hosts.list', { scope }), [scope]));
  // The person may have come back from a chat or an editor.
  useWindowEvent('focus', hosts.refresh);
  return (
    <section aria-label="Coordinate from a chat" className="min-w-0 grow overflow-y-auto bg-panel">
      <div className="mx-auto flex max-w-200 flex-col gap-4 px-6 py-5">
        <header className="flex flex-col gap-1">
          <h2 className="font-semibold text-lg">Coordinate from a chat</h2>
          <p className="text-muted">
            Setting up a host gives its agent Fanfold’s tools, and a hook that reminds it of the work in flight when the
            chat is compacted. Your other settings stay as they are.
          </p>
        </header>
        <Segmented
          label="Settings to change"
          className="self-start"
          value={scope}
          options={SCOPES.map((value) => ({ value, label: SCOPE_LABELS[value] }))}
          onChange={setScope}
        />
        {hosts.problem && <ProblemNotice title="Could not read the hosts’ settings" problem={hosts.problem} />}
        {!hosts.value && !hosts.problem && <Loading>Reading the hosts’ settings</Loading>}
        <div className="flex flex-col gap-2">
          {hosts.value?.map((state) => (
            <HostCard key={`${scope}:${state.host}`} scope={scope} state={state} onChanged={hosts.refresh} />
          ))}
        </div>
        <Detections />
      </div>
    </section>
  );
}

const LOOKS: Record<Confidence, { tone: Tone; outcome: string }> = {
  high: { tone: 'good', outcome: 'Brief put back' },
  medium: { tone: 'active', outcome: 'Brief put back' },
  low: { tone: 'neutral', outcome: 'Hint put back' },
  none: { tone: 'neutral', outcome: 'Nothing to put back' },
};

function Detections(): ReactNode {
  const { value, problem, refresh } = useAnswer(askDetections);
  useWindowEvent('focus', refresh);
  const now = useNow(30_000);
  return (
    <section aria-label="Latest detections" className="flex flex-col gap-2">
      <h3 className="caption">Latest detections</h3>
      {problem && <ProblemNotice title="Could not read the hook’s log" problem={problem} />}
      {value?.length === 0 && (
        <p className="text-muted">
          None yet. Each time a chat in this project is compacted, what the hook found shows here.
        </p>
      )}
      {value?.map(({ at, host, confidence, reasons }, index) => (
        <article key={index} className="wrap-anywhere rounded-lg border bg-card px-3 py-2">
          <p className="flex items-center gap-2">
            <span className="font-medium">{LOOKS[confidence].outcome}</span>
            <Chip tone={LOOKS[confidence].tone}>confidence: {confidence}</Chip>
            <span className="grow" />
            <span className="text-muted text-sm" title={new Date(at).toLocaleString()}>
              {host && `${HOST_NAMES[host]} · `}
              {formatAge(now - at)}
            </span>
          </p>
          <ul className="mt-0.5 text-muted text-sm">
            {(reasons.length > 0 ? reasons : ['No coordinating call, run or cell was found.']).map((reason) => (
              <li key={reason}>{reason}</li>
            ))}
          </ul>
        </article>
      ))}
    </section>
  );
}
