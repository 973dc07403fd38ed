import { ReactFlowProvider } from '@xyflow/react';
import { FileWarning } from 'lucide-react';
import { lazy, memo, type ReactNode, Suspense, useEffect, useState } from 'react';
import { isRecord } from '../../shared/json.ts';
import { newPlan } from '../../shared/plan/edit/edits.ts';
import { subscribe } from '../state/bridge.ts';
import { useNavigation } from '../state/navigation.ts';
import { Button } from '../ui/button.tsx';
import { EmptyState, Failure, Loading } from '../ui/empty-state.tsx';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { ConflictBanner } from './conflict.tsx';
import { PlanFromGoal } from './goal/plan-from-goal.tsx';
import { PlanActions } from './plan-actions.tsx';
import { PlanCanvas } from './plan-canvas.tsx';
import { Inspector } from './plan-inspector.tsx';
import { PlanSidebar } from './plan-sidebar.tsx';
import { PlanToolbar } from './plan-toolbar.tsx';
import { ProblemList } from './problem-list.tsx';
import { StatusBar } from './status-bar.tsx';
import { canEdit, isBroken, type OpenPlan, showTab, useAfterDrag, useEditor } from './store/editor.ts';
import { createPlan, openPlan, refresh, stemOf, watch } from './store/files.ts';
import { useFlushTypingOnLeave } from './store/typing.ts';

const YamlTab = lazy(async () => ({ default: (await import('./yaml-tab.tsx')).YamlTab }));

export function PlanView(): ReactNode {
  const plan = useAfterDrag(useEditor((editor) => editor.plan));
  const failure = useEditor((editor) => editor.failure);
  const asked = useNavigation((navigation) => navigation.plan);
  useEffect(() => {
    // Opening the open plan again would drop its selection.
    if (asked === undefined || asked === useEditor.getState().plan?.file) void refresh();
    else void openPlan(asked).then(() => useNavigation.setState({ plan: undefined }));
    if (asked === useEditor.getState().plan?.file) useNavigation.setState({ plan: undefined });
  }, [asked]);
  // Not every disk reports changes, and the user's own config is not watched.
  useWindowEvent('focus', refresh);
  useEffect(() => subscribe('plan.changed', refresh), []);
  useFlushTypingOnLeave();

  return (
    <ReactFlowProvider>
      <PlanFromGoal />
      <PlanSidebar plan={plan} />
      {plan ? (
        <PlanEditor key={plan.file} plan={plan} />
      ) : failure ? (
        <Failure title="Could not open the plan" problem={failure.problem} onRetry={refresh} />
      ) : (
        <Loading>Reading the plans</Loading>
      )}
    </ReactFlowProvider>
  );
}

const PlanEditor = memo(function PlanEditor({ plan }: { plan: OpenPlan }): ReactNode {
  const [showsProblems, setShowsProblems] = useState(false);
  const tab = useEditor((editor) => editor.tab);
  const conflict = useEditor((editor) => editor.conflict);
  const broken = isBroken(plan);
  useEffect(() => void watch(plan.file), [plan.file]);
  return (
    <>
      {/* With definite sizes, a change beside the canvas does not lay it out and paint it again. */}
      <div className="flex h-full min-w-0 grow basis-0 flex-col">
        <PlanToolbar plan={plan} />
        {conflict && <ConflictBanner />}
        {plan.modelWritten && <ModelPlanBanner plan={plan} />}
        {tab === 'yaml' ? (
          <Suspense fallback={<Loading>Opening the text</Loading>}>
            <YamlTab plan={plan} />
          </Suspense>
        ) : broken ? (
          <NoGraph />
        ) : (
          <PlanCanvas plan={plan} />
        )}
        {(showsProblems || broken) && plan.problems.length > 0 && (
          <div className="max-h-44 shrink-0 overflow-y-auto border-t bg-panel">
            <ProblemList plan={plan} />
          </div>
        )}
        {broken ? (
          <p role="status" className="flex h-9.5 shrink-0 items-center gap-1.5 border-t bg-panel px-3.5 text-muted">
            <FileWarning className="text-bad" />
            This text cannot be read as a plan. The file stays as it is until you mend the text and save.
          </p>
        ) : (
          <StatusBar
            plan={plan}
            showsProblems={showsProblems}
            onToggleProblems={() => setShowsProblems(!showsProblems)}
          />
        )}
      </div>
      {tab === 'graph' && canEdit(plan) && <Inspector plan={plan} />}
      <PlanActions plan={plan} onInvalid={() => setShowsProblems(true)} />
    </>
  );
});

function NoGraph(): ReactNode {
  return (
    <EmptyState
      icon={FileWarning}
      title="There is no graph to draw"
      action={<Button onClick={() => showTab('yaml')}>Mend the YAML</Button>}
    >
      It comes back once the problems below are mended.
    </EmptyState>
  );
}

function ModelPlanBanner({ plan }: { plan: OpenPlan }): ReactNode {
  const repaired = plan.draft?.node.value;
  const editCopy = (): unknown => isRecord(repaired) && createPlan(stemOf(plan.file), () => newPlan(repaired));
  return (
    <div className="flex items-center justify-between gap-3 border-b bg-card px-3.5 py-2 text-muted">
      A model wrote this plan. It is shown as it would run, with any repairs listed as warnings.
      <Button size="small" onClick={editCopy}>
        Edit a copy
      </Button>
    </div>
  );
}
