import { Redo2, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { plural } from '../../../shared/format.ts';
import { setPlanKeys } from '../../../shared/plan/edit/edits.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { editableSpecs, respecified } from '../../../shared/run/rules/check-edit.ts';
import { editRefusal, effectsOf, redoneBy } from '../../../shared/run/rules/edits.ts';
import { describeEffects } from '../../../shared/run/views/edit-text.ts';
import { listNames } from '../../../shared/text.ts';
import { isError } from '../../../shared/yaml/finding.ts';
import { request } from '../../state/bridge.ts';
import { navigate } from '../../state/navigation.ts';
import { sendEdit } from '../../state/send.ts';
import { explain } from '../../ui/advice.ts';
import { Button } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { Notice } from '../../ui/notice.tsx';
import { toast } from '../../ui/toast.tsx';
import { useAction } from '../../ui/use-action.ts';
import { Tool } from '../plan-toolbar.tsx';
import { WithCode } from '../problem-list.tsx';
import type { OpenPlan } from '../store/editor.ts';
import { edit, redo, undo } from '../store/editor.ts';
import { useFirstHeld } from '../store/held.ts';
import { acknowledge, editedIds, followRun, useRunEdits, wantedOf } from '../store/run-edits.ts';
import { useHasPendingTyping } from '../store/typing.ts';

/** Says what the pending edits would do to the run as it is at this moment. */
export function EditBar({ run, plan }: { run: Run; plan: OpenPlan }): ReactNode {
  const edits = useRunEdits();
  const [isBusy, act] = useAction();
  const isTyping = useHasPendingTyping();
  const held = useFirstHeld(plan);
  if (!edits) return null;
  const runId = run.info.id;
  const { tasks, removed } = wantedOf(plan.source, edits);
  const ids = editedIds({ tasks, removed });
  const specs = (plan.plan?.tasks ?? [])
    .filter(({ id }) => ids.includes(id))
    .map((task) => respecified(run, task, 'person'));
  const { effects } = effectsOf(run, { tasks: specs, removed }, true);
  const redone = redoneBy(run, effects);
  const overtaken = ids.filter((id) => edits.clashes.includes(id) || (redone.includes(id) && !edits.known[id]));
  const error = plan.problems.find(isError);
  const refusal = editRefusal(run);
  const fault = held
    ? `“${held.label}” of ${held.task} is not valid. ${held.fault}`
    : error && `${error.message} ${error.fix ?? ''}`;
  const touched = new Set([...ids, ...effects.after]);
  const reused = editableSpecs(run).filter(({ id }) => run.tasks.get(id)?.stage === 'done' && !touched.has(id));
  const lines = [
    ...describeEffects(run, effects),
    ...(reused.length > 0 ? [`Reuses ${plural(reused.length, 'finished task')}`] : []),
  ];
  const canSave = !isBusy && !fault && !isTyping;

  async function apply(): Promise<void> {
    if (!(await sendEdit(runId, { kind: 'tasks', tasks, removed, mayRedo: redone }))) return;
    followRun(run, ids);
    navigate({});
    toast('The run has your edits');
  }

  async function save(): Promise<void> {
    const { file } = await request('run.saveEdits', { runId, tasks, removed });
    toast('Saved to the plan', file);
  }

  return (
    <section aria-label="Pending edits" className="flex shrink-0 flex-col gap-2 border-b bg-panel px-3.5 py-2">
      {overtaken.length > 0 && (
        <Notice
          tone="warn"
          title={`${listNames(overtaken, 5)} ${overtaken.length === 1 ? 'has' : 'have'} moved on since you edited ${overtaken.length === 1 ? 'it' : 'them'}`}
        >
          <div className="flex items-center gap-2">
            <p className="grow">
              {edits.clashes.length > 0
                ? 'Another edit came first, and yours would replace it.'
                : 'Work has begun there, and your edit would throw it away.'}
            </p>
            <Button size="small" onClick={() => followRun(run, overtaken)}>
              Drop my edit
            </Button>
            <Button size="small" onClick={() => acknowledge(overtaken)}>
              Keep my edit
            </Button>
          </div>
        </Notice>
      )}
      <div className="flex items-center gap-2">
        <p
          role="status"
          className={classes(
            'wrap-anywhere max-h-20 min-w-0 grow overflow-hidden text-sm',
            fault ? 'text-bad' : ids.length === 0 && 'text-muted',
          )}
        >
          {fault ? (
            <WithCode text={fault} />
          ) : refusal ? (
            explain(refusal)
          ) : ids.length === 0 ? (
            'No edits yet.'
          ) : (
            lines.join(' · ')
          )}
        </p>
        <Tool icon={Undo2} label="Undo" keys="Control+Z" disabled={plan.past.length === 0} onClick={undo} />
        <Tool icon={Redo2} label="Redo" keys="Control+Y" disabled={plan.future.length === 0} onClick={redo} />
        {ids.length > 0 && (
          <Button
            variant="quiet"
            onClick={() => edit((source) => setPlanKeys(source, { tasks: Object.values(edits.base) }))}
          >
            Discard
          </Button>
        )}
        <Button
          disabled={!canSave || ids.length + run.edits.length === 0}
          onClick={() => act('Could not save the plan', save)}
        >
          Save to the plan
        </Button>
        <Button
          variant="primary"
          disabled={!canSave || ids.length === 0 || overtaken.length > 0 || !!refusal}
          onClick={() => act('Could not edit the run', apply)}
        >
          Apply to the run
        </Button>
      </div>
    </section>
  );
}
