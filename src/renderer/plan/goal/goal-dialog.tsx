import { type ReactNode, useEffect } from 'react';
import { agentWarnings, isReadOnly, unpricedWarnings } from '../../../shared/agents/describe.ts';
import { resolveAgents } from '../../../shared/agents/resolve.ts';
import { formatTokens } from '../../../shared/format.ts';
import { PLANNER_MAX_TOKENS } from '../../../shared/planner/drafting.ts';
import type { DraftingStatus } from '../../../shared/window/drafting.ts';
import { parseCount } from '../../../shared/yaml/count.ts';
import { MAX_TASKS } from '../../../shared/yaml/limits.ts';
import { request } from '../../state/bridge.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { agentOptions } from '../../ui/agent-options.ts';
import { TextButton } from '../../ui/button.tsx';
import { InputField, SelectField, TextAreaField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { readLimits } from '../../ui/limits.ts';
import { Notice } from '../../ui/notice.tsx';
import { useEditor } from '../store/editor.ts';
import { bindField, closeGoal, follow, isAgentAllowed, useGoal } from './store.ts';

const askLatest = (): Promise<DraftingStatus | undefined> => request('planner.status', {});

export function GoalDialog(): ReactNode {
  const form = useGoal((goal) => goal.form);
  const config = useEditor((editor) => editor.config);
  const latest = useAnswer(askLatest).value;

  // After a reload, or if a terminal started it.
  useEffect(() => {
    if (latest?.status === 'running') void follow(latest.runId);
  }, [latest]);

  const agents = config ? resolveAgents(config.layers, config.installed).agents : [];
  const agent = agents.find(({ name }) => name === form.agent);
  const { budget, tokensError, usdError } = readLimits(form.maxTokens, form.maxUsd);
  const maxTasks = parseCount(form.maxTasks) ?? 0;
  const tasksError = maxTasks < 1 || maxTasks > MAX_TASKS ? 'Give a number from 1 to 5,000.' : undefined;
  const warnings = agent ? [...agentWarnings(agent), ...unpricedWarnings(budget, [agent])] : [];

  async function draft(): Promise<void> {
    if (!(await isAgentAllowed(form.agent))) return;
    await follow((await request('planner.start', { goal: form.goal, agent: form.agent, maxTasks, budget })).runId);
  }

  return (
    <FormDialog
      title="Plan from a goal"
      description="An agent reads a clone of the repository and drafts a plan. None of the plan runs until you say so."
      onClose={closeGoal}
      action="Draft the plan"
      failure="Could not start the planner"
      canSubmit={form.goal.trim() !== '' && !tokensError && !usdError && !tasksError}
      onSubmit={draft}
    >
      <TextAreaField
        label="Goal"
        rows={5}
        autoFocus
        aria-keyshortcuts="Control+Enter"
        placeholder="Limit each client to 100 requests a minute. Answer 429 with Retry-After, and document it."
        {...bindField(form, 'goal')}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) =>
          key === 'Enter' && (ctrlKey || metaKey) && currentTarget.form?.requestSubmit()
        }
      />
      <div className="grid grid-cols-2 gap-3">
        <SelectField
          label="Agent"
          hint={agent && !isReadOnly(agent) ? 'Not read-only. Its edits are not used.' : undefined}
          options={agentOptions(agents, form.agent, { described: true })}
          {...bindField(form, 'agent')}
        />
        <InputField label="Most tasks" error={tasksError} {...bindField(form, 'maxTasks')} />
        <LimitFields tokens={PLANNER_MAX_TOKENS} usd="No limit" />
      </div>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn" title={warning} />
      ))}

      {latest && latest.status !== 'running' && (
        <p className="flex gap-2 text-muted text-sm">
          <span className="min-w-0 grow truncate">Last time: {latest.goal}</span>
          <TextButton className="shrink-0" onClick={() => follow(latest.runId)}>
            {latest.draft ? 'See its draft' : latest.question ? 'Answer its question' : 'See why it ended'}
          </TextButton>
        </p>
      )}
    </FormDialog>
  );
}

/** The limits on drafting itself, as two cells of a grid. The props say what applies when a field is left empty. */
export function LimitFields({ tokens, usd }: { tokens: number; usd: string }): ReactNode {
  const form = useGoal((goal) => goal.form);
  const { tokensError, usdError } = readLimits(form.maxTokens, form.maxUsd);
  return (
    <>
      <InputField
        label="Token limit for drafting"
        error={tokensError}
        placeholder={formatTokens(tokens)}
        {...bindField(form, 'maxTokens')}
      />
      <InputField label="Cost limit in dollars" error={usdError} placeholder={usd} {...bindField(form, 'maxUsd')} />
    </>
  );
}
