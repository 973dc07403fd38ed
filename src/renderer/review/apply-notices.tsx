import type { ReactNode } from 'react';
import { plural } from '../../shared/format.ts';
import { isOfChecks } from '../../shared/problem.ts';
import { changeOf } from '../../shared/run/model/select.ts';
import { isStale } from '../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { problemOf } from '../../shared/run/model/task.ts';
import { listNames } from '../../shared/text.ts';
import type { Replies } from '../../shared/window/ipc.ts';
import type { FileDiff } from '../../shared/window/review.ts';
import { useProject } from '../state/project.ts';
import { sendOnceAllowed } from '../state/send.ts';
import type { Answer } from '../state/use-answer.ts';
import { Button, TextButton } from '../ui/button.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { includeFiles, useNotes } from './notes.ts';
import { withAncestors } from './selection.ts';
import { useAction } from './use-action.ts';

interface ApplyPreviewProps {
  check: Answer<Replies['review.check'] | undefined>;
  /** As against tasks that conflict with each other. */
  isTreeInTheWay: boolean;
}

export function ApplyPreview({ check: { value, problem }, isTreeInTheWay }: ApplyPreviewProps): ReactNode {
  const { uncommitted } = useProject();
  if (problem?.code === 'conflict') {
    const files = problem.refusals?.map(({ path, reason }) => `${path} ${reason}`);
    return (
      <Notice tone="bad" title="Does not apply cleanly">
        <p className="text-ink">{files?.join('\n') ?? problem.message}</p>
        {isTreeInTheWay
          ? 'Untick those files, put your own edits to them aside, or choose a way below.'
          : 'Untick those files, or one of the tasks.'}
      </Notice>
    );
  }
  if (problem) return <ProblemNotice title="Could not check" problem={problem} />;
  if (!value) return <Notice tone="active" title="Checking your working tree" />;
  if (value.files.length === 0) {
    return (
      <Notice tone="good" title="Applied">
        Your working tree has these changes.
      </Notice>
    );
  }
  return (
    <Notice tone="good" title="Applies cleanly">
      {`${uncommitted > 0 ? `Your edits to ${plural(uncommitted, 'uncommitted file')} are kept. ` : ''}Nothing is staged or committed, and you can undo it.`}
    </Notice>
  );
}

interface CautionsProps {
  run: Run;
  /** Absent for the combined result. */
  task: TaskState | undefined;
  files: FileDiff[] | undefined;
  /** Some of the files or hunks are chosen, but not all. */
  isPartly: boolean;
}

/** What an apply would bring or lack that the diff does not show. */
export function Cautions({ run, task, files = [], isPartly }: CautionsProps): ReactNode {
  const [isBusy, act] = useAction();
  const dropped = useNotes((notes) => notes.dropped);
  const tasks = [...run.tasks.values()];
  const before = withAncestors(run, task ? [task.id] : []);
  const ancestors = tasks.filter(
    (each) => each !== task && before.has(each.id) && each.stage === 'done' && changeOf(run, each)?.patch,
  );
  const hasFailedCheck = task?.stage === 'failed' && isOfChecks(task.problem);
  const stale = tasks.filter((each) => isStale(run, each));
  const names = (some: TaskState[]): string => listNames(some.map(({ id }) => id));
  const resume = (): Promise<unknown> => sendOnceAllowed(run.info.id, { type: 'resume', budget: {} });
  return (
    <>
      {isPartly && (
        <Notice tone="neutral" title={`Leaves out ${describeDropped(files, dropped)}`}>
          <TextButton className="self-start" onClick={() => includeFiles(files, true)}>
            Include everything
          </TextButton>
        </Notice>
      )}
      {task && ancestors.length > 0 && !isPartly && (
        <Notice tone="neutral" title={`Brings ${names(ancestors)} along`}>
          {task.id} builds on that work.
        </Notice>
      )}
      {task && ancestors.length > 0 && isPartly && (
        <Notice tone="warn" title={`Does not bring ${names(ancestors)}`}>
          Parts of one task come alone. To have the work that they build on too, choose from the combined result.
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

function describeDropped(files: FileDiff[], dropped: Record<string, number[]>): string {
  let [whole, hunks] = [0, 0];
  for (const file of files) {
    const count = dropped[file.id]?.length ?? 0;
    if (count === file.hunks) whole++;
    else hunks += count;
  }
  return [whole > 0 && plural(whole, 'file'), hunks > 0 && plural(hunks, 'hunk')].filter(Boolean).join(' and ');
}
