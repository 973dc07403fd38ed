import { CircleX, GitCompareArrows } from 'lucide-react';
import { type ReactNode, useCallback, useRef, useState } from 'react';
import { plural } from '../../shared/format.ts';
import { describeProblem } from '../../shared/problem.ts';
import { changeOf } from '../../shared/run/select.ts';
import type { Run } from '../../shared/run/state.ts';
import { request } from '../state/bridge.ts';
import { navigate, useNavigation } from '../state/navigation.ts';
import { useRunFeed, useRunList, useShownRun } from '../state/runs.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Button } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { EmptyState, Loading } from '../ui/empty-state.tsx';
import { LineCounts } from '../ui/line-counts.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { Sidebar } from '../ui/sidebar.tsx';
import { ApplyPanel } from './apply-panel.tsx';
import { DiffList, type DiffListHandle, type DiffStyle, HighlightWorkers } from './diff-list.tsx';
import { FileList } from './file-list.tsx';
import { ResultList, RunChooser } from './result-list.tsx';
import { Summary } from './summary.tsx';

const DIFF_STYLES: { value: DiffStyle; label: string }[] = [
  { value: 'unified', label: 'Unified' },
  { value: 'split', label: 'Split' },
];

export function ReviewView(): ReactNode {
  useRunFeed();
  const { run, problem } = useShownRun();
  const list = useRunList();
  const failure = problem ?? list.problem;
  if (run)
    return (
      <HighlightWorkers>
        <Review key={run.info.id} run={run} />
      </HighlightWorkers>
    );
  if (failure) {
    return (
      <EmptyState icon={CircleX} title="Could not read this run">
        {describeProblem(failure)}
      </EmptyState>
    );
  }
  if (list.runs?.length !== 0) return <Loading>Reading the run</Loading>;
  const toPlan = <Button onClick={() => navigate({ view: 'plan' })}>Draw a plan</Button>;
  return (
    <EmptyState icon={GitCompareArrows} title="Nothing to review yet" action={toPlan}>
      When a task changes files, its patch waits here until you apply it.
    </EmptyState>
  );
}

function Review({ run }: { run: Run }): ReactNode {
  const runId = run.info.id;
  const tasks = [...run.tasks.values()];
  const withPatch = tasks.filter((each) => each.stage !== 'started' && changeOf(run, each)?.patch);
  const finished = withPatch.filter((each) => each.stage === 'done');
  const chosenId = useNavigation((navigation) => navigation.taskId);
  // With only partial patches there is no combined result to begin with.
  const task = withPatch.find(({ id }) => id === chosenId) ?? (finished.length === 0 ? withPatch[0] : undefined);
  const taskId = task?.id;

  // The result changes as a live run's tasks finish.
  const version = (task ? [task] : finished).map((each) => changeOf(run, each)?.commit).join();
  // A new version is a new question.
  const diff = useAnswer(useCallback(() => request('review.diff', { runId, taskId }), [runId, taskId, version]));
  const [diffStyle, setDiffStyle] = useState<DiffStyle>('unified');
  const diffList = useRef<DiffListHandle>(null);
  const files = diff.value;

  if (withPatch.length === 0) {
    return (
      <>
        <Sidebar label="Results and files">
          <RunChooser run={run} />
        </Sidebar>
        <EmptyState
          icon={GitCompareArrows}
          title={run.status === 'running' ? 'No changes yet' : 'This run changed no files'}
          action={<Button onClick={() => navigate({ view: 'run' })}>Show the run</Button>}
        >
          {run.status === 'running'
            ? 'Each task’s patch appears here as soon as the task ends.'
            : 'Its tasks’ answers are in their transcripts. A task that runs in place makes no patch.'}
        </EmptyState>
      </>
    );
  }

  return (
    <>
      <Sidebar label="Results and files">
        <RunChooser run={run} />
        <ResultList run={run} tasks={withPatch} currentId={taskId} />
        {files && <FileList files={files} onChoose={(path) => diffList.current?.show(path)} />}
      </Sidebar>
      <section aria-label="Changes" className="flex min-w-0 grow flex-col">
        <header className="flex shrink-0 items-center gap-2.5 px-3 py-2.5">
          <h2 className="truncate pl-0.5 font-semibold text-lg">{taskId ?? 'Combined result'}</h2>
          {task && task.stage !== 'done' && <Chip tone="warn">partial</Chip>}
          {files && (
            <>
              <span className="shrink-0 text-muted text-sm">{plural(files.length, 'file')}</span>
              <LineCounts
                added={files.reduce((sum, file) => sum + file.additions, 0)}
                removed={files.reduce((sum, file) => sum + file.deletions, 0)}
              />
            </>
          )}
          <Segmented
            label="Diff layout"
            className="ml-auto"
            value={diffStyle}
            options={DIFF_STYLES}
            onChange={setDiffStyle}
          />
        </header>
        {files && files.length > 0 && (
          <DiffList key={`${taskId} ${version}`} ref={diffList} files={files} diffStyle={diffStyle} />
        )}
        {files?.length === 0 && <EmptyState icon={GitCompareArrows} title="The tasks’ changes cancel out" />}
        {!files && !diff.problem && <Loading>Reading the changes</Loading>}
        {diff.problem && (
          <EmptyState
            icon={CircleX}
            title="Could not read the changes"
            action={<Button onClick={diff.refresh}>Try again</Button>}
          >
            {describeProblem(diff.problem)}
          </EmptyState>
        )}
      </section>
      <Sidebar label="About this result" side="right">
        <ApplyPanel key={`${taskId} ${version}`} run={run} task={task} shown={files ?? []} />
        <Summary run={run} task={task} />
      </Sidebar>
    </>
  );
}
