import { GitPullRequest } from 'lucide-react';
import type { ReactNode } from 'react';
import { useState } from 'react';
import { plural } from '../../shared/format.ts';
import { countOfFiles, describeUncommitted } from '../../shared/landing.ts';
import { findTask } from '../../shared/run/model/graph.ts';
import { asItStands } from '../../shared/run/model/past-results.ts';
import { isStale } from '../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import type { Revision } from '../../shared/run/rules/revisions.ts';
import { request } from '../state/bridge.ts';
import { navigate } from '../state/navigation.ts';
import { askAboutCommands } from '../state/send.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { SidebarSection } from '../ui/sidebar.tsx';
import { toast } from '../ui/toast.tsx';
import { TopBarActions } from '../ui/top-bar-actions.tsx';
import { useAction } from '../ui/use-action.ts';
import { CautionNotices, Outlook } from './apply-notices.tsx';
import { BranchDialog } from './branch-dialog.tsx';
import { PublishDialog } from './publish-dialog.tsx';
import { OtherRevision, UnfinishedRevision } from './revision-notices.tsx';
import { TestedNotice } from './tested-notice.tsx';
import { inclusionOf, useTicks } from './ticks.ts';
import type { Changes } from './use-changes.ts';
import type { Check } from './use-check.ts';

interface ApplyPanelProps {
  run: Run;
  /** Absent for the combined result. */
  task: TaskState | undefined;
  changes: Changes;
  check: Check;
  hasPull: boolean;
}

/** Whether the selection would apply to the working tree as it is now, and the buttons that take it somewhere. */
export function ApplyPanel({ run, task, changes, check, hasPull }: ApplyPanelProps): ReactNode {
  const [isBusy, act] = useAction();
  const [isBranching, setBranching] = useState(false);
  const [isPublishing, setPublishing] = useState(false);
  const { taskIds, latest, comparison, standing, revisions } = changes;
  const wanted = { runId: run.info.id, taskIds };
  const other = revisions.find((each) => each.number === comparison?.revision && each !== standing);
  const obstacle = obstacleTo(run, task, other);
  const preview = obstacle ? undefined : check.value;
  const hasTicked = useTicks(({ ticks }) => !!latest?.files.length && inclusionOf(latest.files, ticks) !== false);
  const canTake = !obstacle && hasTicked && !isBusy;
  const count = preview && !preview.obstacle ? countOfFiles(preview) : 0;
  const force = preview?.tested.passed === false;
  const way = preview?.obstacle?.remedy?.kind;

  async function apply(): Promise<void> {
    const { count } = await request('review.apply', { ...wanted, force }).finally(check.refresh);
    if (count === 0) toast('Your working tree has these changes already');
    else toast(`Applied ${plural(count, 'file')}`, 'Nothing is staged or committed.');
  }

  async function exportPatch(): Promise<void> {
    const { file, uncommitted } = await request('review.export', wanted);
    if (file)
      toast('Exported the patch', uncommitted.length > 0 ? `${describeUncommitted(uncommitted)}\n${file}` : file);
  }

  async function resolve(): Promise<void> {
    await askAboutCommands(run.info.id, true);
    navigate({ view: 'run', ...(await request('review.resolve', wanted)) });
  }

  return (
    <SidebarSection title="Before you apply">
      <TopBarActions>
        <Button disabled={!canTake} onClick={() => act('Could not export', exportPatch)}>
          Export patch
        </Button>
        <Button disabled={!canTake} onClick={() => setBranching(true)}>
          To a branch…
        </Button>
        <Button
          variant={force ? 'danger' : 'primary'}
          disabled={count === 0 || isBusy}
          onClick={() => act('Could not apply', apply)}
        >
          {count === 0 ? 'Apply' : `Apply ${plural(count, 'file')}${force ? ' anyway' : ''}`}
        </Button>
      </TopBarActions>
      {preview && !preview.obstacle && (hasTicked || count > 0) && (
        <TestedNotice key={changes.version} wanted={wanted} tested={preview.tested} onDone={check.refresh} />
      )}
      {obstacle ?? <Outlook check={check} hasTicked={hasTicked} />}
      {way === 'apply_to_branch' && <Button onClick={() => setBranching(true)}>Take it to a branch…</Button>}
      {way && way !== 'apply_earlier' && (
        <Button disabled={isBusy} onClick={() => act('Could not start the agent', resolve)}>
          {way === 'resolve' ? 'Resolve with an agent' : 'Let an agent redo it'}
        </Button>
      )}
      {(way ?? check.problem) && <Button onClick={check.refresh}>Check again</Button>}
      {task && <UnfinishedRevision run={run} task={task} />}
      <CautionNotices
        run={run}
        task={task}
        files={latest?.files}
        protectedFiles={check.value?.cautions.protectedFiles}
      />
      <Button icon={GitPullRequest} disabled={!canTake} onClick={() => setPublishing(true)}>
        {hasPull ? 'Push to the pull request…' : 'Open a pull request…'}
      </Button>
      {isPublishing && <PublishDialog run={run} onClose={() => setPublishing(false)} />}
      {isBranching && <BranchDialog run={run} taskIds={taskIds} onClose={() => setBranching(false)} />}
    </SidebarSection>
  );
}

function obstacleTo(run: Run, task: TaskState | undefined, other: Revision | undefined): ReactNode {
  if (!task) return undefined;
  if (run.status === 'running' && (task.stage === 'started' || task.stage === 'pending')) {
    return (
      <Notice tone="active" title="A new revision is on its way">
        It appears here as soon as the task ends.
      </Notice>
    );
  }
  if (other) return <OtherRevision run={run} task={task} revision={other} />;
  const standing = asItStands(run);
  return isStale(standing, findTask(standing, task.id)) ? (
    <Notice tone="neutral" title="Cannot be applied until it has run again" />
  ) : undefined;
}
