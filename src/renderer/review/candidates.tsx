import { ArrowLeft } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useCallback } from 'react';
import { formatDuration, formatSpentTokens } from '../../shared/format.ts';
import { descendantsOf } from '../../shared/graph/relations.ts';
import { graphOf, tasksOf } from '../../shared/run/model/graph.ts';
import { isStale } from '../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { problemOf, questionOf, waitsFor } from '../../shared/run/model/task.ts';
import {
  type CandidateReport,
  candidateLeaves,
  candidatesOf,
  chooseRefusal,
  describeChoice,
} from '../../shared/run/rules/contest.ts';
import { costOf, describeCost } from '../../shared/run/views/cost.ts';
import { listNames } from '../../shared/text.ts';
import type { ResultDiff } from '../../shared/window/review.ts';
import { request } from '../state/bridge.ts';
import { navigate } from '../state/navigation.ts';
import { send, sendOnceAllowed } from '../state/send.ts';
import { useAnswer } from '../state/use-answer.ts';
import { explain } from '../ui/advice.ts';
import { Button, TextButton } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { classes } from '../ui/classes.ts';
import { Loading } from '../ui/empty-state.tsx';
import { Folded } from '../ui/folded.tsx';
import { LineCounts } from '../ui/line-counts.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';
import { CheckNotices } from './evidence.tsx';
import { TryIt } from './try-it.tsx';

const CandidateDiff = lazy(async () => ({ default: (await import('./candidate-diff.tsx')).CandidateDiff }));

interface CandidatesProps {
  run: Run;
  task: TaskState;
  /** Shows the winner's result. */
  onClose: () => void;
}

/** A task's candidates side by side, each with its cost, its checks and its patch. */
export function Candidates({ run, task, onClose }: CandidatesProps): ReactNode {
  const [isBusy, act] = useAction();
  const choose = (candidate: number): Promise<void> =>
    act('Could not choose it', async () => {
      // Replacing a winner starts no agent.
      await (task.stage === 'done' ? send : sendOnceAllowed)(run.info.id, {
        type: 'choose',
        taskId: task.id,
        candidate,
      });
      onClose();
    });
  return (
    <section aria-label="Candidates" className="flex min-w-0 grow flex-col">
      <header className="flex shrink-0 items-center gap-2.5 px-3 py-2.5">
        <h2 className="max-w-1/3 shrink-0 truncate pl-0.5 font-semibold text-lg">{task.id}</h2>
        <p className="flex min-h-8 grow items-center text-muted text-sm">{describeContest(run, task)}</p>
        {task.choice && (
          <Button icon={ArrowLeft} onClick={onClose}>
            Back to the result
          </Button>
        )}
      </header>
      {/* The columns share their rows, so that the patches begin at one height. */}
      <div className="grid min-h-0 grow auto-cols-[minmax(16rem,1fr)] grid-flow-col grid-rows-[auto_fit-content(45%)_minmax(0,1fr)] gap-x-2.5 overflow-x-auto px-3">
        {candidatesOf(run, task).map((entry) => (
          <Column
            key={entry.candidate}
            run={run}
            task={task}
            entry={entry}
            onChoose={isBusy ? undefined : () => choose(entry.candidate)}
          />
        ))}
      </div>
    </section>
  );
}

function describeContest(run: Run, task: TaskState): string {
  if (waitsFor(task, 'choice'))
    return 'Choose the candidate that goes on. Only its code reaches later tasks, and your files.';
  if (task.stage === 'started' || task.stage === 'pending') return 'The task is still at work.';
  if (!task.choice)
    return questionOf(task) ? `Asks: ${questionOf(task)}` : (problemOf(task)?.message.split('\n', 1)[0] ?? '');
  const { id, choice } = task;
  // No candidate has the number 0, so this stands for any other winner.
  const replaced = { ...run, tasks: new Map(run.tasks).set(id, { ...task, choice: { ...choice, candidate: 0 } }) };
  const stale = tasksOf(run, descendantsOf(graphOf(run), [id])).flatMap((each) =>
    isStale(replaced, each) ? each.id : [],
  );
  const cost = stale.length > 0 ? ` Choosing another makes ${listNames(stale, 4)} stale.` : '';
  return `Candidate ${task.choice.candidate} was chosen ${describeChoice(task.choice)}.${cost}`;
}

