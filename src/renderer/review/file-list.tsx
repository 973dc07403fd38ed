import { Folder } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { FileDiff } from '../../shared/ipc.ts';
import { classes } from '../ui/classes.ts';
import { SidebarSection } from '../ui/sidebar.tsx';
import { TONE_TEXT, type Tone } from '../ui/tone.ts';

const TONES: Partial<Record<FileDiff['status'], Tone>> = { added: 'good', deleted: 'bad', renamed: 'active' };

interface FileListProps {
  files: FileDiff[];
  onChoose: (path: string) => void;
}

// Compared by its files alone: it can have thousands of rows, and `onChoose` only reads a ref.
export const FileList = memo(
  function FileList({ files, onChoose }: FileListProps): ReactNode {
    const folders = Map.groupBy(files, ({ path }) => path.slice(0, path.lastIndexOf('/') + 1));
    return (
      <SidebarSection title="Files">
        <ul className="text-sm">
          {[...folders].map(([folder, inside]) => (
            <li key={folder}>
              {folder && (
                <p className="flex items-center gap-1.5 px-2.5 py-1 text-muted" title={folder}>
                  <Folder className="size-3" />
                  <span className="truncate">{folder.slice(0, -1)}</span>
                </p>
              )}
              <ul>
                {inside.map(({ path, status }) => (
                  <li key={path} className="[contain-intrinsic-height:26px] [content-visibility:auto]">
                    <button
                      type="button"
                      title={`${path}, ${status}`}
                      aria-label={`${path}, ${status}`}
                      className={classes(
                        'flex w-full justify-between gap-2 rounded-md px-2.5 py-1 -outline-offset-2 hover:bg-hover',
                        folder && 'pl-7',
                      )}
                      onClick={() => onChoose(path)}
                    >
                      <span className="truncate">{path.slice(folder.length)}</span>
                      <span className={classes('uppercase', TONE_TEXT[TONES[status] ?? 'warn'])}>{status[0]}</span>
                    </button>
                  </li>
                ))}
              </ul>
            </li>
          ))}
        </ul>
      </SidebarSection>
    );
  },
  (before, now) => before.files === now.files,
);
