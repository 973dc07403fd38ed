import { type ReactNode, useCallback, useEffect, useTransition } from 'react';
import { plural } from '../../shared/format.ts';
import type { FileDiff, Replies } from '../../shared/ipc.ts';
import type { Run, TaskState } from '../../shared/run/state.ts';
import { request } from '../state/bridge.ts';
import { refreshProject, useProject } from '../state/project.ts';
import { type Answer, useAnswer } from '../state/use-answer.ts';
import { Button } from '../ui/button.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { SidebarSection } from '../ui/sidebar.tsx';
import { toast, toastError } from '../ui/toast.tsx';
import { TopBarActions } from '../ui/top-bar-actions.tsx';

interface ApplyPanelProps {
  run: Run;
  /** Absent for the combined result. */
  task: TaskState | undefined;
  shown: FileDiff[];
}

/** Whether a result would apply to the working tree as it is now, and the button that applies it. */
export function ApplyPanel({ run, task, shown }: ApplyPanelProps): ReactNode {
  const runId = run.info.id;
  const taskId = task?.id;
  const check = useAnswer(useCallback(() => request('review.check', { runId, taskId }), [runId, taskId]));
  const [isApplying, startApplying] = useTransition();

  // The person edits the working tree in other programs.
  useEffect(() => {
    void refreshProject();
    window.addEventListener('focus', check.refresh);
    return () => window.removeEventListener('focus', check.refresh);
  }, [check.refresh]);

  // A rename writes two paths, but is one file in the list.
  function countFiles(paths: string[]): number {
    const written = new Set(paths);
    return (
      written.size - shown.filter(({ path, oldPath }) => oldPath && written.has(oldPath) && written.has(path)).length
    );
  }

  async function apply(): Promise<void> {
    try {
      const { files } = await request('review.apply', { runId, taskId });
      if (files.length === 0) toast('Your working tree has these changes already');
      else toast(`Applied ${plural(countFiles(files), 'file')}`, 'Nothing is staged or committed.');
    } catch (error) {
      toastError('Could not apply', error);
    }
    check.refresh();
    await refreshProject();
  }

  const count = countFiles(check.value?.files ?? []);
  const alongside = taskId === undefined ? [] : (check.value?.taskIds.filter((id) => id !== taskId) ?? []);
  return (
    <SidebarSection title="Before you apply">
      <TopBarActions>
        <Button variant="primary" disabled={count === 0 || isApplying} onClick={() => startApplying(apply)}>
          {count === 0 ? 'Apply' : `Apply ${plural(count, 'file')}`}
        </Button>
      </TopBarActions>
      <Verdict check={check} />
      {(check.problem || check.value?.files.length === 0) && <Button onClick={check.refresh}>Check again</Button>}
      {count > 0 && alongside.length > 0 && (
        <Notice tone="neutral" title={`Brings ${alongside.join(', ')} along`}>
          {taskId} builds on that work.
        </Notice>
      )}
      {task && task.stage !== 'done' && (
        <Notice tone="warn" title="Partial work">
          {task.problem?.message ?? 'The task was cut short.'}
        </Notice>
      )}
      {!task && run.status === 'running' && (
        <Notice tone="warn" title="The run is still going">
          This result has only the tasks that are done.
        </Notice>
      )}
    </SidebarSection>
  );
}

function Verdict({ check: { value, problem } }: { check: Answer<Replies['review.check']> }): ReactNode {
  const { uncommitted } = useProject();
  if (problem)
    return (
      <ProblemNotice
        title={problem.code === 'conflict' ? 'Does not apply cleanly' : 'Could not check'}
        problem={problem}
      />
    );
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
      {`${uncommitted > 0 ? `Your edits to ${plural(uncommitted, 'uncommitted file')} are kept. ` : ''}Nothing is staged or committed.`}
    </Notice>
  );
}
