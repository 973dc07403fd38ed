import { type ReactNode, useCallback, useState } from 'react';
import { SCOPES, type Scope } from '../../shared/scope.ts';
import { request } from '../state/bridge.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Loading } from '../ui/empty-state.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { Detections } from './detections.tsx';
import { HostCard } from './host-card.tsx';

const SCOPE_LABELS: Record<Scope, string> = { user: 'All my projects', project: 'This project' };

const askDetections = () => request('hosts.detections', {});

export function CoordinatorPage(): ReactNode {
  const [scope, setScope] = useState<Scope>('user');
  const hosts = useAnswer(useCallback(() => request('hosts.list', { scope }), [scope]));
  const detections = useAnswer(askDetections);
  // The person may have come back from a chat or an editor.
  useWindowEvent('focus', hosts.refresh);
  useWindowEvent('focus', detections.refresh);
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
        <Detections {...detections} />
      </div>
    </section>
  );
}
