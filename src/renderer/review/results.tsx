import { CircleX, GitCompareArrows, ListChecks, SearchX } from 'lucide-react';
import { type ReactNode, useCallback, useDeferredValue, useMemo, useRef, useState } from 'react';
import { tasksOf } from '../../shared/run/model/graph.ts';
import { asItStands } from '../../shared/run/model/past-results.ts';
import { changeOf, workAttemptsOf } from '../../shared/run/model/select.ts';
import { isStale } from '../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { agentNameOf } from '../../shared/run/model/task.ts';
import { codeOf, withDescendants } from '../../shared/run/rules/selected-tasks.ts';
import { PullSection } from '../pull/pull-panel.tsx';
import { usePull } from '../pull/use-pull.ts';
import { request } from '../state/bridge.ts';
import { useNavigation } from '../state/navigation.ts';
import { useAnswer } from '../state/use-answer.ts';
import { explain } from '../ui/advice.ts';
import { Button } from '../ui/button.tsx';
import { EmptyState, Loading } from '../ui/empty-state.tsx';
import { Sidebar } from '../ui/sidebar.tsx';
import { ApplyPanel } from './apply-panel.tsx';
import { ApplyRecord } from './apply-record.tsx';
import { Candidates } from './candidates.tsx';
import { ChangesHeader } from './changes-header.tsx';
import type { DiffListHandle, DiffStyle } from './diff-list.tsx';
import { CombinedEvidence, Evidence } from './evidence.tsx';
import { FileTree } from './file-tree.tsx';
import { FollowUpBox } from './follow-up-box.tsx';
import { ResultList, RunChooser } from './result-list.tsx';
import { SendComments } from './send-comments.tsx';
import { Summary } from './summary.tsx';
import { ThreadChanges, ThreadList } from './thread.tsx';
import { useTicks } from './ticks.ts';
import { TryIt } from './try-it.tsx';
import { useChanges } from './use-changes.ts';
import { useCheck } from './use-check.ts';
import { Viewer } from './viewer.tsx';

const NO_TASKS: string[] = [];

