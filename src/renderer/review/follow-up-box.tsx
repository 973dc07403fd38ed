import { type ReactNode, useState } from 'react';
import { formatBudget } from '../../shared/format.ts';
import { promptBudget } from '../../shared/plan/prompts.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { tasksToFollow, taskToFollow } from '../../shared/run/rules/follow-ups.ts';
import { imagesToSend, useImages } from '../prompt/images.ts';
import { PromptBox } from '../prompt/prompt-box.tsx';
import { request } from '../state/bridge.ts';
import { navigate } from '../state/navigation.ts';
import { askAboutCommands } from '../state/send.ts';
import { useTyped } from '../state/typed.ts';
import { Button } from '../ui/button.tsx';
import { Select } from '../ui/inputs.tsx';
import { useAction } from '../ui/use-action.ts';

/** Starts a new run that goes on from this one. `run` is `asItStands`, and `shownId` the task whose change is on show. */
export function FollowUpBox({ run, shownId }: { run: Run; shownId?: string }): ReactNode {
  const runId = run.info.id;
  const [message, setMessage] = useTyped(`follow-up ${runId}`);
  const images = useImages(`follow-up ${runId}`);
  const [pickedId, setPickedId] = useState<string>();
  const [isBusy, act] = useAction();
  const tasks = tasksToFollow(run);
  if (tasks.length === 0 || run.info.drafting) return null;
  const isLive = run.status === 'running';
  const taskId =
    tasks.find(({ id }) => id === (pickedId ?? shownId))?.id ?? taskToFollow({ ...run, status: 'completed' }).id;
  const canSend = message.trim() !== '' && !isLive && !isBusy;

  function send(): void {
    if (!canSend) return;
    void act('Could not follow up', async () => {
      await askAboutCommands(runId, true);
      const started = await request('prompt.followUp', { runId, taskId, message, images: imagesToSend(images) });
      setMessage('');
      images.clear();
      navigate({ view: 'run', ...started });
    });
  }

  return (
    <section aria-label="Follow up" className="flex shrink-0 flex-col gap-1.5 border-t bg-panel px-3 py-2">
      <div className="flex items-start gap-2">
        <div className="min-w-0 grow">
          <PromptBox
            label="Follow-up"
            placeholder="Now also…"
            text={message}
            images={images}
            isBusy={isBusy}
            onChange={setMessage}
            onSubmit={send}
          />
        </div>
        {tasks.length > 1 && (
          <Select
            aria-label="Task to follow up"
            className="max-w-36"
            value={taskId}
            onChange={({ target }) => setPickedId(target.value)}
          >
            {tasks.map(({ id }) => (
              <option key={id}>{id}</option>
            ))}
          </Select>
        )}
        <Button disabled={!canSend} onClick={send}>
          Follow up
        </Button>
      </div>
      {message !== '' && (
        <p className="text-muted text-sm">
          {isLive
            ? 'This can start once the run has ended.'
            : `A new run continues ${taskId} on ${run.info.isOnPull ? 'the pull request’s branch' : 'your files as they are now'}. It may spend ${formatBudget(promptBudget(run.budget, 1))}.`}
        </p>
      )}
    </section>
  );
}
