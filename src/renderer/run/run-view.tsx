import { CircleX, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { describeProblem } from '../../shared/problem.ts';
import type { Run } from '../../shared/run/state.ts';
import { navigate, useNavigation } from '../state/navigation.ts';
import { useRunFeed, useRunList, useShownRun } from '../state/runs.ts';
import { Button } from '../ui/button.tsx';
import { EmptyState, Loading } from '../ui/empty-state.tsx';
import { PaneGrid } from './pane-grid.tsx';
import { RunActions } from './run-actions.tsx';
import { RunGraph } from './run-graph.tsx';
import { RunHeader } from './run-header.tsx';
import { RunList } from './run-list.tsx';
import { RunWarnings } from './run-warnings.tsx';

export function RunView(): ReactNode {
  useRunFeed();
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
  if (problem) {
    return (
      <EmptyState icon={CircleX} title="Could not read this run">
        {describeProblem(problem)}
      </EmptyState>
    );
  }
  if (isChosen || !isListed) return <Loading>Reading the run</Loading>;
  const toPlan = <Button onClick={() => navigate({ view: 'plan' })}>Draw a plan</Button>;
  return (
    <EmptyState icon={Play} title="No runs yet" action={toPlan}>
      Run a plan to watch its agents here. A run that you start in a terminal shows up too.
    </EmptyState>
  );
}

function RunDetails({ run }: { run: Run }): ReactNode {
  const [opened, setOpened] = useState<readonly string[]>(() => {
    const { taskId } = useNavigation.getState();
    return taskId === undefined ? [] : [taskId];
  });
  const toggle = (taskId: string): void =>
    setOpened(opened.includes(taskId) ? opened.filter((id) => id !== taskId) : [...opened, taskId]);
  return (
    <>
      <RunActions run={run} />
      <RunHeader run={run} />
      <RunWarnings run={run} />
      <Group orientation="vertical" className="min-h-0 grow">
        <Panel defaultSize="33" minSize={90}>
          <RunGraph run={run} opened={opened} onToggle={toggle} />
        </Panel>
        <Separator aria-label="Resize the graph" className="h-px bg-line hover:bg-accent" />
        <Panel minSize={160}>
          <PaneGrid run={run} opened={opened} onToggle={toggle} />
        </Panel>
      </Group>
    </>
  );
}
