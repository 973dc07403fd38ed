import type { ReactNode } from 'react';
import { plural } from '../../shared/format.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { TextButton } from '../ui/button.tsx';
import { Select } from '../ui/inputs.tsx';
import { LineCounts } from '../ui/line-counts.tsx';
import { Segmented } from '../ui/segmented.tsx';
import type { DiffStyle } from './diff-list.tsx';
import { KeysHelp } from './keys.tsx';
import { StageChip } from './result-list.tsx';
import type { Changes } from './use-changes.ts';

export const DIFF_STYLES: { value: DiffStyle; label: string }[] = [
  { value: 'unified', label: 'Unified' },
  { value: 'split', label: 'Split' },
];

interface ChangesHeaderProps {
  run: Run;
  /** Absent for the combined result. */
  task: TaskState | undefined;
  changes: Changes;
  diffStyle: DiffStyle;
  onDiffStyle: (style: DiffStyle) => void;
}

export function ChangesHeader({ run, task, changes, diffStyle, onDiffStyle }: ChangesHeaderProps): ReactNode {
  const files = changes.shown.value;
  return (
    <header className="flex shrink-0 items-start gap-2.5 px-3 py-2.5">
      <div className="flex min-h-8 min-w-0 grow flex-wrap items-center gap-x-2.5 gap-y-1">
        <h2 className="truncate pl-0.5 font-semibold text-lg">{task?.id ?? 'Combined result'}</h2>
        {task && <StageChip run={run} task={task} />}
        {files && (
          <>
            <span className="shrink-0 text-muted text-sm">{plural(files.length, 'file')}</span>
            <LineCounts
              added={files.reduce((sum, file) => sum + file.additions, 0)}
              removed={files.reduce((sum, file) => sum + file.deletions, 0)}
            />
          </>
        )}
        {changes.revisions.length > 1 && <RevisionPicker {...changes} />}
      </div>
      <div className="flex shrink-0 items-center gap-2">
        <KeysHelp />
        <Segmented label="Diff layout" value={diffStyle} options={DIFF_STYLES} onChange={onDiffStyle} />
      </div>
    </header>
  );
}

function RevisionPicker({ revisions, standing, comparison, compare }: Changes): ReactNode {
  const revision = comparison?.revision ?? standing?.number ?? 1;
  const previous = revisions.findLast(({ number }) => number < revision)?.number;
  const isSince = comparison?.since !== undefined;
  return (
    <>
      <Select
        aria-label="Revision"
        value={revision}
        onChange={(event) => compare({ revision: Number(event.target.value) })}
      >
        {revisions.map(({ number, index }) => (
          <option key={number} value={number}>
            Revision {number}
            {index === undefined && ' (unfinished)'}
          </option>
        ))}
      </Select>
      {previous !== undefined && (
        <p className="text-muted text-sm">
          {isSince && `Since revision ${previous} · `}
          <TextButton onClick={() => compare({ revision, since: isSince ? undefined : previous })}>
            {isSince ? 'Show the whole change' : `Changes since revision ${previous}`}
          </TextButton>
        </p>
      )}
    </>
  );
}
