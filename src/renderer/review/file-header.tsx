import { ChevronDown, ChevronRight, File } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FileDiff } from '../../shared/ipc.ts';
import { IconButton } from '../ui/button.tsx';
import { LineCounts } from '../ui/line-counts.tsx';

export const FILE_HEADER_HEIGHT = 38;

const MODES: Record<string, string> = {
  '100644': 'plain file',
  '100755': 'executable',
  '120000': 'symbolic link',
  '160000': 'submodule',
};

interface FileHeaderProps {
  file: FileDiff;
  isFolded: boolean;
  /** Absent if the file has no lines to show. */
  onToggle: (() => void) | undefined;
}

export function FileHeader({ file, isFolded, onToggle }: FileHeaderProps): ReactNode {
  const notes = describeFile(file).join(' · ');
  return (
    <div
      className="flex items-center gap-2 bg-card pr-3 pl-1.5 text-ink text-sm"
      style={{ height: FILE_HEADER_HEIGHT }}
    >
      {onToggle ? (
        <IconButton
          icon={isFolded ? ChevronRight : ChevronDown}
          label={`${isFolded ? 'Unfold' : 'Fold'} ${file.path}`}
          onClick={onToggle}
        />
      ) : (
        <File className="mx-1.25 text-muted" />
      )}
      <h3 className="truncate font-mono" title={file.path}>
        {file.path}
      </h3>
      <LineCounts added={file.additions} removed={file.deletions} />
      <span className="min-w-1/5 grow basis-0 truncate text-right text-muted" title={notes}>
        {notes}
      </span>
    </div>
  );
}

/** What the lines of a diff do not show. */
function describeFile({ status, oldPath, oldMode, newMode, binary, patch }: FileDiff): string[] {
  const isModeChanged = status !== 'added' && status !== 'deleted' && oldMode !== newMode;
  return [
    status === 'added' && 'new',
    status === 'deleted' && 'deleted',
    status === 'renamed' && `renamed from ${oldPath}`,
    isModeChanged && `${MODES[oldMode]} → ${MODES[newMode]}`,
    !isModeChanged && newMode !== '100644' && MODES[newMode],
    binary && 'binary',
    !binary && patch === undefined && 'too large to show',
  ].filter((note): note is string => Boolean(note));
}
