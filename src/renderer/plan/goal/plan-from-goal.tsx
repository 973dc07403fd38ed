import { LoaderCircle, Sparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../../ui/button.tsx';
import { TopBarActions } from '../../ui/top-bar-actions.tsx';
import { DraftDialog } from './draft-dialog.tsx';
import { GoalDialog } from './goal-dialog.tsx';
import { FailureDialog, ProgressDialog, QuestionDialog } from './progress-dialog.tsx';
import { useGoal } from './store.ts';

/** The top bar's button, and the dialog for whichever stage the drafting is at. */
export function PlanFromGoal(): ReactNode {
  const isOpen = useGoal((goal) => goal.isOpen);
  const shown = useGoal((goal) => goal.shown);
  const isRunning = shown?.status === 'running';
  return (
    <>
      <TopBarActions>
        <Button className="-order-1" onClick={() => useGoal.setState({ isOpen: true })}>
          {isRunning ? <LoaderCircle className="animate-spin" /> : <Sparkles />}
          {isRunning ? 'Planning…' : shown?.draft ? 'See the draft' : 'Plan from a goal…'}
        </Button>
      </TopBarActions>
      {isOpen && !shown && <GoalDialog />}
      {isOpen && isRunning && <ProgressDialog status={shown} />}
      {isOpen && shown?.draft && <DraftDialog status={shown} draft={shown.draft} />}
      {isOpen && shown?.question && <QuestionDialog status={shown} question={shown.question} />}
      {isOpen && shown?.problem && <FailureDialog status={shown} problem={shown.problem} />}
    </>
  );
}