interface ColumnProps {
  run: Run;
  task: TaskState;
  entry: CandidateReport;
  onChoose: (() => void) | undefined;
}

function Column({ run, task, entry, onChoose }: ColumnProps): ReactNode {
  const { candidate, agent, status, error, text, patch, spend } = entry;
  const [runId, taskId] = [run.info.id, task.id];
  const refusal = chooseRefusal(run, task, candidate);
  const cost = describeCost(costOf(run, candidateLeaves(run, task, candidate)));
  const isExplained = error?.code === 'verify' || error?.code === 'review';
  return (
    <section
      aria-label={`Candidate ${candidate}, ${agent}`}
      className="row-span-3 grid min-w-0 grid-cols-1 grid-rows-subgrid"
    >
      <header
        className={classes('flex flex-col rounded-lg border bg-card px-3 py-2', status === 'chosen' && 'border-good')}
      >
        <div className="flex h-7 items-center gap-2">
          <h3 className="truncate font-semibold">
            <span className="text-muted">{candidate}</span> {agent}
          </h3>
          <LineCounts {...entry} />
          <span className="grow" />
          {status === 'passed' ? (
            <Button
              size="small"
              variant={task.choice ? 'default' : 'primary'}
              aria-label={`Choose candidate ${candidate}`}
              title={refusal && explain(refusal)}
              disabled={!onChoose || refusal !== undefined}
              onClick={onChoose}
            >
              Choose
            </Button>
          ) : (
            <Chip tone={CHIPS[status][0]}>{CHIPS[status][1]}</Chip>
          )}
        </div>
        <p className="text-muted text-sm">
          {[formatDuration(entry.duration_ms), formatSpentTokens(spend), cost].join(' · ')}
        </p>
        <div className="mt-auto flex h-7 items-center justify-between gap-2 pt-1 text-sm">
          <TextButton onClick={() => navigate({ view: 'run', taskId, candidate })}>Transcript</TextButton>
          {patch && <TryIt key={patch} runId={runId} taskIds={[taskId]} candidate={candidate} />}
        </div>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
      <div tabIndex={0} className="my-2 flex min-h-0 flex-col gap-2 overflow-y-auto -outline-offset-2">
        {error && !isExplained && <ProblemNotice title={`Failed: ${error.code}`} problem={error} />}
        <CheckNotices {...entry} />
        {text.trim() && (
          <div className="px-0.5 text-sm">
            <Folded text={text}>{(shown) => <Markdown text={shown} />}</Folded>
          </div>
        )}
      </div>
      <div className="flex min-h-0 flex-col">
        {patch ? (
          <Patch key={patch} runId={runId} taskId={taskId} candidate={candidate} />
        ) : (
          <p className="rounded-lg border border-dashed p-4 text-center text-muted">No file changed.</p>
        )}
      </div>
    </section>
  );
}

const CHIPS = {
  chosen: ['good', 'chosen'],
  dropped: ['bad', 'dropped out'],
  running: ['active', 'at work'],
  unfinished: ['warn', 'unfinished'],
} as const;

function Patch({ runId, taskId, candidate }: { runId: string; taskId: string; candidate: number }): ReactNode {
  const { value, problem } = useAnswer(
    useCallback(
      async (): Promise<ResultDiff> =>
        JSON.parse(await request('review.diff', { runId, taskIds: [taskId], candidate })),
      [runId, taskId, candidate],
    ),
  );
  const readSide = useCallback((blob: string) => request('review.side', { runId, taskId, blob }), [runId, taskId]);
  if (problem) return <ProblemNotice title="Could not read the changes" problem={problem} />;
  const loading = <Loading>Reading the changes</Loading>;
  return (
    <Suspense fallback={loading}>
      {value ? <CandidateDiff files={value.files} readSide={readSide} /> : loading}
    </Suspense>
  );
}
