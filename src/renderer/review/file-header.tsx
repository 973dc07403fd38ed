import { ChevronDown, ChevronRight, File } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FileDiff } from '../../shared/window/review.ts';
import { IconButton } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { classes } from '../ui/classes.ts';
import { LineCounts } from '../ui/line-counts.tsx';
import { useNotes } from './notes.ts';
import { Tick } from './tick.tsx';
import { includeFiles, inclusionOf, useTicks } from './ticks.ts';

export const FILE_HEADER_HEIGHT = 38;

const MOST_LINES_UNFOLDED = 1500;
const MOST_CHARACTERS_UNFOLDED = 200_000;
const LOCK_FILE = /(\.lock|\.lockfile|[-.]lock\.(json|ya?ml|hcl)|(^|\/)(go\.sum|npm-shrinkwrap\.json))$/;

const MODES: Record<string, string> = {
  '100644': 'plain file',
  '100755': 'executable',
  '120000': 'symbolic link',
  '160000': 'submodule',
};

interface FileHeaderProps {
  file: FileDiff;
  isFolded: boolean;
  /** The keys act on this file. */
  isCurrent: boolean;
  canChoose: boolean;
  isProtected?: boolean;
  /** Absent where files are not marked. */
  onViewed?: (isViewed: boolean) => void;
  /** Absent if the file has no lines to show. */
  onToggle: (() => void) | undefined;
}

export function FileHeader({
  file,
  isFolded,
  isCurrent,
  canChoose,
  isProtected,
  onViewed,
  onToggle,
}: FileHeaderProps): ReactNode {
  const inclusion = useTicks(({ ticks }) => !canChoose || inclusionOf([file], ticks));
  const isViewed = useNotes(({ viewed }) => viewed[file.id] ?? false);
  const notes = [!inclusion && 'left out', isFolded && whyFolded(file), ...describeFile(file)]
    .filter(Boolean)
    .join(' · ');
  return (
    <div
      className={classes(
        'flex items-center gap-2 pr-3 pl-1.5 font-sans text-ink text-sm',
        isCurrent ? 'bg-selected' : 'bg-card',
      )}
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
      {canChoose && (
        <Tick label={`Include ${file.path}`} value={inclusion} onChange={(on) => includeFiles([file], on)} />
      )}
      <h3 className={classes('truncate font-mono', !inclusion && 'text-muted line-through')} title={file.path}>
        {file.path}
      </h3>
      {isProtected && <Chip tone="warn">protected</Chip>}
      <LineCounts added={file.additions} removed={file.deletions} />
      <span className="min-w-0 grow basis-0 truncate text-right text-muted" title={notes}>
        {notes}
      </span>
      {onViewed && (
        <Tick label={`Viewed ${file.path}`} value={isViewed} onChange={onViewed}>
          <span className="text-muted">Viewed</span>
        </Tick>
      )}
    </div>
  );
}

/** Why a file starts folded, if it does. */
export function whyFolded({ path, additions, deletions, patch = '' }: FileDiff): string | undefined {
  if (LOCK_FILE.test(path)) return 'lock file';
  return additions + deletions > MOST_LINES_UNFOLDED || patch.length > MOST_CHARACTERS_UNFOLDED ? 'large' : undefined;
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
