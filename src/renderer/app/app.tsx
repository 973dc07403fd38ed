import { Search, SquarePen } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Project } from '../../shared/project.ts';
import { AgentsView } from '../agents/agents-view.tsx';
import { HomeView } from '../home/home-view.tsx';
import { useNeedCount } from '../home/store.ts';
import { PlanView } from '../plan/plan-view.tsx';
import { RunEditor } from '../plan/run/run-editor.tsx';
import { ReviewView } from '../review/review-view.tsx';
import { useViewerLoading } from '../review/viewer.tsx';
import { RunView } from '../run/run-view.tsx';
import { navigate, useNavigation, VIEWS } from '../state/navigation.ts';
import { showOverlay } from '../state/overlay.ts';
import { useOpened } from '../state/project.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { Toasts } from '../ui/toast.tsx';
import { TopBarSlot } from '../ui/top-bar-actions.tsx';
import { ErrorBoundary } from './error-boundary.tsx';
import { Logo } from './logo.tsx';
import { Overlays } from './overlays.tsx';
import { ProjectMenu } from './project-menu.tsx';

import { Welcome } from './welcome.tsx';

export function App(): ReactNode {
  const loaded = useOpened((opened) => opened.loaded);
  const project = useOpened((opened) => opened.project);
  const isHome = useNavigation(({ view }) => view === 'home');
  return (
    <>
      {loaded && (project || isHome ? <Shell key={project?.folder} project={project} /> : <Welcome />)}
      <Overlays />
      <Toasts />
    </>
  );
}

/** Without a project it shows only the home view. Any other leads to the welcome screen. */
function Shell({ project }: { project: Project | undefined }): ReactNode {
  const view = useNavigation((navigation) => navigation.view);
  const [slot, setSlot] = useState<HTMLElement | null>(null);
  const needs = useNeedCount();
  const views = VIEWS.map((each) => (each.value === 'home' && needs > 0 ? { ...each, count: needs } : each));
  useViewerLoading();
  return (
    <div className="flex h-full flex-col">
      <header className="grid h-12 shrink-0 grid-cols-[1fr_auto_1fr] items-center gap-4 border-b bg-panel px-3.5">
        <div className="flex min-w-0 items-center gap-3.5">
          <h1 className="flex items-center gap-2 font-semibold text-lg">
            <Logo className="size-5" />
            Fanfold
          </h1>
          {project ? (
            <ProjectMenu project={project} />
          ) : (
            <Button onClick={() => navigate({ view: 'plan' })}>Open a repository…</Button>
          )}
          <IconButton
            icon={Search}
            label="Command palette"
            aria-keyshortcuts="Control+K"
            className="-ml-1.5"
            onClick={() => showOverlay('palette')}
          />
          <IconButton
            icon={SquarePen}
            label="Write a prompt"
            aria-keyshortcuts="Control+N"
            className="-ml-2.5"
            onClick={() => showOverlay('compose')}
          />
        </div>
        <nav aria-label="Views">
          <Segmented label="View" value={view} options={views} onChange={(chosen) => navigate({ view: chosen })} />
        </nav>
        <div ref={setSlot} data-commands className="flex items-center justify-end gap-2" />
      </header>
      <main className="flex min-h-0 grow basis-0">
        <TopBarSlot value={slot}>
          <ErrorBoundary key={view}>
            {view === 'home' && <HomeView />}
            {view === 'plan' && <PlanView />}
            {view === 'run' && <RunView Editor={RunEditor} />}
            {view === 'agents' && <AgentsView />}
            {view === 'review' && <ReviewView />}
          </ErrorBoundary>
        </TopBarSlot>
      </main>
    </div>
  );
}
