import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Agent } from '../../shared/agents/agent.ts';
import { HARNESSES } from '../../shared/agents/harnesses.ts';
import { visible } from '../../shared/text.ts';
import { adviceFor } from '../ui/advice.ts';
import { Button } from '../ui/button.tsx';
import { Notice, ToneIcon } from '../ui/notice.tsx';
import { checkHealth, useAgentsPage } from './store.ts';

const LOOKS = {
  checking: { tone: 'active', title: 'Checking' },
  ready: { tone: 'good', title: 'Ready' },
  faulty: { tone: 'bad', title: 'Not ready' },
  held: { tone: 'neutral', title: 'Not checked' },
} as const;

export function HealthMark({ name, isUsable }: { name: string; isUsable: boolean }): ReactNode {
  const status = useAgentsPage(({ health }) => (isUsable ? (health.get(name)?.status ?? 'checking') : 'faulty'));
  const { tone, title } = LOOKS[status];
  return (
    <span role="img" aria-label={title} title={title}>
      <ToneIcon tone={tone} />
    </span>
  );
}

export function HealthCard({ agent: { name, harness } }: { agent: Agent }): ReactNode {
  const report = useAgentsPage(({ health }) => health.get(name));
  const { tone, title } = LOOKS[report?.status ?? 'checking'];
  const allow = report?.status === 'held' ? report.fingerprint : undefined;
  return (
    <section aria-label="Health" className="relative">
      <Notice tone={tone} title={title}>
        {!report && <p>No model is called.</p>}
        {report?.status === 'ready' && (
          <p>
            {[report.version && `Version ${report.version}`, report.path].filter(Boolean).join(' · ') ||
              'Its program is in the clone, so there is nothing to look for yet.'}
            {HARNESSES[harness].isPlainProgram && report.path && ' · found, but not tried'}
          </p>
        )}
        {report?.status === 'ready' && report.payer && (
          <p>{`Paid by ${report.payer.name}.${report.payer.isSubscription ? ' Its dollars are shown at API prices.' : ''}`}</p>
        )}
        {report?.status === 'ready' && report.warning && <p className="text-warn">{report.warning}</p>}
        {report?.status === 'faulty' && (
          <>
            <p className="text-ink">{report.problem.message}</p>
            {report.problem.next && <p>{adviceFor(report.problem)}</p>}
          </>
        )}
        {report?.status === 'held' && (
          <>
            <p>This repository sets its program or environment. Checking runs this, to ask its version and log-in:</p>
            <code className="font-mono text-ink">{visible(report.command)}</code>
          </>
        )}
      </Notice>
      <Button
        size="small"
        className="absolute top-1.5 right-2"
        icon={allow ? undefined : RefreshCw}
        disabled={!report}
        onClick={() => checkHealth(name, allow)}
      >
        {allow ? 'Run the check' : 'Check again'}
      </Button>
    </section>
  );
}
