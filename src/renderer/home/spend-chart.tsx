import { type ReactNode, useState } from 'react';
import { formatCost, formatSpentTokens, formatTokens, formatUsd } from '../../shared/format.ts';
import type { DaySpend } from '../../shared/run/views/spending.ts';
import type { Spend } from '../../shared/spend.ts';
import { sumSpend, tokensOf } from '../../shared/spend.ts';
import type { Home } from '../../shared/window/prompt-requests.ts';
import { baseName } from '../ui/base-name.ts';
import { classes } from '../ui/classes.ts';
import { Segmented } from '../ui/segmented.tsx';

const GROUPS = [
  { value: 'repo', label: 'By repository' },
  { value: 'agent', label: 'By agent' },
] as const;
const UNITS = [
  { value: 'tokens', label: 'Tokens' },
  { value: 'usd', label: 'Dollars' },
] as const;
/** The last is for all the rest. */
const FILLS = ['bg-accent', 'bg-good', 'bg-warn', 'bg-magenta', 'bg-cyan', 'bg-edge'];

const dayName = (at: number): string => new Date(at).toLocaleDateString('en-US', { month: 'short', day: 'numeric' });
const total = (some: readonly DaySpend[]): Spend => sumSpend(some.map(({ spend }) => spend));
const describe = (spend: Spend): string => `${formatSpentTokens(spend)} · ${formatCost(spend)}`;

/** A bar for each day, in the colours of the repositories or the agents. */
export function SpendChart({ days, spending }: Pick<Home, 'days' | 'spending'>): ReactNode {
  const [group, setGroup] = useState<'repo' | 'agent'>('repo');
  const [unit, setUnit] = useState<'tokens' | 'usd'>('tokens');
  if (spending.length === 0) return null;
  const amountOf = (some: readonly DaySpend[]): number => (unit === 'usd' ? total(some).usd : tokensOf(total(some)));
  const ranked = [...Map.groupBy(spending, (each) => each[group])].sort((a, b) => amountOf(b[1]) - amountOf(a[1]));
  const rest = ranked.length > FILLS.length ? ranked.splice(FILLS.length - 1) : [];
  const series = [
    ...ranked.map(([key, entries]) => ({ key, name: group === 'repo' ? baseName(key) : key, entries })),
    ...(rest.length > 0
      ? [{ key: '', name: `${rest.length} others`, entries: rest.flatMap(([, entries]) => entries) }]
      : []),
  ];
  const on = (day: number, some: readonly DaySpend[]): DaySpend[] => some.filter((each) => each.day === day);
  const highest = Math.max(...days.map((_, day) => amountOf(on(day, spending))));
  return (
    <section aria-label="Spend" className="flex flex-col gap-2">
      <div className="flex items-end gap-2">
        <h2 className="grow px-0.5 caption">
          {`Spent in ${days.length} days`}
          <span className="ml-2 font-normal normal-case tracking-normal">{describe(total(spending))}</span>
        </h2>
        <Segmented label="Split" className="text-sm" value={group} options={GROUPS} onChange={setGroup} />
        <Segmented label="Unit" className="text-sm" value={unit} options={UNITS} onChange={setUnit} />
      </div>
      <div className="flex gap-6 rounded-xl border bg-panel p-4 text-sm shadow-card">
        <div className="min-w-0 grow text-muted tabular-nums">
          <p className="border-b border-dashed">
            {unit === 'usd' ? formatUsd(highest) : `${formatTokens(highest)} tokens`}
          </p>
          <ol aria-label="Days" className="flex h-28 gap-1 border-line-strong border-b">
            {days.map((at, day) => {
              const ofDay = on(day, spending);
              const words = `${dayName(at)}: ${describe(total(ofDay))}`;
              return (
                <li
                  key={at}
                  title={words}
                  aria-label={words}
                  aria-hidden={ofDay.length === 0}
                  className="flex grow basis-0 flex-col-reverse hover:bg-hover"
                >
                  {series.map(({ key, entries }, index) => {
                    const amount = amountOf(on(day, entries));
                    return (
                      amount > 0 && (
                        <span
                          key={key}
                          className={classes('min-h-px', FILLS[index])}
                          style={{ height: `${(100 * amount) / highest}%` }}
                        />
                      )
                    );
                  })}
                </li>
              );
            })}
          </ol>
          <p className="flex justify-between pt-1">
            <span>{dayName(days[0] ?? 0)}</span>
            <span>{dayName(days[days.length >> 1] ?? 0)}</span>
            <span>Today</span>
          </p>
        </div>
        <ul aria-label="Totals" className="flex w-72 shrink-0 flex-col gap-1.5">
          {series.map(({ key, name, entries }, index) => (
            <li key={key} className="flex items-center gap-2">
              <span className={classes('size-2.5 shrink-0 rounded-xs', FILLS[index])} />
              <span className="min-w-0 grow truncate" title={key}>
                {name}
              </span>
              <span className="shrink-0 text-muted tabular-nums">{describe(total(entries))}</span>
            </li>
          ))}
        </ul>
      </div>
    </section>
  );
}
