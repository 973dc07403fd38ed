import { type ReactNode, useCallback, useEffect, useMemo, useRef, useState } from 'react';
import { plural } from '../../shared/format.ts';
import { isStale } from '../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import type { FileDiff, ResultDiff } from '../../shared/window/review.ts';
import { request } from '../state/bridge.ts';
import { navigate } from '../state/navigation.ts';
import { refreshProject } from '../state/project.ts';
import { askAboutCommands } from '../state/send.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { SidebarSection } from '../ui/sidebar.tsx';
import { toast } from '../ui/toast.tsx';
import { TopBarActions } from '../ui/top-bar-actions.tsx';
import { ApplyPreview, Cautions } from './apply-notices.tsx';
import { BranchDialog } from './branch-dialog.tsx';
import { useNotes } from './notes.ts';
import { type Selection, selectedParts } from './selection.ts';
import { useAction } from './use-action.ts';

// A check reads the whole working tree, so a run of ticks gets only one.
const CHECK_DELAY_MS = 150;

interface ApplyPanelProps {
  run: Run;
  /** Absent for the combined result. */
  task: TaskState | undefined;
  taskIds: string[];
  diff: ResultDiff | undefined;
  /** An earlier revision is on show. */
  isEarlier: boolean;
}

/** Whether the selection would apply to the working tree as it is now, and the buttons that take it somewhere. */
export function ApplyPanel({ run, task, taskIds, diff, isEarlier }: ApplyPanelProps): ReactNode {
  const runId = run.info.id;
  const dropped = useNotes((notes) => notes.dropped);
  const only = useMemo(() => diff && selectedParts(diff.files, dropped), [diff, dropped]);
  const isEmpty = (only ?? diff?.files)?.length === 0;
  const obstacle = obstacleTo(run, task, isEarlier, isEmpty);
  const isReady = diff !== undefined && !obstacle;
  const selection = useMemo(() => (isReady ? { runId, taskIds, only } : undefined), [isReady, runId, taskIds, only]);

  const wanted = useRef<Selection>(undefined);
  const applies = run.applies.map(({ undone }) => undone).join();
  const check = useAnswer(
    // An apply or an undo, from here or from a terminal, makes it a new question.
    useCallback(async () => {
      wanted.current = selection;
      await new Promise((resolve) => setTimeout(resolve, CHECK_DELAY_MS));
      if (!selection || wanted.current !== selection) return undefined;
      return (await Promise.all([request('review.check', selection), refreshProject()]))[0];
    }, [selection, applies]),
  );
  // The person edits the working tree in other programs.
  useEffect(() => {
    window.addEventListener('focus', check.refresh);
    return () => window.removeEventListener('focus', check.refresh);
  }, [check.refresh]);

  const [isBusy, act] = useAction();
  const [branching, setBranching] = useState<Selection>();

  async function apply(selected: Selection): Promise<void> {
    const { files } = await request('review.apply', selected).finally(check.refresh);
    if (files.length === 0) toast('Your working tree has these changes already');
    else toast(`Applied ${plural(countFiles(files, diff?.files), 'file')}`, 'Nothing is staged or committed.');
  }

  async function exportPatch(selected: Selection): Promise<void> {
    const { file } = await request('review.export', selected);
    if (file) toast('Exported the patch', file);
  }

  async function redo(): Promise<void> {
    await askAboutCommands(runId, true);
    navigate({ view: 'run', ...(await request('review.redo', { runId, taskIds })) });
  }

  const count = countFiles(check.value?.files ?? [], diff?.files);
  const isTreeInTheWay = check.problem?.code === 'conflict' && diff?.conflicts.length === 0;
  return (
    <SidebarSection title="Before you apply">
      <TopBarActions>
        <Button
          disabled={!selection || isBusy}
          onClick={() => selection && act('Could not export', () => exportPatch(selection))}
        >
          Export patch
        </Button>
        <Button disabled={!selection || isBusy} onClick={() => setBranching(selection)}>
          To a branch…
        </Button>
        <Button
          variant="primary"
          disabled={count === 0 || isBusy}
          onClick={() => selection && act('Could not apply', () => apply(selection))}
        >
          {count === 0 ? 'Apply' : `Apply ${plural(count, 'file')}`}
        </Button>
      </TopBarActions>
      {obstacle ?? <ApplyPreview check={check} isTreeInTheWay={isTreeInTheWay} />}
      {isTreeInTheWay && (
        <>
          <Button onClick={() => setBranching(selection)}>Take it to a branch…</Button>
          <Button disabled={isBusy} onClick={() => act('Could not start the agent', redo)}>
            Let an agent redo it
          </Button>
        </>
      )}
      {check.problem && <Button onClick={check.refresh}>Check again</Button>}
      <Cautions run={run} task={task} files={diff?.files} isPartly={only !== undefined && !isEmpty} />
      {branching && <BranchDialog run={run} selection={branching} onClose={() => setBranching(undefined)} />}
    </SidebarSection>
  );
}

function obstacleTo(run: Run, task: TaskState | undefined, isEarlier: boolean, isEmpty: boolean): ReactNode {
  if (task?.stage === 'started' || task?.stage === 'pending') {
    return (
      <Notice tone="active" title="A new revision is on its way">
        It appears here as soon as the task ends.
      </Notice>
    );
  }
  if (isEarlier) {
    return (
      <Notice tone="neutral" title="An earlier revision">
        Only the latest revision can be applied.
      </Notice>
    );
  }
  if (task && isStale(run, task)) return <Notice tone="neutral" title="Cannot be applied until it has run again" />;
  return isEmpty ? <Notice tone="neutral" title="Nothing is chosen" /> : undefined;
}

/** A rename writes two paths, but is one file in the list. */
function countFiles(paths: string[], shown: FileDiff[] = []): number {
  const written = new Set(paths);
  return (
    written.size - shown.filter(({ path, oldPath }) => oldPath && written.has(oldPath) && written.has(path)).length
  );
}
