import { Check, CircleX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatTokens, plural } from '../../shared/format.ts';
import { reservedTokens } from '../../shared/plan/reserved.ts';
import { classes } from '../ui/classes.ts';
import { Meter } from '../ui/meter.tsx';
import { type OpenPlan, useEditor } from './store/editor.ts';
import { useFirstHeld } from './store/held.ts';

interface StatusBarProps {
  plan: OpenPlan;
  showsProblems: boolean;
  onToggleProblems: () => void;
}

export function StatusBar({ plan, showsProblems, onToggleProblems }: StatusBarProps): ReactNode {
  const { draft, waves, agents, problems } = plan;
  const tasks = draft?.tasks ?? [];
  const path = plan.critical.join(' → ');
  const reserved = draft ? reservedTokens(draft, agents) : 0;
  const inherited = useEditor((editor) => editor.config?.defaults.budget?.max_tokens);
  const limit = draft?.budget.max_tokens ?? inherited;
  const reserves = `Reserves ${formatTokens(reserved)}${limit === undefined ? ', no token limit' : ` of ${formatTokens(limit)}`}`;
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  // A plan that has only just been started should not greet its author with an error.
  const isBlank = !showsProblems && problems.length === 1 && !draft?.node.entries?.get('tasks')?.items?.length;
  const held = useFirstHeld(plan);
  const warnings = problems.length - errors;
  return (
    <section
      aria-label="Plan status"
      className="@container flex h-9.5 shrink-0 items-center gap-4 whitespace-nowrap border-t bg-panel px-3.5 text-muted"
    >
      <Figure count={tasks.length} noun="task" /> <Figure count={waves.length} noun="wave" />
      {waves.length > 1 && (
        <span className="@max-xl:sr-only min-w-0 truncate" title={path}>
          Critical path <span className="text-link">{path}</span>
        </span>
      )}
      {held && (
        <span className="flex min-w-0 items-center gap-1 text-bad">
          <CircleX className="shrink-0" />
          <span className="truncate">{`Check “${held.label}” of ${held.task ?? 'the plan'}`}</span>
        </span>
      )}
      {isBlank || (held && problems.length === 0) ? null : problems.length === 0 ? (
        <span className="flex items-center gap-1">
          <Check className="text-good" />
          No problems
        </span>
      ) : (
        <button
          type="button"
          aria-expanded={showsProblems}
          className="-mx-1.5 flex items-center gap-3 rounded-md px-1.5 py-0.5 hover:bg-hover aria-expanded:bg-selected"
          onClick={onToggleProblems}
        >
          {errors > 0 && (
            <span className="flex items-center gap-1 text-bad">
              <CircleX />
              {plural(errors, 'error')}
            </span>
          )}
          {warnings > 0 && (
            <span className="flex items-center gap-1 text-warn">
              <TriangleAlert />
              {plural(warnings, 'warning')}
            </span>
          )}
        </button>
      )}
      <span className={classes('ml-auto', reserved > (limit ?? Infinity) && 'text-warn')}>{reserves}</span>
      {limit !== undefined && (
        <Meter
          label="Reserved tokens"
          text={reserves}
          spent={0}
          reserved={reserved}
          limit={limit}
          className="@max-3xl:w-12 w-28 shrink-0"
        />
      )}
    </section>
  );
}

function Figure({ count, noun }: { count: number; noun: string }): ReactNode {
  return (
    <span>
      <b className="font-semibold text-ink">{count.toLocaleString('en-US')}</b> {count === 1 ? noun : `${noun}s`}
    </span>
  );
}
