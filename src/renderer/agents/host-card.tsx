import { type ReactNode, useState } from 'react';
import { HOST_NAMES, type HostState } from '../../shared/compaction.ts';
import type { Scope } from '../../shared/scope.ts';
import { request } from '../state/bridge.ts';
import { refreshProject } from '../state/project.ts';
import { explain } from '../ui/advice.ts';
import { Button } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { useAction } from '../ui/use-action.ts';

const LOOKS = {
  absent: { tone: 'neutral', title: 'Not installed', action: 'install', button: 'Install' },
  installed: { tone: 'good', title: 'Installed', action: 'remove', button: 'Remove' },
  stale: { tone: 'warn', title: 'Needs repair', action: 'install', button: 'Repair' },
  unreadable: { tone: 'bad', title: 'Left alone', action: 'install', button: 'Try again' },
} as const;

interface HostCardProps {
  scope: Scope;
  state: HostState;
  onChanged: () => void;
}

export function HostCard({ scope, state: { host, status, files, problem }, onChanged }: HostCardProps): ReactNode {
  // A busy button is not disabled, since that would drop the keyboard's focus.
  const [isBusy, act] = useAction();
  const [steps, setSteps] = useState<string[]>([]);
  const name = HOST_NAMES[host];
  const { tone, title, action, button } = LOOKS[status];

  async function change(wanted: 'install' | 'remove'): Promise<void> {
    await act(`Could not change the settings of ${name}`, async () => {
      setSteps((await request('hosts.change', { host, scope, action: wanted })).next);
      if (scope === 'project') void refreshProject();
    });
    onChanged();
  }

  return (
    <section aria-label={name} className="wrap-anywhere flex flex-col gap-1.5 rounded-lg border bg-card px-3 py-2.5">
      <div className="flex items-center gap-2">
        <h3 className="font-semibold">{name}</h3>
        <Chip tone={tone}>{title}</Chip>
        <span className="grow" />
        {status === 'stale' && (
          <Button size="small" variant="quiet" onClick={() => change('remove')}>
            Remove
          </Button>
        )}
        <Button size="small" aria-busy={isBusy} onClick={() => change(action)}>
          {button}
        </Button>
      </div>
      <dl className="grid grid-cols-[auto_1fr] gap-x-3 text-muted text-sm">
        <dt>Hook</dt>
        <dd className="font-mono">{files.hook}</dd>
        <dt>MCP server</dt>
        <dd className="font-mono">{files.mcp}</dd>
      </dl>
      {status === 'stale' && (
        <p className="text-sm">One of the two is missing, or names another copy of Fanfold or another data folder.</p>
      )}
      {problem && <p className="text-bad text-sm">{explain(problem)}</p>}
      <div role="status" className="text-sm empty:hidden">
        {steps.length > 0 && (
          <>
            <p className="font-medium">Still to do</p>
            <ul className="list-disc pl-5">
              {steps.map((step) => (
                <li key={step}>{step}</li>
              ))}
            </ul>
          </>
        )}
      </div>
    </section>
  );
}
