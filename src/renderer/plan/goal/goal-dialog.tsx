import { type ReactNode, useEffect, useState } from 'react';
import { agentWarnings, describeAgent, isReadOnly, unpricedWarnings } from '../../../shared/agents/describe.ts';
import { resolveAgents } from '../../../shared/agents/resolve.ts';
import { PLANNER_MAX_TOKENS } from '../../../shared/planner/drafting.ts';
import { type Problem, toProblem } from '../../../shared/problem.ts';
import type { DraftingStatus } from '../../../shared/window/drafting.ts';
import { parseCount } from '../../../shared/yaml/count.ts';
import { MAX_TASKS } from '../../../shared/yaml/limits.ts';
import { request } from '../../state/bridge.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { Button, TextButton } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Field, Input, Select, TextArea } from '../../ui/inputs.tsx';
import { Notice, ProblemNotice } from '../../ui/notice.tsx';
import { useEditor } from '../store/editor.ts';
import { LimitFields, readLimits, typing } from './limits.tsx';
import { closeGoal, follow, useGoal } from './store.ts';
import { useAllowed } from './use-allowed.tsx';

const askLatest = (): Promise<DraftingStatus | undefined> => request('planner.status', {});

export function GoalDialog(): ReactNode {
  const form = useGoal((goal) => goal.form);
  const config = useEditor((editor) => editor.config);
  const latest = useAnswer(askLatest).value;
  const [problem, setProblem] = useState<Problem>();
  // After a reload, or if a terminal started it.
  useEffect(() => {
    if (latest?.status === 'running') void follow(latest.runId);
  }, [latest]);

  const agents = config ? resolveAgents(config.layers, config.installed).agents : [];
  const agent = agents.find(({ name }) => name === form.agent);
  const { budget, tokensError, usdError } = readLimits(form);
  const maxTasks = parseCount(form.maxTasks) ?? 0;
  const tasksError = maxTasks < 1 || maxTasks > MAX_TASKS ? 'Give a number from 1 to 5,000.' : undefined;
  const warnings = agent ? [...agentWarnings(agent), ...unpricedWarnings(budget, [agent])] : [];

  async function draft(): Promise<void> {
    setProblem(undefined);
    await follow((await request('planner.start', { goal: form.goal, agent: form.agent, maxTasks, budget })).runId);
  }
  const { start, isBusy, question } = useAllowed(form.agent, draft, (error) => setProblem(toProblem(error)));
  const canStart = form.goal.trim() !== '' && !isBusy && !tokensError && !usdError && !tasksError;

  if (question) return question;
  return (
    <Dialog
      title="Plan from a goal"
      description="An agent reads a clone of the repository and drafts a plan. None of the plan runs until you say so."
      onClose={closeGoal}
      onSubmit={start}
      actions={
        <>
          <Button onClick={closeGoal}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={!canStart} aria-keyshortcuts="Control+Enter">
            {isBusy ? 'Starting…' : 'Draft the plan'}
          </Button>
        </>
      }
    >
      <Field label="Goal">
        {(control) => (
          <TextArea
            {...control}
            {...typing(form, 'goal')}
            rows={5}
            autoFocus
            placeholder="Limit each client to 100 requests a minute. Answer 429 with Retry-After, and document it."
            onKeyDown={({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && canStart && start()}
          />
        )}
      </Field>
      <div className="grid grid-cols-2 gap-3">
        <Field label="Agent" hint={agent && !isReadOnly(agent) ? 'Not read-only. Its edits are not used.' : undefined}>
          {(control) => (
            <Select {...control} {...typing(form, 'agent')}>
              {!agent && <option>{form.agent}</option>}
              {agents.map((each) => (
                <option key={each.name} value={each.name}>
                  {each.name} · {describeAgent(each)}
                </option>
              ))}
            </Select>
          )}
        </Field>
        <Field label="Most tasks" error={tasksError}>
          {(control) => <Input {...control} {...typing(form, 'maxTasks')} />}
        </Field>
        <LimitFields form={form} tokens={PLANNER_MAX_TOKENS} />
      </div>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn" title={warning} />
      ))}
      {problem && <ProblemNotice title="Could not start the planner" problem={problem} />}
      {latest && latest.status !== 'running' && (
        <p className="flex gap-2 text-muted text-sm">
          <span className="min-w-0 grow truncate">Last time: {latest.goal}</span>
          <TextButton className="shrink-0" onClick={() => follow(latest.runId)}>
            {latest.draft ? 'See its draft' : latest.question ? 'Answer its question' : 'See why it ended'}
          </TextButton>
        </p>
      )}
    </Dialog>
  );
}
