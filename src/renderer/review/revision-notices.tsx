// Going back to an earlier revision, and what to do about one that failed or was stopped.

import type { ReactNode } from 'react';
import { unansweredMessages } from '../../shared/run/model/past-results.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import type { Revision } from '../../shared/run/rules/revisions.ts';
import { standingRevision } from '../../shared/run/rules/revisions.ts';
import { send, sendOnceAllowed } from '../state/send.ts';
import { Button } from '../ui/button.tsx';
import { Folded } from '../ui/folded.tsx';
import { Notice } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';

interface Props {
  run: Run;
  task: TaskState;
}

function restore({ run, task }: Props, revision: number): Promise<void> {
  // Replacing a finished result starts no agent.
  return (task.stage === 'done' ? send : sendOnceAllowed)(run.info.id, { type: 'restore', taskId: task.id, revision });
}

/** For a revision on show that is not the task's result. */
export function OtherRevision({ revision: { number, index }, ...props }: Props & { revision: Revision }): ReactNode {
  const [isBusy, act] = useAction();
  if (index === undefined)
    return (
      <Notice tone="neutral" title="This revision did not finish">
        Only a finished one can be applied.
      </Notice>
    );
  return (
    <Notice tone="neutral" title="Another revision">
      Make it the task’s result to apply it. What built on the present one is then stale.
      <Button
        size="small"
        className="self-start text-ink"
        disabled={isBusy}
        onClick={() => act('Could not choose it', () => restore(props, number))}
      >
        Use revision {number}
      </Button>
    </Notice>
  );
}

export function UnfinishedRevision(props: Props): ReactNode {
  const { run, task } = props;
  const [isBusy, act] = useAction();
  const messages = task.withdrawn ?? (task.stage === 'failed' ? unansweredMessages(task) : []);
  const [last, standing] = [messages.at(-1), standingRevision(run, task)];
  if (!last || !standing) return null;
  const text = messages.map((message) => message.text).join('\n\n');
  // With the same id, the agent goes on from where it was stopped.
  const message = { id: last.id, text, network: last.network };
  const sendAgain = (): Promise<void> =>
    sendOnceAllowed(
      run.info.id,
      task.withdrawn ? { type: 'revise', taskId: task.id, message } : { type: 'retry', taskId: task.id },
    );
  return (
    <Notice
      tone="warn"
      title={`The revision ${task.withdrawn ? 'was stopped' : 'failed'}, so revision ${standing.number} stands`}
    >
      {task.stage === 'failed' && <p className="line-clamp-3">{task.problem.message}</p>}
      <Folded text={text}>{(shown) => <p className="border-l-2 pl-2 text-ink">{shown}</p>}</Folded>
      <div className="flex gap-2 text-ink">
        <Button size="small" disabled={isBusy} onClick={() => act('Could not send it', sendAgain)}>
          Send again
        </Button>
        <Button
          size="small"
          disabled={isBusy}
          onClick={() => act('Could not drop it', () => restore(props, standing.number))}
        >
          Drop it
        </Button>
      </div>
    </Notice>
  );
}
