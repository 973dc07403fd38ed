import { FolderGit2, FolderOpen, LoaderCircle, type LucideIcon, Play } from 'lucide-react';
import { type ReactNode, useTransition } from 'react';
import { navigate } from '../state/navigation.ts';
import { browseProjects, openDemo, reopenProject, useOpened } from '../state/project.ts';
import { baseName } from '../ui/base-name.ts';
import { TextButton } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { SidebarItem, SidebarList, SidebarSection } from '../ui/sidebar.tsx';

import { Logo } from './logo.tsx';

export function Welcome(): ReactNode {
  const { recent, hasRuns, problem } = useOpened();
  const [isStartingDemo, startDemo] = useTransition();
  return (
    <main className="flex h-full overflow-y-auto">
      <div className="m-auto flex w-160 flex-col gap-6 py-10">
        <header className="flex flex-col items-center gap-2 text-center">
          <Logo className="size-12" />
          <h1 className="font-semibold text-3xl tracking-tight">Fanfold</h1>
          <p className="text-lg text-muted">
            Type a prompt or draw a plan, watch coding agents work on it, and apply what you like.
            <br />
            Each works in its own clone, so your repository is untouched until then.
          </p>
        </header>
        {problem && <ProblemNotice title="Could not open that folder" problem={problem} />}
        <div className="grid grid-cols-2 gap-3">
          <Choice icon={FolderOpen} title="Open a repository" onClick={browseProjects}>
            Any folder under git. Uncommitted work comes along, and opening runs nothing.
          </Choice>
          <Choice
            icon={isStartingDemo ? LoaderCircle : Play}
            title="Run the demo"
            badge={<Chip>scripted</Chip>}
            disabled={isStartingDemo}
            onClick={() => startDemo(openDemo)}
          >
            A sample plan on a scratch repository. It needs no agent and no account.
          </Choice>
        </div>
        {hasRuns && (
          <TextButton className="self-center" onClick={() => navigate({ view: 'home' })}>
            Back to your runs
          </TextButton>
        )}
        {recent.length > 0 && (
          <SidebarSection title="Recent">
            <SidebarList>
              {recent.map((folder) => (
                <SidebarItem key={folder} current={false} onClick={() => reopenProject(folder)}>
                  <span className="flex items-center gap-2">
                    <FolderGit2 className="text-muted" />
                    <span className="shrink-0 font-medium">{baseName(folder)}</span>
                    <span className="truncate text-muted text-sm">{folder}</span>
                  </span>
                </SidebarItem>
              ))}
            </SidebarList>
          </SidebarSection>
        )}
      </div>
    </main>
  );
}

interface ChoiceProps {
  icon: LucideIcon;
  title: string;
  badge?: ReactNode;
  disabled?: boolean;
  onClick: () => void;
  children: string;
}

function Choice({ icon: Icon, title, badge, children, ...rest }: ChoiceProps): ReactNode {
  return (
    <button
      type="button"
      className="flex flex-col gap-1 rounded-xl border border-line-strong bg-raised p-4 text-left shadow-card enabled:hover:border-accent disabled:opacity-60"
      {...rest}
    >
      <span className="flex items-center gap-2 font-semibold text-lg">
        <Icon className="size-4.5 text-link" />
        {title}
        {badge}
      </span>
      <span className="text-muted">{children}</span>
    </button>
  );
}
