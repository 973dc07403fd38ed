import { ReactFlowProvider } from '@xyflow/react';
import { FileWarning } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { isRecord } from '../../shared/json.ts';
import { newPlan } from '../../shared/plan/edit/edits.ts';
import { describeProblem } from '../../shared/problem.ts';
import { Button } from '../ui/button.tsx';
import { EmptyState, Loading } from '../ui/empty-state.tsx';
import { toastError } from '../ui/toast.tsx';
import { canEdit, change, type OpenPlan, useEditor } from './editor.ts';
import { freeFile, refresh, stemOf } from './files.ts';
import { PlanFromGoal } from './goal/plan-from-goal.tsx';
import { PlanActions } from './plan-actions.tsx';
import { PlanCanvas } from './plan-canvas.tsx';
import { Inspector } from './plan-inspector.tsx';
import { PlanSidebar } from './plan-sidebar.tsx';
import { PlanToolbar } from './plan-toolbar.tsx';
import { ProblemList } from './problem-list.tsx';
import { StatusBar } from './status-bar.tsx';

export function PlanView(): ReactNode {
  const plan = useEditor((editor) => editor.plan);
  const failure = useEditor((editor) => editor.failure);
  useEffect(() => {
    void refresh();
    // The person may have edited a plan or the config in another program.
    window.addEventListener('focus', refresh);
    return () => window.removeEventListener('focus', refresh);
  }, []);

  return (
    <ReactFlowProvider>
      <PlanFromGoal />
      <PlanSidebar />
      {plan ? (
        <PlanEditor key={plan.file} plan={plan} />
      ) : failure ? (
        <EmptyState
          icon={FileWarning}
          title="Could not open the plan"
          action={<Button onClick={refresh}>Try again</Button>}
        >
          {describeProblem(failure.problem)}
        </EmptyState>
      ) : (
        <Loading>Reading the plans</Loading>
      )}
    </ReactFlowProvider>
  );
}

function PlanEditor({ plan }: { plan: OpenPlan }): ReactNode {
  const [showsProblems, setShowsProblems] = useState(false);
  const editable = canEdit(plan);
  const isBroken = !editable && !plan.modelWritten;
  return (
    <>
      <div className="flex min-w-0 grow flex-col">
        <PlanToolbar plan={plan} />
        {plan.modelWritten && <ModelPlanBanner plan={plan} />}
        {isBroken ? <BrokenPlan plan={plan} /> : <PlanCanvas plan={plan} />}
        {showsProblems && !isBroken && plan.problems.length > 0 && (
          <div className="max-h-44 shrink-0 overflow-y-auto border-t bg-panel">
            <ProblemList plan={plan} />
          </div>
        )}
        {!isBroken && (
          <StatusBar
            plan={plan}
            showsProblems={showsProblems}
            onToggleProblems={() => setShowsProblems(!showsProblems)}
          />
        )}
      </div>
      {editable && <Inspector plan={plan} />}
      {!isBroken && <PlanActions plan={plan} onInvalid={() => setShowsProblems(true)} />}
    </>
  );
}

function BrokenPlan({ plan }: { plan: OpenPlan }): ReactNode {
  return (
    <EmptyState
      icon={FileWarning}
      title="This file cannot be read as a plan"
      action={<Button onClick={refresh}>Read it again</Button>}
    >
      Mend it in a text editor. Fanfold leaves it as it is.
      <div className="mt-3 max-h-72 overflow-y-auto rounded-lg border bg-panel">
        <ProblemList plan={plan} />
      </div>
    </EmptyState>
  );
}

function ModelPlanBanner({ plan }: { plan: OpenPlan }): ReactNode {
  const editCopy = (): void => {
    const repaired = plan.draft?.node.value;
    try {
      if (isRecord(repaired))
        change({ file: freeFile(stemOf(plan.file)), saved: null, past: [], future: [] }, newPlan(repaired));
    } catch (error) {
      toastError('Could not copy the plan', error);
    }
  };
  return (
    <div className="flex items-center justify-between gap-3 border-b bg-card px-3.5 py-2 text-muted">
      A model wrote this plan. It is shown as it would run, with any repairs listed as warnings.
      <Button size="small" onClick={editCopy}>
        Edit a copy
      </Button>
    </div>
  );
}
