// Tasks that agents have proposed, in the live graph.

import type { NodeProps } from '@xyflow/react';
import type { ReactNode } from 'react';
import { tasksOf } from '../../shared/run/model/graph.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { authorOf } from '../../shared/run/rules/added-tasks.ts';
import type { Proposal } from '../../shared/run/rules/proposals.ts';
import { proposalsOf } from '../../shared/run/rules/proposals.ts';
import { visible } from '../../shared/text.ts';
import { useShownRun } from '../state/runs.ts';
import { send, sendEdit } from '../state/send.ts';
import { Button } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { NodeCard } from '../ui/graph/node-card.tsx';
import { orToast } from '../ui/toast.tsx';

export function ProposalNode({ id }: NodeProps): ReactNode {
  const prompt = useShownRun(({ run }) => run && proposalsOf(run).find((each) => each.id === id)?.prompt);
  return (
    <NodeCard isDraft title={id} badge={<Chip tone="active">proposed</Chip>}>
      <p className="truncate text-muted text-sm">{prompt}</p>
    </NodeCard>
  );
}

/** A person can say yes only with the whole prompt in sight. */
export function ProposalDialog({
  run,
  proposal,
  onClose,
}: {
  run: Run;
  proposal: Proposal;
  onClose: () => void;
}): ReactNode {
  const runId = run.info.id;
  const { by, prompt } = proposal;
  const others = (
    <>
      <Button onClick={onClose}>Not now</Button>
      <Button
        variant="danger"
        onClick={() =>
          orToast('Could not decline it', () => send(runId, { type: 'decline', proposals: [prompt] }).then(onClose))
        }
      >
        Decline
      </Button>
    </>
  );
  return (
    <FormDialog
      title={`${by} proposes a task`}
      description={`If you accept it, ${authorOf(run, tasksOf(run, [by]))} does it after ${by}, within the run’s budget.`}
      action="Accept"
      failure="It was not added"
      otherActions={others}
      onClose={onClose}
      onSubmit={async () => (await sendEdit(runId, { kind: 'accept', prompts: [prompt] })) && onClose()}
    >
      <p className="wrap-anywhere whitespace-pre-wrap rounded-lg border bg-canvas px-2.5 py-1.5">{visible(prompt)}</p>
    </FormDialog>
  );
}
