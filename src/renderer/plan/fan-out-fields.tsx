// The inspector's controls for `for_each` and `when`.
import { type ReactNode, useState } from 'react';
import { itemsText, readItems } from './items-text.ts';
import { faultOf, spelledText, type TaskFieldsProps } from './key-fields.tsx';
import { TemplateField } from './template-field.tsx';

export function FanOutFields({ task, bind }: TaskFieldsProps): ReactNode {
  const [forEach, when] = [bind('for_each'), bind('when')];
  const inPlan = itemsText(task.values.for_each ?? spelledText(forEach.node));
  // What was typed stays on show until something else, such as an undo, changes the key.
  const [last, setLast] = useState<{ text: string; inPlan: string; fault?: string }>();
  const typed = last?.inPlan === inPlan ? last : undefined;
  const onItems = (text: string): void => {
    const { forEach: value, fault } = readItems(text);
    setLast({ text, fault, inPlan: fault ? inPlan : itemsText(value ?? '') });
    if (!fault) forEach.set(value);
  };
  return (
    <>
      <TemplateField
        withoutItem
        kind="command"
        label="For each"
        value={typed?.text ?? inPlan}
        onChange={onItems}
        placeholder="{{scout.value.files}}"
        hint="One task for each {{item}}: a template, one item a line, or a YAML list."
        error={typed?.fault ? `Not in the plan yet. ${typed.fault}` : faultOf(forEach)}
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
