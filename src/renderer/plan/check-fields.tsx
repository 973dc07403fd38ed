// The inspector's controls for how a task's work is checked: `verify`, `review` and `best_of`.
import type { ReactNode } from 'react';
import { isRecord, type Json } from '../../shared/json.ts';
import { DEFAULT_REVIEW_ROUNDS, DEFAULT_REVIEWER, MAX_REVIEW_ROUNDS } from '../../shared/plan/checks.ts';
import type { DraftTask } from '../../shared/plan/draft.ts';
import { count } from '../../shared/yaml/fields.ts';
import { Field, Input, Select } from '../ui/inputs.tsx';
import { type BindTask, CommandKey, faultOf, spelledText, TextKey, useTyping } from './key-fields.tsx';

interface CheckProps {
  task: DraftTask;
  bind: BindTask;
  agents: readonly string[];
}

const WITH_COUNT = 'grid grid-cols-[minmax(0,1fr)_4rem] items-start gap-2';
const ROUNDS = count(1, MAX_REVIEW_ROUNDS);

export function VerifyFields({ task, bind }: Omit<CheckProps, 'agents'>): ReactNode {
  const command = <CommandKey label="Verify" bind={bind('verify')} placeholder="A command to pass" />;
  if (task.kind !== 'agent') return command;
  return (
    <div className={WITH_COUNT}>
      {command}
      <TextKey numeric label="Retries" bind={bind('retries')} placeholder="0" />
    </div>
  );
}

/** The agents as options, with `current` among them even if there is no such agent. */
function AgentOptions({
  agents,
  current,
  prefix = '',
}: {
  agents: readonly string[];
  current?: string;
  prefix?: string;
}): ReactNode {
  return [...new Set([...agents, current ?? []].flat())].map((name) => (
    <option key={name} value={prefix + name}>
      {agents.includes(name) ? name : `${name} (unknown)`}
    </option>
  ));
}

export function ReviewFields({ task, bind, agents }: CheckProps): ReactNode {
  const { node, set } = bind('review');
  // Read from the text where it is a map, so that a faulty count does not lose the agent.
  const written = isRecord(node?.value) ? node.value : undefined;
  const review = task.values.review || undefined;
  const isOn = written !== undefined || review !== undefined;
  const agent = written ? spelledText(node?.entries?.get('agent')) || undefined : review?.agent;
  const write = (reviewer: string | undefined, rounds: Json | undefined): void => {
    if (rounds === undefined) set(reviewer === undefined ? true : { agent: reviewer });
    else set({ ...(reviewer !== undefined && { agent: reviewer }), rounds });
  };
  const choose = (choice: string): void => {
    if (choice === 'none') set(undefined);
    else write(choice === 'default' ? undefined : choice.slice(1), written?.rounds);
  };
  return (
    <div className={isOn ? WITH_COUNT : undefined}>
      <Field label="Review">
        {(control) => (
          <Select
            {...control}
            value={isOn ? (agent === undefined ? 'default' : `:${agent}`) : 'none'}
            onChange={({ target }) => choose(target.value)}
          >
            <option value="none">No review</option>
            <option value="default">Default reviewer</option>
            <AgentOptions agents={agents} current={agent} prefix=":" />
          </Select>
        )}
      </Field>
      {isOn && (
        <TextKey
          numeric
          label="Rounds"
          bind={{ node: node?.entries?.get('rounds'), kind: ROUNDS, set: (rounds) => write(agent, rounds) }}
          placeholder={String(DEFAULT_REVIEW_ROUNDS)}
        />
      )}
    </div>
  );
}

const PLAIN_JUDGES = { me: 'I choose', smallest: 'The smallest patch' };

export function CandidateFields({ task, bind, agents }: CheckProps): ReactNode {
  const { node, set } = bind('best_of');
  const typing = useTyping(node?.items?.map(spelledText).join(', ') ?? spelledText(node), (text) => {
    const names = text.split(',').flatMap((name) => name.trim() || []);
    set(/^\s*\d+\s*$/.test(text) ? Number(text) : names.length > 0 ? names : undefined);
  });
  const { judge = DEFAULT_REVIEWER } = task.values;
  return (
    <>
      <Field
        label="Best of"
        hint="How many try it side by side, or the agent of each."
        error={faultOf(bind('best_of'))}
      >
        {(control) => <Input {...control} {...typing} placeholder="3, or coder, coder" />}
      </Field>
      {(node ?? bind('judge').node) && (
        <Field label="Judge" hint="Picks among those that pass their checks.">
          {(control) => (
            <Select
              {...control}
              value={judge}
              onChange={({ target }) => bind('judge').set(target.value === DEFAULT_REVIEWER ? undefined : target.value)}
            >
              <AgentOptions
                agents={agents.filter((name) => !Object.hasOwn(PLAIN_JUDGES, name))}
                current={Object.hasOwn(PLAIN_JUDGES, judge) ? undefined : judge}
              />
              {Object.entries(PLAIN_JUDGES).map(([value, words]) => (
                <option key={value} value={value}>
                  {words}
                </option>
              ))}
            </Select>
          )}
        </Field>
      )}
    </>
  );
}
