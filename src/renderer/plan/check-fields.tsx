// The inspector's controls for how a task's work is checked: `verify`, `review` and `best_of`.

import type { ReactNode } from 'react';
import { isRecord, type Json } from '../../shared/json.ts';
import { DEFAULT_REVIEW_ROUNDS, DEFAULT_REVIEWER, MAX_REVIEW_ROUNDS } from '../../shared/plan/checks.ts';
import { count } from '../../shared/yaml/fields.ts';
import { agentOptions } from '../ui/agent-options.ts';
import { InputField, type Option, SelectField } from '../ui/fields.tsx';
import { CommandKey, faultOf, LinesKey, spelledText, type TaskFieldsProps, TextKey, useTyping } from './key-fields.tsx';

export const WITH_COUNT = 'grid grid-cols-[minmax(0,1fr)_4rem] items-start gap-2';
const ROUNDS = count(1, MAX_REVIEW_ROUNDS);

export function VerifyFields({ task, bind }: TaskFieldsProps): ReactNode {
  const command = <CommandKey label="Verify" bind={bind('verify')} placeholder="A command to pass" />;
  return (
    <>
      {task.kind === 'agent' ? (
        <div className={WITH_COUNT}>
          {command}
          <TextKey numeric label="Retries" bind={bind('retries')} placeholder="0" />
        </div>
      ) : (
        command
      )}
      {(bind('verify').node ?? bind('protect').node) && (
        <LinesKey
          label="Protect"
          bind={bind('protect')}
          placeholder="None"
          hint="Paths that verify sees unchanged, one per line."
        />
      )}
    </>
  );
}

export function ReviewFields({ plan, task, bind }: TaskFieldsProps): ReactNode {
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
  const options: Option[] = [
    ['none', 'No review'],
    ['default', 'Default reviewer'],
    // The colon tells an agent from those two, whatever its name.
    ...agentOptions(plan.agents, agent).map(([name, label]): Option => [`:${name}`, label]),
  ];
  return (
    <div className={isOn ? WITH_COUNT : undefined}>
      <SelectField
        label="Review"
        options={options}
        value={isOn ? (agent === undefined ? 'default' : `:${agent}`) : 'none'}
        onChange={choose}
      />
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

export function CandidateFields({ plan, task, bind }: TaskFieldsProps): ReactNode {
  const { node, set } = bind('best_of');
  const typing = useTyping(node?.items?.map(spelledText).join(', ') ?? spelledText(node), (text) => {
    const names = text.split(',').flatMap((name) => name.trim() || []);
    set(/^\s*\d+\s*$/.test(text) ? Number(text) : names.length > 0 ? names : undefined);
  });
  const { judge = DEFAULT_REVIEWER } = task.values;
  const judges = agentOptions(plan.agents, judge).filter(([name]) => !Object.hasOwn(PLAIN_JUDGES, name));
  return (
    <>
      <InputField
        {...typing}
        label="Best of"
        hint="How many try it side by side, or the agent of each."
        error={faultOf(bind('best_of'))}
        placeholder="3, or coder, coder"
      />
      {(node ?? bind('judge').node) && (
        <SelectField
          label="Judge"
          hint="Picks among those that pass their checks."
          options={[...judges, ...Object.entries(PLAIN_JUDGES)]}
          value={judge}
          onChange={(chosen) => bind('judge').set(chosen === DEFAULT_REVIEWER ? undefined : chosen)}
        />
      )}
    </>
  );
}