/** The three columns of a run that has changed files. */
export function Results({ run: journaled, tasks: listed }: { run: Run; tasks: TaskState[] }): ReactNode {
  const run = useMemo(() => asItStands(journaled), [journaled]);
  const runId = run.info.id;
  const tasks = tasksOf(
    run,
    listed.map(({ id }) => id),
  );
  const leftOut = withDescendants(
    run,
    useTicks(({ unticked }) => unticked),
  );
  const eligible = tasks.filter((each) => each.stage === 'done' && !isStale(run, each) && codeOf(run, each));
  const chosen = eligible.filter(({ id }) => !leftOut.has(id));
  const wantedId = useNavigation((navigation) => navigation.taskId);
  // With only partial patches there is no combined result to begin with.
  const task = tasks.find(({ id }) => id === wantedId) ?? (eligible.length === 0 ? tasks[0] : undefined);
  // With what has become of it since its last good result.
  const live = task && journaled.tasks.get(task.id);
  const [comparedId, setComparedId] = useState<string>();
  if (comparedId !== undefined && comparedId !== task?.id) setComparedId(undefined);
  const isComparing = task?.candidates !== undefined && (!task.choice || comparedId === task.id);
  const shownTasks = task ? [task] : chosen;
  const changes = useChanges(run, shownTasks, task);
  const { shown, comparison, version, taskIds, revisions, standing } = changes;
  const check = useCheck(journaled, isComparing ? NO_TASKS : taskIds, changes.latest !== undefined);

  const allVersions = tasks.map((each) => changeOf(run, each)?.commit).join();
  // Counted again when any task's code changes, and not before the first diff, which matters more, is there.
  const [mayCount, setMayCount] = useState(false);
  if (!mayCount && (shown.value || shown.problem)) setMayCount(true);
  const counts = useAnswer(
    useCallback(
      async () => (mayCount ? request('review.counts', { runId }) : undefined),
      [runId, allVersions, mayCount],
    ),
  );

  const [diffStyle, setDiffStyle] = useState<DiffStyle>('unified');
  const [filter, setFilter] = useState('');
  const sought = useDeferredValue(filter).trim().toLowerCase();
  const files = useMemo(
    () => shown.value?.filter(({ path }) => path.toLowerCase().includes(sought)),
    [shown.value, sought],
  );
  const drawn = files ?? changes.firstFiles;
  const held = usePull(journaled);
  const diffList = useRef<DiffListHandle>(null);

  const firstId = shownTasks[0]?.id ?? '';
  const readSide = useCallback(
    (blob: string) => request('review.side', { runId, taskId: firstId, blob }),
    [runId, firstId],
  );
  // The version stands for the tasks.
  const authorOf = useMemo(() => authorsOf(run, shownTasks), [version]);

  const revision = revisions.find(({ number }) => number === comparison?.revision) ?? standing;
  const isOther = revision !== standing;
  // Any navigation, also to the row that is chosen already, leaves the thread's diff.
  const place = useNavigation();
  const [threadShownAt, setThreadShownAt] = useState<object>();
  const isThread = threadShownAt === place;
  const list = (
    <Sidebar label="Results and files">
      <RunChooser run={run} />
      <ThreadList run={run} isWhole={isThread} onWhole={() => setThreadShownAt(place)} />
      <ResultList
        run={journaled}
        tasks={listed}
        held={check.held}
        eligibleIds={eligible.map(({ id }) => id)}
        chosenIds={chosen.map(({ id }) => id)}
        counts={counts.value}
        currentId={task?.id}
      />
      {files && !isComparing && !isThread && (
        <FileTree
          files={files}
          filter={filter}
          canChoose={!comparison}
          onFilter={setFilter}
          onShow={(path) => diffList.current?.show(path)}
        />
      )}
    </Sidebar>
  );
  if (isThread) {
    return (
      <>
        {list}
        <ThreadChanges run={run} version={allVersions} onClose={() => setThreadShownAt(undefined)} />
      </>
    );
  }
  if (isComparing) {
    return (
      <>
        {list}
        <Candidates key={task.id} run={journaled} task={live ?? task} onClose={() => setComparedId(undefined)} />
      </>
    );
  }
  return (
    <>
      {list}
      <div className="flex min-w-0 grow flex-col">
        <section aria-label="Changes" className="flex min-h-0 grow flex-col">
          <ChangesHeader
            run={journaled}
            task={live}
            changes={changes}
            diffStyle={diffStyle}
            onDiffStyle={setDiffStyle}
          />
          {drawn && drawn.length > 0 && (
            <Viewer
              key={`${version} ${comparison?.revision} ${comparison?.since}`}
              ref={diffList}
              files={drawn}
              diffStyle={diffStyle}
              canChoose={!comparison}
              protectedFiles={changes.latest?.protectedFiles ?? []}
              authorOf={authorOf}
              remarks={held?.pull.seen?.comments}
              readSide={readSide}
            />
          )}
          {files?.length === 0 && <NoFiles isFiltered={shown.value?.length !== 0} hasTasks={shownTasks.length > 0} />}
          {!files && !drawn?.length && !shown.problem && <Loading>Reading the changes</Loading>}
          {shown.problem && (
            <EmptyState
              icon={CircleX}
              title="Could not read the changes"
              action={<Button onClick={shown.refresh}>Try again</Button>}
            >
              {explain(shown.problem)}
            </EmptyState>
          )}
        </section>
        <FollowUpBox run={run} shownId={task?.id} />
      </div>
      <Sidebar label="About this result" side="right">
        <PullSection held={held} />
        <ApplyPanel
          run={journaled}
          task={live}
          changes={changes}
          check={check}
          hasPull={held?.pull.seen?.state === 'open' || journaled.pull?.number !== undefined}
        />
        <ApplyRecord run={run} />
        {!isOther && Boolean(changes.latest?.files.length) && <TryIt key={version} runId={runId} taskIds={taskIds} />}
        {task ? (
          <Evidence
            run={run}
            task={task}
            revision={isOther ? revision : undefined}
            onCompare={() => setComparedId(task.id)}
          />
        ) : (
          <CombinedEvidence run={run} tasks={chosen} />
        )}
        <Summary run={run} task={task} revision={comparison || task?.stage === 'done' ? revision : undefined} />
        <SendComments run={journaled} />
      </Sidebar>
    </>
  );
}

/** Finds the last of the tasks whose agent has changed a file. */
function authorsOf(run: Run, tasks: TaskState[]): (path: string) => string | undefined {
  const authors = new Map<string, string>();
  for (const task of tasks.filter(agentNameOf)) {
    for (const path of workAttemptsOf(run, task).flatMap(({ change }) => change?.files ?? []))
      authors.set(path, task.id);
  }
  return (path) => authors.get(path);
}

function NoFiles({ isFiltered, hasTasks }: { isFiltered: boolean; hasTasks: boolean }): ReactNode {
  if (isFiltered) return <EmptyState icon={SearchX} title="No file matches the filter" />;
  if (hasTasks) return <EmptyState icon={GitCompareArrows} title="No file differs" />;
  return (
    <EmptyState icon={ListChecks} title="No task is ticked">
      Tick the tasks that the combined result should hold.
    </EmptyState>
  );
}
