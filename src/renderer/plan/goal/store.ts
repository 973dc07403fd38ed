// The goal dialog's state. It outlives the dialog and the view, since the planner works on when they close.

import { create } from 'zustand';
import { PLANNER_AGENT } from '../../../shared/planner/drafting.ts';
import type { DraftingStatus } from '../../../shared/window/drafting.ts';
import { DEFAULT_MAX_TASKS } from '../../../shared/yaml/limits.ts';
import { request } from '../../state/bridge.ts';
import { areAllowed } from '../../state/consent.ts';
import { onProjectSwitch } from '../../state/project.ts';
import { toast, toastError } from '../../ui/toast.tsx';

const POLL_MS = 300;

interface GoalForm {
  goal: string;
  agent: string;
  maxTasks: string;
  maxTokens: string;
  maxUsd: string;
}

interface Goal {
  isOpen: boolean;
  form: GoalForm;
  /** The run that the dialog shows instead of the form. */
  shown?: DraftingStatus;
}

export const useGoal = create<Goal>(() => ({
  isOpen: false,
  form: { goal: '', agent: PLANNER_AGENT, maxTasks: String(DEFAULT_MAX_TASKS), maxTokens: '', maxUsd: '' },
}));

let following: symbol | undefined;

onProjectSwitch(() => {
  following = undefined;
  useGoal.setState(useGoal.getInitialState(), true);
});

export function closeGoal(): void {
  useGoal.setState({ isOpen: false });
}

function editForm(changes: Partial<GoalForm>): void {
  useGoal.setState(({ form }) => ({ form: { ...form, ...changes } }));
}

/** The props that tie a control to one field of the form. */
export function bindField(form: GoalForm, field: keyof GoalForm): { value: string; onChange: (text: string) => void } {
  return { value: form[field], onChange: (text) => editForm({ [field]: text }) };
}

export function showForm(changes: Partial<GoalForm> = {}): void {
  following = undefined;
  useGoal.setState({ shown: undefined });
  editForm(changes);
}

/** Asks the person if the agent's settings would execute something that they have not allowed. */
export function isAgentAllowed(agent: string): Promise<boolean> {
  return areAllowed(() => request('planner.commands', { agent }));
}

/** Shows a run of the planner, and keeps it up to date until it ends. Resolves once it is on show. */
export async function follow(runId: string): Promise<void> {
  const token = Symbol(runId);
  following = token;
  const poll = async (): Promise<void> => {
    if (following !== token) return;
    try {
      const shown = await request('planner.status', { runId });
      if (following !== token) return;
      useGoal.setState({ shown });
      if (shown?.status === 'running') window.setTimeout(poll, POLL_MS);
      else if (useGoal.getState().isOpen) return;
      else if (shown?.draft) toast('The draft is ready', 'Open it from the top bar of the Plan view.');
      else if (shown?.question) toast('The planner has a question', 'Answer it under Plan from a goal.');
      else toastError('The planner made no plan', new Error(shown?.problem?.message));
    } catch (error) {
      if (following !== token) return;
      showForm();
      toastError('Could not follow the planner', error);
    }
  };
  await poll();
}
