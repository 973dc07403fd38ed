import { CircleX, GitCompareArrows } from 'lucide-react';
import { type ReactNode, useCallback } from 'react';
import { asItStands } from '../../shared/run/model/past-results.ts';
import { attemptsOf } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { waitsFor } from '../../shared/run/model/task.ts';
import { codeOf } from '../../shared/run/rules/selected-tasks.ts';
import { PullBar } from '../pull/pull-panel.tsx';
import { FirstSteps } from '../state/first-steps.tsx';
import { navigate } from '../state/navigation.ts';
import { useRunFeed, useRunList, useShownRun } from '../state/runs.ts';
import { useAnswer } from '../state/use-answer.ts';
import { explain } from '../ui/advice.ts';
import { Button } from '../ui/button.tsx';
import { EmptyState, Loading } from '../ui/empty-state.tsx';
import { Sidebar } from '../ui/sidebar.tsx';
import { FollowUpBox } from './follow-up-box.tsx';
import { loadNotes } from './notes.ts';
import { RunChooser } from './result-list.tsx';
import { Results } from './results.tsx';
import { ThreadList } from './thread.tsx';

export function ReviewView(): ReactNode {
  useRunFeed();
  const { run, problem } = useShownRun();
  const list = useRunList();
  const failure = problem ?? list.problem;
  if (run) return <Review key={run.info.id} run={run} />;
  if (failure) {
    return (
      <EmptyState icon={CircleX} title="Could not read this run">
        {explain(failure)}
      </EmptyState>
    );
  }
  if (list.runs?.length !== 0) return <Loading>Reading the run</Loading>;

  return (
    <EmptyState icon={GitCompareArrows} title="Nothing to review yet" action={<FirstSteps />}>
      When a task changes files, its patch waits here until you apply it.
    </EmptyState>
  );
}

function Review({ run }: { run: Run }): ReactNode {
  const runId = run.info.id;
  const notes = useAnswer(useCallback(() => loadNotes(runId), [runId]));
  // A task that is being revised stays in the list.
  const withPatch = [...run.tasks.values()].filter(
    (task) =>
      waitsFor(task, 'choice') ||
      (task.stage === 'done' && codeOf(run, task)) ||
      ((task.stage !== 'started' || task.messages.length > 0) &&
        attemptsOf(run, task).some(({ change }) => change?.patch)),
  );

  if (withPatch.length === 0) {
    return (
      <>
        <Sidebar label="Results and files">
          <RunChooser run={run} />
          <ThreadList run={run} />
        </Sidebar>
        <div className="flex min-w-0 grow flex-col">
          <PullBar run={run} />
          <EmptyState
            icon={GitCompareArrows}
            title={run.status === 'running' ? 'No changes yet' : 'This run changed no files'}
            action={<Button onClick={() => navigate({ view: 'run' })}>Show the run</Button>}
          >
            {run.status === 'running'
              ? 'Each task’s patch appears here as soon as the task ends.'
              : 'Its tasks’ answers are in their transcripts. A task that runs in place makes no patch.'}
          </EmptyState>
          <FollowUpBox run={asItStands(run)} />
        </div>
      </>
    );
  }

  if (notes.value) return <Results run={run} tasks={withPatch} />;
  if (!notes.problem) return <Loading>Reading the run</Loading>;
  return (
    <EmptyState
      icon={CircleX}
      title="Could not read your review"
      action={<Button onClick={notes.refresh}>Try again</Button>}
    >
      {explain(notes.problem)}
    </EmptyState>
  );
}
