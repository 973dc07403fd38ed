import { Menu } from '@base-ui/react/menu';
import { ChevronDown } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Project } from '../../shared/project.ts';
import { showOverlay } from '../state/overlay.ts';
import { browseProjects, closeProject, reopenProject, useOpened } from '../state/project.ts';
import { baseName } from '../ui/base-name.ts';

const ITEM =
  'flex cursor-default items-baseline gap-2 rounded-md px-2.5 py-1.5 outline-none data-highlighted:bg-selected';

export function ProjectMenu({ project }: { project: Project }): ReactNode {
  const others = useOpened((opened) => opened.recent).filter((folder) => folder !== project.folder);
  const facts = [project.branch, project.uncommitted > 0 && `${project.uncommitted} uncommitted`].filter(Boolean);
  return (
    <Menu.Root>
      <title>{`${project.name} – Fanfold`}</title>
      <Menu.Trigger
        title={project.folder}
        className="flex h-8 min-w-0 items-center gap-1.5 rounded-lg border border-line-strong bg-raised px-3 hover:bg-hover"
      >
        <span className="truncate text-muted">
          <span className="text-ink">{project.name}</span>
          {facts.map((fact) => ` · ${fact}`).join('')}
        </span>
        <ChevronDown className="text-muted" />
      </Menu.Trigger>
      <Menu.Portal>
        <Menu.Positioner align="start" sideOffset={4}>
          <Menu.Popup className="min-w-60 max-w-120 rounded-lg border border-line-strong bg-raised p-1 shadow-popup outline-none">
            {others.map((folder) => (
              <Menu.Item key={folder} className={ITEM} onClick={() => reopenProject(folder)}>
                <span className="shrink-0">{baseName(folder)}</span>
                <span className="truncate text-muted text-sm">{folder}</span>
              </Menu.Item>
            ))}
            {others.length > 0 && <Menu.Separator className="my-1 border-t" />}
            <Menu.Item className={ITEM} onClick={() => showOverlay('defaults')}>
              Project defaults…
            </Menu.Item>
            <Menu.Item className={ITEM} onClick={browseProjects}>
              Open a repository…
            </Menu.Item>
            <Menu.Item className={ITEM} onClick={closeProject}>
              Close this repository
            </Menu.Item>
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}
