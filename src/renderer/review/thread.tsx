// Runs that follow one another, and all that they have changed together.

import { GitCompareArrows } from 'lucide-react';
import { type ReactNode, useCallback, useState } from 'react';
import { sumLines } from '../../shared/changes.ts';
import { plural } from '../../shared/format.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { threadOf } from '../../shared/run/rules/follow-ups.ts';
import type { FileDiff } from '../../shared/window/review.ts';
import { request } from '../state/bridge.ts';
import { navigate } from '../state/navigation.ts';
import { useRunList } from '../state/runs.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Button } from '../ui/button.tsx';
import { EmptyState, Failure, Loading } from '../ui/empty-state.tsx';
import { LineCounts } from '../ui/line-counts.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { SidebarItem, SidebarList, SidebarSection } from '../ui/sidebar.tsx';
import { DIFF_STYLES } from './changes-header.tsx';
import type { DiffStyle } from './diff-list.tsx';
import { Viewer } from './viewer.tsx';

interface ThreadListProps {
  run: Run;
  isWhole?: boolean;
  /** Absent where there is no result to show. */
  onWhole?: () => void;
}

/** Nothing for a run that stands alone. */
export function ThreadList({ run, isWhole = false, onWhole }: ThreadListProps): ReactNode {
  const first = threadOf(run);
  const runs =
    useRunList((list) => list.runs)
      ?.filter(({ id, thread = id }) => thread === first)
      .toReversed() ?? [];
  if (runs.length < 2 && !run.info.follows) return null;
  return (
    <SidebarSection title="Thread">
      <SidebarList>
        {runs.map(({ id, name }, index) => (
          <SidebarItem
            key={id}
            title={name}
            current={id === run.info.id && !isWhole}
            onClick={() => navigate({ runId: id })}
          >
            <span className="block truncate">
              <span className="text-muted tabular-nums">{index + 1}.</span> {name}
            </span>
          </SidebarItem>
        ))}
        {run.info.follows && onWhole && (
          <SidebarItem current={isWhole} onClick={onWhole}>
            {runs.at(-1)?.id === run.info.id ? 'The whole thread' : 'The thread up to here'}
          </SidebarItem>
        )}
      </SidebarList>
    </SidebarSection>
  );
}

/** For reading. Each run is applied by itself. */
export function ThreadChanges({
  run,
  version,
  onClose,
}: {
  run: Run;
  version: string;
  onClose: () => void;
}): ReactNode {
  const runId = run.info.id;
  const [taskId = ''] = run.tasks.keys();
  const [diffStyle, setDiffStyle] = useState<DiffStyle>('unified');
  // The version stands for the run's code.
  const {
    value: files,
    problem,
    refresh,
  } = useAnswer(
    useCallback(
      async (): Promise<FileDiff[]> => JSON.parse(await request('review.thread', { runId })),
      [runId, version],
    ),
  );
  const readSide = useCallback((blob: string) => request('review.side', { runId, taskId, blob }), [runId, taskId]);
  return (
    <section aria-label="Changes" className="flex min-w-0 grow flex-col">
      <header className="flex shrink-0 items-center gap-2.5 px-3 py-2.5">
        <h2 className="pl-0.5 font-semibold text-lg">The thread’s changes</h2>
        {files && <LineCounts {...sumLines(files)} />}
        <p className="min-w-0 grow truncate text-muted text-sm">
          {files && `${plural(files.length, 'file')}, applied or not`}
        </p>
        <Segmented label="Diff layout" value={diffStyle} options={DIFF_STYLES} onChange={setDiffStyle} />
        <Button onClick={onClose}>Back to this run</Button>
      </header>
      {problem && <Failure title="Could not read the changes" problem={problem} onRetry={refresh} />}
      {!files && !problem && <Loading>Reading the changes</Loading>}
      {files?.length === 0 && <EmptyState icon={GitCompareArrows} title="No file differs" />}
      {files && files.length > 0 && (
        <Viewer
          key={version}
          files={files}
          diffStyle={diffStyle}
          canChoose={false}
          protectedFiles={NO_FILES}
          authorOf={nobody}
          readSide={readSide}
        />
      )}
    </section>
  );
}

const NO_FILES: string[] = [];
const nobody = (): undefined => undefined;
