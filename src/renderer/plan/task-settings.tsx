// The lower part of a task's inspector: how it is checked, where it runs, and its limits.

import type { ReactNode } from 'react';
import type { Agent } from '../../shared/agents/agent.ts';
import { DEFAULT_TIMEOUT_S } from '../../shared/agents/agent.ts';
import { formatTokens } from '../../shared/format.ts';
import type { DraftTask } from '../../shared/plan/draft.ts';
import { namedAgent } from '../../shared/plan/validate-agents.ts';
import { Segmented } from '../ui/segmented.tsx';
import { CandidateFields, ReviewFields, VerifyFields } from './check-fields.tsx';
import { FanOutFields } from './fan-out-fields.tsx';
import { type BindTask, Caption, More, TextKey, YamlKey } from './key-fields.tsx';
import { SessionField } from './relation-fields.tsx';

const WORKSPACES = [
  { value: 'worktree', label: 'Own clone' },
  { value: 'none', label: 'In place' },
] as const;
const ON_FAILURE = [
  { value: 'fail', label: 'Fail the run' },
  { value: 'warn', label: 'Carry on' },
] as const;

interface TaskSettingsProps {
  task: DraftTask;
  agents: readonly Agent[];
  bind: BindTask;
}

export function TaskSettings({ task, agents, bind }: TaskSettingsProps): ReactNode {
  const { id, kind, values, node } = task;
  const agent = agents.find(({ name }) => name === namedAgent(task));
  const checks = { task, bind, agents: agents.map(({ name }) => name) };
  const has = (...keys: string[]): boolean => keys.some((key) => node.entries?.has(key));
  const fanOut = (
    <More title="For each, when" isSet={has('for_each', 'when')}>
      <FanOutFields task={task} bind={bind} />
    </More>
  );
  if (kind === 'approval') return fanOut;
  return (
    <>
      <VerifyFields task={task} bind={bind} />
      {kind === 'agent' && <ReviewFields {...checks} />}
      <div className="flex flex-col gap-1.5">
        <Caption>Workspace</Caption>
        <Segmented
          label="Workspace"
          value={values.isolation ?? 'worktree'}
          options={WORKSPACES}
          onChange={(value) => bind('isolation').set(value === 'none' ? value : undefined)}
        />
      </div>
      <div className="flex flex-col gap-1.5">
        <Caption>If it fails</Caption>
        <Segmented
          label="If it fails"
          value={values.required === false ? 'warn' : 'fail'}
          options={ON_FAILURE}
          onChange={(value) => bind('required').set(value === 'warn' ? false : undefined)}
        />
      </div>
      <div className="grid grid-cols-2 gap-2">
        {kind === 'agent' && (
          <TextKey
            numeric
            label="Reserve"
            bind={bind('reserve_tokens')}
            placeholder={agent && `${formatTokens(agent.reserve_tokens)} tokens`}
          />
        )}
        <TextKey
          numeric
          label="Timeout"
          bind={bind('timeout_s')}
          placeholder={`${agent?.timeout_s ?? DEFAULT_TIMEOUT_S} s`}
        />
      </div>
      <div className="flex flex-col gap-2">
        {fanOut}
        {kind === 'agent' && (
          <>
            <More title="Several candidates" isSet={has('best_of', 'judge')}>
              <CandidateFields {...checks} />
            </More>
            <More title="Answer schema" isSet={has('schema')}>
              <YamlKey
                label="Schema"
                bind={bind('schema')}
                placeholder={'type: object\nrequired: [routes]'}
                hint={`Later tasks can use {{${id}.value.path}}.`}
              />
            </More>
            <More title="Continue a session" isSet={has('continue')}>
              <SessionField task={task} bind={bind('continue')} />
            </More>
          </>
        )}
      </div>
    </>
  );
}
