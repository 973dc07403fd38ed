import type { ReactNode } from 'react';
import { formatTokens, plural } from '../../../shared/format.ts';
import type { DraftedPlan } from '../../../shared/planner/drafting.ts';
import type { DraftingStatus } from '../../../shared/window/drafting.ts';
import { readSource } from '../../../shared/yaml/source.ts';
import { Button } from '../../ui/button.tsx';
import { Commands } from '../../ui/command-list.tsx';
import { Dialog, DialogSection } from '../../ui/dialog.tsx';
import { Notice } from '../../ui/notice.tsx';
import { createPlan } from '../store/files.ts';
import { GraphPreview } from './graph-preview.tsx';

import { Spent } from './progress-dialog.tsx';
import { closeGoal, showForm } from './store.ts';

/** What the planner made, before it goes into the editor. */
export function DraftDialog({ status, draft }: { status: DraftingStatus; draft: DraftedPlan }): ReactNode {
  const { name, text, notes, tasks, stuck, commands, repairs, problems, maxTokens } = draft;
  const errors = problems.filter(({ severity }) => severity === 'error');
  const badged = commands.map((each) => ({ ...each, ...(each.from === 'model' && { badge: 'written by the model' }) }));
  function dismiss(): void {
    closeGoal();
    showForm({ goal: '' });
  }
  async function open(): Promise<void> {
    dismiss();
    await createPlan(name, () => readSource(text));
  }
  return (
    <Dialog
      wide
      title={name}
      description={`${plural(tasks.length, 'task')}, with a budget of ${formatTokens(maxTokens)} tokens. Nothing has run, and nothing is saved yet.`}
      onClose={closeGoal}
      onSubmit={open}
      actions={
        <>
          <Button onClick={dismiss}>Close</Button>
          <Button onClick={() => showForm({ goal: status.goal })}>Change the goal</Button>
          <Button type="submit" variant="primary" autoFocus>
            Open in the editor
          </Button>
        </>
      }
    >
      {errors.length > 0 && (
        <Notice tone="bad" title="It cannot run until you mend it in the editor">
          {errors.map(({ line, message, fix }) => (
            <p key={`${line} ${message}`}>
              <span className="text-ink">{message}</span> {fix}
            </p>
          ))}
        </Notice>
      )}
      <GraphPreview tasks={tasks} stuck={stuck} className="h-48" />
      {notes && (
        <DialogSection title="The planner notes">
          <p className="whitespace-pre-line">{notes}</p>
        </DialogSection>
      )}
      <div className="grid auto-cols-fr grid-flow-col gap-5">
        <DialogSection title="Commands that it would run">
          {commands.length === 0 ? <p className="text-muted">None.</p> : <Commands commands={badged} />}
        </DialogSection>
        {repairs.length > 0 && (
          <DialogSection title="Repairs to its answer">
            <ul className="flex list-disc flex-col gap-1 pl-4 text-sm marker:text-warn">
              {[...new Set(repairs)].map((repair) => (
                <li key={repair}>{repair}</li>
              ))}
            </ul>
          </DialogSection>
        )}
      </div>
      <Spent status={status} />
    </Dialog>
  );
}
