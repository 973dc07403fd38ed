import type { ReactNode } from 'react';
import { plural } from '../../shared/format.ts';
import { isOfChecks } from '../../shared/problem.ts';
import { countedTasks, findTask } from '../../shared/run/model/graph.ts';
import { asItStands } from '../../shared/run/model/past-results.ts';
import { isStale } from '../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { problemOf } from '../../shared/run/model/task.ts';
import { codeOfAll, selectedTasks } from '../../shared/run/rules/selected-tasks.ts';
import { listNames } from '../../shared/text.ts';
import type { FileDiff, Ticks } from '../../shared/window/review.ts';
import { useProject } from '../state/project.ts';
import { sendOnceAllowed } from '../state/send.ts';
import { adviceFor } from '../ui/advice.ts';
import { Button, TextButton } from '../ui/button.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';
import { hunkTicks, includeFiles, inclusionOf, useTicks } from './ticks.ts';
import type { Check } from './use-check.ts';

/** What an apply would do, or why it cannot. */
export function Outlook({ check: { value, problem }, hasTicked }: { check: Check; hasTicked: boolean }): ReactNode {
  const { uncommitted } = useProject();
  if (problem) return <ProblemNotice title="Could not check" problem={problem} />;
  if (!value) return <Notice tone="active" title="Checking your working tree" />;
  const { obstacle, files, takenBack, takesBack, restores, adds } = value;
  if (obstacle) {
    return (
      <Notice tone="bad" title="Does not apply cleanly">
        <p className="text-ink">{obstacle.refusals?.map(({ path, reason }) => `${path} ${reason}`).join('\n')}</p>
        {(obstacle.remedy?.kind === 'apply_earlier' || obstacle.remedy?.kind === 'push_instead') && adviceFor(obstacle)}
        {obstacle.remedy?.kind === 'resolve' && 'Untick one of those tasks, or have an agent resolve it.'}
        {obstacle.remedy?.kind === 'redo' && 'Untick those files, or have an agent fit the result to your commits.'}
        {obstacle.remedy?.kind === 'apply_to_branch' &&
          'Untick those files, put your own edits to them aside, or choose a way below.'}
      </Notice>
    );
  }
  if (files.length === 0 && !hasTicked) return <Notice tone="neutral" title="Nothing is chosen" />;
  if (files.length === 0) {
    return (
      <Notice tone="good" title="Applied">
        Your working tree has these changes.
      </Notice>
    );
  }
  const list = (paths: string[]): ReactNode => <code className="font-mono text-ink">{listNames(paths, 8)}</code>;
  return (
    <>
      {takesBack.length > 0 && (
        <Notice tone="warn" title={`Takes back earlier work in ${plural(takesBack.length, 'file')}`}>
          {list(takesBack)}
          {takenBack.length > 0 && `Nothing of ${listNames(takenBack, 6)} stays.`}
        </Notice>
      )}
      {restores.length > 0 && (
        <Notice tone="neutral" title={`Restores what was reverted in ${plural(restores.length, 'file')}`}>
          {list(restores)}
        </Notice>
      )}
      <Notice tone="good" title="Applies cleanly">
        {adds.length > 0 && value.held.length + takesBack.length + restores.length > 0 && <p>Adds to {list(adds)}</p>}
        {`${uncommitted > 0 ? 'Your own edits are kept. ' : ''}Nothing is staged or committed, and you can undo it.`}
      </Notice>
    </>
  );
}

interface CautionsProps {
  run: Run;
  /** Absent for the combined result. */
  task: TaskState | undefined;
  files: FileDiff[] | undefined;
  protectedFiles: string[] | undefined;
}

/** What an apply would bring or lack that the diff does not show. */
export function CautionNotices({
  run: journaled,
  task: shown,
  files = [],
  protectedFiles = [],
}: CautionsProps): ReactNode {
  const [isBusy, act] = useAction();
  const ticks = useTicks((state) => state.ticks);
  const run = asItStands(journaled);
  const task = shown && findTask(run, shown.id);
  const ancestors = task
    ? codeOfAll(run, selectedTasks(run, [task.id])).flatMap((code) => (code.task === task ? [] : code.task))
    : [];
  const hasFailedCheck = task?.stage === 'failed' && isOfChecks(task.problem);
  const failed = countedTasks(journaled).filter((each) => each.stage === 'failed' && each !== shown);
  const stale = [...run.tasks.values()].filter((each) => isStale(run, each));
  const names = (some: TaskState[]): string => listNames(some.map(({ id }) => id));
  const resume = (): Promise<unknown> => sendOnceAllowed(run.info.id, { type: 'resume', budget: {} });
  return (
    <>
      {failed.length > 0 && (
        <Notice tone="bad" title={`${names(failed)} failed`}>
          <p className="line-clamp-4">{failed[0] && problemOf(failed[0])?.message}</p>
        </Notice>
      )}
      {protectedFiles.length > 0 && (
        <Notice tone="warn" title="Changes protected files">
          <code className="font-mono text-ink">{listNames(protectedFiles, 6)}</code>
          Verify sees them without those changes.
        </Notice>
      )}
      {inclusionOf(files, ticks) !== true && (
        <Notice tone="neutral" title={`Leaves out ${describeUnticked(files, ticks)}`}>
          <TextButton className="self-start" onClick={() => includeFiles(files, true)}>
            Include everything
          </TextButton>
        </Notice>
      )}
      {task && ancestors.length > 0 && (
        <Notice tone="neutral" title={`Brings ${names(ancestors)} along`}>
          {task.id} builds on that work.
        </Notice>
      )}
      {task && !['done', 'started', 'pending'].includes(task.stage) && (
        <Notice tone="warn" title={hasFailedCheck ? 'It did not pass its checks' : 'Partial work'}>
          {hasFailedCheck
            ? 'You can still apply it, or comment and send it back.'
            : (problemOf(task)?.message ?? 'The task was cut short.')}
        </Notice>
      )}
      {stale.length > 0 && (
        <Notice tone="warn" title={`${names(stale)} ${stale.length === 1 ? 'is' : 'are'} stale`}>
          Built on a result that has been revised or replaced since, and so left out until it runs again.
          {run.status !== 'running' && (
            <Button
              size="small"
              className="self-start text-ink"
              disabled={isBusy}
              onClick={() => act('Could not resume', resume)}
            >
              Resume the run
            </Button>
          )}
        </Notice>
      )}
      {!task && run.status === 'running' && (
        <Notice tone="warn" title="The run is still going">
          This result has only the tasks that are done.
        </Notice>
      )}
    </>
  );
}

function describeUnticked(files: FileDiff[], ticks: Ticks): string {
  let [whole, hunks] = [0, 0];
  for (const file of files) {
    if (inclusionOf([file], ticks) === false) whole++;
    else hunks += hunkTicks(file, ticks).filter((ticked) => ticked !== true).length;
  }
  return [whole > 0 && plural(whole, 'file'), hunks > 0 && plural(hunks, 'hunk')].filter(Boolean).join(' and ');
}
