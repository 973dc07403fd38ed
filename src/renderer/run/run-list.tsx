import { CornerLeftUp } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { formatAge, plural } from '../../shared/format.ts';
import { byThread, type RunSummary, summarize } from '../../shared/run/views/summary.ts';
import { navigate, useNavigation } from '../state/navigation.ts';
import { FIRST_RUNS, useRunFilter, useRunList, useShownRun } from '../state/runs.ts';
import { TextButton } from '../ui/button.tsx';
import { classes } from '../ui/classes.ts';
import { Input } from '../ui/inputs.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { Sidebar, SidebarItem, SidebarList, SidebarSection } from '../ui/sidebar.tsx';
import { Status } from '../ui/status.tsx';
import { useNow } from '../ui/use-now.ts';

export function RunList(): ReactNode {
  const { runs, problem } = useRunList();
  const shownId = useNavigation((navigation) => navigation.runId);
  const shown = useShownRun((state) => state.run);
  const now = useNow(30_000);
  const { search, limit } = useRunFilter();
  const carried = new Set(runs?.map(({ replaces }) => replaces));
  // Other views list the runs too, and have no search box.
  useEffect(() => () => useRunFilter.setState({ search: '' }), []);
  return (
    <Sidebar label="Run history">
      <SidebarSection title="Runs">
        {(search !== '' || shownId !== undefined) && (
          <Input
            type="search"
            aria-label="Search the runs"
            placeholder="Search by name or task"
            maxLength={200}
            value={search}
            onChange={(event) => useRunFilter.setState({ search: event.target.value, limit: FIRST_RUNS })}
          />
        )}
        {problem && <ProblemNotice title="Could not list the runs" problem={problem} />}
        {runs?.length === 0 && <p className="px-0.5 text-muted">{search ? 'No run matches.' : 'None yet.'}</p>}
        <SidebarList>
          {byThread(runs ?? []).map(({ run: listed, isEarlier }) => {
            // The list is polled, so the live state of the run on show is newer.
            const run = shown?.info.id === listed.id ? summarize(shown) : listed;
            return (
              <SidebarItem key={run.id} current={run.id === shownId} onClick={() => navigate({ runId: run.id })}>
                <span className="block truncate" title={run.name}>
                  {isEarlier && <CornerLeftUp aria-label="Earlier in the thread:" className="mr-1 inline text-muted" />}
                  {run.name}
                </span>
                <span className={classes('flex gap-1 text-muted text-sm', isEarlier && 'pl-4.5')}>
                  {run.need ? (
                    <Status status="waiting" label="Needs you" />
                  ) : (
                    <Status
                      status={run.needsResume ? 'outdated' : run.status}
                      label={resultOf(run, isEarlier && carried.has(run.id))}
                    />
                  )}
                  <span className="truncate">· {formatAge(now - run.createdAt)}</span>
                </span>
              </SidebarItem>
            );
          })}
        </SidebarList>
        {runs?.length === limit && (
          <TextButton className="text-sm" onClick={() => useRunFilter.setState({ limit: limit + FIRST_RUNS })}>
            Show older runs
          </TextButton>
        )}
      </SidebarSection>
    </Sidebar>
  );
}

function resultOf(run: RunSummary, isCarriedOn: boolean): string | undefined {
  if (run.status !== 'completed' || run.needsResume || run.patches === 0) return undefined;
  if (run.unapplied === 0) return run.isPushed ? 'Pushed' : 'Applied';
  if (isCarriedOn) return 'Followed up';
  return run.awaitsReview ? plural(run.unapplied, 'patch', 'patches') : 'Applied in part';
}
