import { Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Project } from '../../shared/project.ts';
import { AgentsView } from '../agents/agents-view.tsx';
import { PlanView } from '../plan/plan-view.tsx';
import { ReviewView } from '../review/review-view.tsx';
import { useViewerLoading } from '../review/viewer.tsx';
import { RunView } from '../run/run-view.tsx';
import { navigate, useNavigation, VIEWS } from '../state/navigation.ts';
import { useOpened } from '../state/project.ts';
import { IconButton } from '../ui/button.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { Toasts } from '../ui/toast.tsx';
import { TopBarSlot } from '../ui/top-bar-actions.tsx';
import { ErrorBoundary } from './error-boundary.tsx';
import { Logo } from './logo.tsx';
import { Overlays, showOverlay } from './overlays.tsx';
import { ProjectMenu } from './project-menu.tsx';

import { Welcome } from './welcome.tsx';

export function App(): ReactNode {
  const loaded = useOpened((opened) => opened.loaded);
  const project = useOpened((opened) => opened.project);
  return (
    <>
      {loaded && (project ? <Shell key={project.folder} project={project} /> : <Welcome />)}
      <Overlays />
      <Toasts />
    </>
  );
}

function Shell({ project }: { project: Project }): ReactNode {
  const view = useNavigation((navigation) => navigation.view);
  const [slot, setSlot] = useState<HTMLElement | null>(null);
  useViewerLoading();
  return (
    <div className="flex h-full flex-col">
      <header className="grid h-12 shrink-0 grid-cols-[1fr_auto_1fr] items-center gap-4 border-b bg-panel px-3.5">
        <div className="flex min-w-0 items-center gap-3.5">
          <h1 className="flex items-center gap-2 font-semibold text-lg">
            <Logo className="size-5" />
            Fanfold
          </h1>
          <ProjectMenu project={project} />
          <IconButton
            icon={Search}
            label="Command palette"
            aria-keyshortcuts="Control+K"
            className="-ml-1.5"
            onClick={() => showOverlay('palette')}
          />
        </div>
        <nav aria-label="Views">
          <Segmented label="View" value={view} options={VIEWS} onChange={(chosen) => navigate({ view: chosen })} />
        </nav>
        <div ref={setSlot} data-commands className="flex items-center justify-end gap-2" />
      </header>
      <main className="flex min-h-0 grow basis-0">
        <TopBarSlot value={slot}>
          <ErrorBoundary key={view}>
            {view === 'plan' && <PlanView />}
            {view === 'run' && <RunView />}
            {view === 'agents' && <AgentsView />}
            {view === 'review' && <ReviewView />}
          </ErrorBoundary>
        </TopBarSlot>
      </main>
    </div>
  );
}
