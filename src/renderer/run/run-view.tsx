import { Play } from 'lucide-react';
import { type ComponentType, type ReactNode, useState } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import type { Run } from '../../shared/run/model/state.ts';
import { awaitsApproval } from '../../shared/run/rules/approvals.ts';
import { PullBar } from '../pull/pull-panel.tsx';
import { FirstSteps } from '../state/first-steps.tsx';
import { navigate, useNavigation } from '../state/navigation.ts';
import { useRunFeed, useRunList, useShownRun } from '../state/runs.ts';
import { Button } from '../ui/button.tsx';
import { classes } from '../ui/classes.ts';
import { EmptyState, Failure, Loading } from '../ui/empty-state.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { ProposalBanner } from './approvals.tsx';
import { useChangedFilesFeed } from './changed-files.ts';
import { PaneGrid } from './pane-grid.tsx';
import { enlarge, usePanes } from './panes.ts';
import { RunActions } from './run-actions.tsx';
import { RunGraph } from './run-graph.tsx';
import { RunHeader } from './run-header.tsx';
import { RunList } from './run-list.tsx';
import { RunTimeline } from './run-timeline.tsx';
import { RunWarnings } from './run-warnings.tsx';
import { SnapshotNotice } from './snapshot-notice.tsx';

const OVERVIEWS = [
  { value: 'graph', label: 'Graph' },
  { value: 'timeline', label: 'Timeline' },
] as const;

/** `Editor` draws a run's graph for editing, in place of all else. */
export function RunView({ Editor }: { Editor: ComponentType<{ run: Run; header: ReactNode }> }): ReactNode {
  useRunFeed();
  const editing = useNavigation((navigation) => navigation.editing);
  const edited = useShownRun(({ run }) => (run?.info.id === editing ? run : undefined));
  if (edited) {
    const header = (
      <RunHeader run={edited}>
        <Button onClick={() => navigate({})}>Back to the panes</Button>
      </RunHeader>
    );
    return <Editor key={editing} run={edited} header={header} />;
  }
  return (
    <>
      <RunList />
      <div className="flex min-w-0 grow flex-col">
        <ShownRun />
      </div>
    </>
  );
}

function ShownRun(): ReactNode {
  const { run, problem } = useShownRun();
  const isChosen = useNavigation((navigation) => navigation.runId !== undefined);
  const isListed = useRunList((list) => list.runs !== undefined || list.problem !== undefined);
  if (run) return <RunDetails key={run.info.id} run={run} />;
  if (problem) return <Failure title="Could not read this run" problem={problem} />;
  if (isChosen || !isListed) return <Loading>Reading the run</Loading>;

  return (
    <EmptyState icon={Play} title="No runs yet" action={<FirstSteps />}>
      Run a prompt or a plan to watch its agents here. A run that you start in a terminal shows up too.
    </EmptyState>
  );
}

function RunDetails({ run }: { run: Run }): ReactNode {
  const isCovered = usePanes(({ enlarged }) => enlarged !== undefined);
  const [overview, setOverview] = useState<'graph' | 'timeline'>('graph');
  useChangedFilesFeed(run.info.id, run.status === 'running');

  const Tasks = overview === 'graph' ? RunGraph : RunTimeline;
  return (
    <>
      <RunActions run={run} />
      <RunHeader run={run}>
        <Segmented
          label="Overview"
          className="max-xl:text-sm max-xl:*:px-2"
          value={overview}
          options={OVERVIEWS}
          onChange={(chosen) => {
            setOverview(chosen);
            enlarge(undefined);
          }}
        />
      </RunHeader>
      {(awaitsApproval(run) || run.held) && <ProposalBanner key={run.held?.at} run={run} />}
      <RunWarnings run={run} />
      <SnapshotNotice run={run} />
      <PullBar key={run.info.id} run={run} />
      <div className="relative min-h-0 grow">
        <Group orientation="vertical" disabled={isCovered}>
          <Panel defaultSize="33" minSize={90}>
            <div inert={isCovered} className="size-full inert:opacity-0">
              <Tasks run={run} />
            </div>
          </Panel>
          <Separator
            aria-label="Resize the graph"
            className={classes('h-px bg-line hover:bg-accent', isCovered && 'invisible')}
          />
          <Panel minSize={160}>
            <PaneGrid run={run} />
          </Panel>
        </Group>
      </div>
    </>
  );
}
