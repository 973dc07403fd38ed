// The lower part of a task's inspector: how it is checked, where it runs, and its limits.

import { type ReactNode, useState } from 'react';
import { DEFAULT_TIMEOUT_S } from '../../shared/agents/agent.ts';
import { formatTokens } from '../../shared/format.ts';
import { namedAgent } from '../../shared/plan/validate-agents.ts';
import { CandidateFields, ReviewFields, VerifyFields } from './check-fields.tsx';
import { itemsText, readItems } from './items-text.ts';
import { faultOf, More, spelledText, type TaskFieldsProps, TextKey, ToggleKey, YamlKey } from './key-fields.tsx';
import { SessionField } from './relation-fields.tsx';
import { heldIn, useHeld } from './store/held.ts';
import { TemplateField } from './template-field.tsx';

export function TaskSettings(props: TaskFieldsProps): ReactNode {
  const { plan, task, bind } = props;
  const { id, kind, node } = task;
  const agent = plan.agents.find(({ name }) => name === namedAgent(task));

  const held = heldIn(plan).flatMap((each) => (each.task === id ? each.key : []));
  const has = (...keys: string[]): boolean => keys.some((key) => node.entries?.has(key) || held.includes(key));
  const fanOut = (
    <More title="For each, when" isSet={has('for_each', 'when')}>
      <FanOutFields {...props} />
    </More>
  );
  if (kind === 'approval') return fanOut;
  return (
    <>
      <VerifyFields {...props} />
      {kind === 'agent' && <ReviewFields {...props} />}
      <ToggleKey label="Workspace" bind={bind('isolation')} choices={['Own clone', 'In place']} other="none" />
      <ToggleKey label="If it fails" bind={bind('required')} choices={['Fail the run', 'Carry on']} other={false} />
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
        <More title="Another machine" isSet={has('runs_on')}>
          <TextKey
            label="Runs on"
            bind={bind('runs_on')}
            placeholder="As the plan"
            hint="The name of a pool, or local."
          />
        </More>
        {kind === 'agent' && (
          <>
            <More title="Several candidates" isSet={has('best_of', 'judge')}>
              <CandidateFields {...props} />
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
              <SessionField {...props} />
            </More>
          </>
        )}
      </div>
    </>
  );
}

function FanOutFields({ task, bind }: TaskFieldsProps): ReactNode {
  const [forEach, when] = [bind('for_each'), bind('when')];
  const inPlan = itemsText(task.values.for_each ?? spelledText(forEach.node));
  // What was typed stays on show until something else, such as an undo, changes the key.
  const [last, setLast] = useState<{ text: string; inPlan: string }>();
  const [held, hold] = useHeld(forEach.place, 'For each');
  const typed = last?.inPlan === inPlan ? last : undefined;
  const onItems = (text: string): void => {
    const { forEach: value, fault } = readItems(text);
    setLast(fault ? undefined : { text, inPlan: itemsText(value ?? '') });
    hold(fault ? { text, fault } : undefined);
    if (!fault) forEach.set(value);
  };
  return (
    <>
      <TemplateField
        withoutItem
        kind="command"
        label="For each"
        value={held?.text ?? typed?.text ?? inPlan}
        onChange={onItems}
        placeholder="{{scout.value.files}}"
        hint="One task for each {{item}}: a template, one item a line, or a YAML list."
        error={held ? `Not in the plan yet. ${held.fault}` : faultOf(forEach)}
      />
      <TemplateField
        kind="command"
        label="When"
        value={spelledText(when.node)}
        onChange={(text) => when.set(text === '' ? undefined : text)}
        placeholder="{{args.mode}} == full"
        hint="If false, the task is skipped and its dependents still run."
        error={faultOf(when)}
      />
    </>
  );
}
