import type { ReactNode } from 'react';
import { formatDuration, formatSpentUsd, formatTokens, formatUsd } from '../../shared/format.ts';
import { countedTasks } from '../../shared/run/model/graph.ts';
import { isReused, reservedOf, spendOf, tokenMeter } from '../../shared/run/model/select.ts';
import { needsResume } from '../../shared/run/model/stale.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { isVerifyingWhole, wholeEvidence } from '../../shared/run/rules/checks.ts';
import { costOf, describePayers, priceBasis } from '../../shared/run/views/cost.ts';
import { tallyOf } from '../../shared/run/views/tally.ts';
import { workedTime } from '../../shared/run/views/timeline.ts';
import { Meter } from '../ui/meter.tsx';
import { Status } from '../ui/status.tsx';
import { useNow } from '../ui/use-now.ts';

export function RunHeader({ run, children }: { run: Run; children: ReactNode }): ReactNode {
  const isLive = run.status === 'running';
  const now = useNow(isLive ? 1000 : undefined);
  const tasks = countedTasks(run);
  const reused = run.info.reuses === undefined ? 0 : tasks.filter((task) => isReused(run, task)).length;
  const elapsed = isLive ? Math.floor(workedTime(run, now) / 1000) * 1000 : workedTime(run, run.updatedAt);
  const { passed } = wholeEvidence(run) ?? {};
  const whole = isVerifyingWhole(run) ? 'verifying' : passed && 'verified';
  const facts = [tallyOf(run, tasks), whole, reused > 0 && `${reused} reused`, formatDuration(elapsed)]
    .filter(Boolean)
    .join(' · ');
  return (
    <section
      aria-label="Run summary"
      className="flex shrink-0 items-center gap-3.5 border-b bg-panel px-4 py-2.5 xl:gap-7"
    >
      <div className="w-50 shrink-0 xl:w-64">
        <div className="flex items-center gap-2.5">
          <h2 className="truncate font-semibold text-lg" title={run.info.name}>
            {run.info.name}
          </h2>
          <span role="status" className="flex">
            <Status status={needsResume(run) ? 'outdated' : run.status} label={run.stopping ? 'Stopping' : undefined} />
          </span>
        </div>
        <p className="truncate text-muted text-sm tabular-nums" title={facts}>
          {facts}
        </p>
      </div>
      <Gauge label="Tokens" share={5} {...tokenReading(run)} />
      <Gauge label="Cost" share={4} {...costReading(run)} />
      {children}
    </section>
  );
}

interface Reading {
  facts: (string | false)[];
  spent: number;
  reserved: number;
  limit: number | undefined;
  format: (amount: number) => string;
}

function tokenReading(run: Run): Reading {
  const { spent, reserved, free } = tokenMeter(run);
  const facts = [
    spendOf(run).estimated
      ? `~${formatTokens(spent)} spent${run.status === 'running' ? '' : ' (estimated)'}`
      : `${formatTokens(spent)} spent`,
    reserved > 0 && `${formatTokens(reserved)} reserved`,
    free !== undefined && `${formatTokens(free)} free`,
  ];
  return { facts, spent, reserved, limit: run.budget.max_tokens, format: formatTokens };
}

function costReading(run: Run): Reading {
  const cost = costOf(run);
  const { spend, unpriced } = cost;
  const limit = run.budget.max_usd;
  const reserved = limit === undefined ? 0 : reservedOf(run).usd;
  const facts = [
    (spend.usd > 0 || unpriced.length === 0) && `${formatSpentUsd(spend)}${priceBasis(cost) || ' spent'}`,
    unpriced.length > 0 && `${unpriced.join(', ')} not priced`,
    reserved > 0 && `${formatUsd(reserved)} reserved`,
    // What is free is unknown while some of the cost is.
    unpriced.length === 0 && limit !== undefined && `${formatUsd(Math.max(0, limit - spend.usd - reserved))} free`,
    ...describePayers(cost).map((payer) => `paid by ${payer}`),
  ];
  return { facts, spent: spend.usd, reserved, limit, format: formatUsd };
}

/** `share` is its part of the header's width. */
function Gauge(props: Reading & { label: string; share: number }): ReactNode {
  const { label, facts, spent, reserved, limit, format, share } = props;
  const text = facts.filter(Boolean).join(' · ');
  return (
    <section aria-label={label} className="flex min-w-0 basis-0 flex-col gap-1.5" style={{ flexGrow: share }}>
      <p className="flex flex-wrap gap-x-2 text-sm tabular-nums">
        <span className="font-semibold">{label}</span>
        <span className="basis-0 grow truncate text-muted max-xl:order-last max-xl:basis-full" title={text}>
          {text}
        </span>
        <span className="ml-auto">{limit === undefined ? 'No limit' : format(limit)}</span>
      </p>
      {limit === undefined ? (
        <div className="h-2 rounded-full border border-line-strong border-dashed" />
      ) : (
        <Meter label={label} text={text} spent={spent} reserved={reserved} limit={limit} />
      )}
    </section>
  );
}
