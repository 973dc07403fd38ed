import type { ReactNode } from 'react';
import { useEffect } from 'react';
import { describeSending, type PoolStatus } from '../../shared/agents/pools.ts';
import { request } from '../state/bridge.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Button } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { Loading } from '../ui/empty-state.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';

const REFRESH_MS = 3000;

const askPools = () => request('pools.list', {});

export function PoolsPage(): ReactNode {
  const { value: pools, problem, refresh } = useAnswer(askPools);
  // From each answer on, so that a pool that is slow to answer is not asked over and over.
  useEffect(() => {
    const timer = pools || problem ? setTimeout(refresh, REFRESH_MS) : undefined;
    return () => clearTimeout(timer);
  }, [pools, problem, refresh]);

  return (
    <section aria-label="Workers" className="min-w-0 grow overflow-y-auto bg-panel">
      <div className="mx-auto flex max-w-200 flex-col gap-4 px-6 py-5">
        <header className="flex flex-col gap-1">
          <h2 className="font-semibold text-lg">Workers</h2>
          <p className="text-muted">
            Other machines that run tasks. Give a plan or a task the name of a pool under <b>Runs on</b>.
          </p>
        </header>
        {problem && <ProblemNotice title="Could not read the pools" problem={problem} />}
        {!pools && !problem && <Loading>Asking the pools</Loading>}
        {pools?.length === 0 && (
          <p>
            Every task runs on this machine. To add others, put <code>pools</code> in your config.yaml, and run{' '}
            <code>fanfold worker</code> on each. The manual’s page on workers has the steps.
          </p>
        )}
        {pools?.map((pool) => (
          <PoolCard key={pool.name} pool={pool} onChanged={refresh} />
        ))}
      </div>
    </section>
  );
}

function PoolCard({ pool, onChanged }: { pool: PoolStatus; onChanged: () => void }): ReactNode {
  const { name, address, exchange, allowed, workers, problems } = pool;
  const [isBusy, act] = useAction();
  const allow = () => act('Could not allow the pool', () => request('pools.allow', { name }).then(onChanged));
  return (
    <section aria-label={name} className="wrap-anywhere flex flex-col gap-2 rounded-lg border bg-card px-3 py-2.5">
      <div className="flex items-center gap-2">
        <h3 className="font-semibold">{name}</h3>
        <Chip tone={problems.length > 0 ? 'bad' : 'good'}>{problems.length > 0 ? 'Not ready' : 'Ready'}</Chip>
        <span className="ml-auto font-mono text-muted text-sm">{address}</span>
      </div>
      {problems.map((problem) => (
        <p key={problem} className="text-bad text-sm">
          {problem}
        </p>
      ))}
      {workers.length > 0 && (
        <table className="text-left text-sm [&_td]:py-0.5 [&_td]:pr-3 [&_th]:pr-3">
          <thead className="text-muted [&_th]:font-normal">
            <tr>
              <th>Worker</th>
              <th>Busy</th>
              <th>Version</th>
              <th>Agents</th>
            </tr>
          </thead>
          <tbody className="align-top">
            {workers.map((worker) => (
              <tr key={worker.name}>
                <td className="whitespace-nowrap font-medium">{worker.name}</td>
                <td className="whitespace-nowrap tabular-nums">{`${worker.busy} of ${worker.slots}${worker.leaving ? ', leaving' : ''}`}</td>
                <td className="whitespace-nowrap">{worker.version}</td>
                <td>{worker.agents.join(', ') || 'none'}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <div className="flex items-center gap-3 border-t pt-2 text-muted text-sm">
        <p className="grow">{allowed ? `This project may be sent to ${exchange}.` : describeSending(name, exchange)}</p>
        {!allowed && (
          <Button size="small" aria-busy={isBusy} onClick={allow}>
            Allow for this project
          </Button>
        )}
      </div>
    </section>
  );
}
