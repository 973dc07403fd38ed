import { type ReactNode, useState } from 'react';
import { type Problem, toProblem } from '../../shared/problem.ts';
import { Button } from './button.tsx';
import { Dialog, type DialogProps } from './dialog.tsx';
import { ProblemNotice } from './notice.tsx';

interface FormDialogProps extends Omit<DialogProps, 'actions' | 'onSubmit'> {
  /** The main button's label. */
  action: string;
  canSubmit?: boolean;
  onSubmit: () => unknown;
  /** The headline for what `onSubmit` throws. */
  failure?: string;
  /** In place of Cancel. */
  otherActions?: ReactNode;
}

/** A dialog with one main action, which runs once at a time. If it throws, the dialog stays and says why. */
export function FormDialog(props: FormDialogProps): ReactNode {
  const { action, canSubmit = true, onSubmit, failure = 'That did not work', otherActions, children, ...rest } = props;
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem>();

  async function submit(): Promise<void> {
    if (isBusy || !canSubmit) return;
    setBusy(true);
    setProblem(undefined);
    try {
      await onSubmit();
    } catch (error) {
      setProblem(toProblem(error));
    }
    setBusy(false);
  }

  const actions = (
    <>
      {otherActions ?? <Button onClick={rest.onClose}>Cancel</Button>}
      <Button type="submit" variant="primary" disabled={isBusy || !canSubmit}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog {...rest} onSubmit={submit} actions={actions}>
      {children}
      {problem && <ProblemNotice title={failure} problem={problem} />}
    </Dialog>
  );
}
