// Controls with a label and a note. Each hands `onChange` its text.
import type { ComponentProps, ReactNode } from 'react';
import { Field, Input, type Labelling, Select, TextArea } from './inputs.tsx';

type Props<Tag extends 'input' | 'textarea' | 'select'> = Labelling &
  Omit<ComponentProps<Tag>, 'onChange'> & { onChange: (text: string) => void };

export type Option = [value: string, label: string];

export function InputField({ label, hint, error, onChange, ...rest }: Props<'input'>): ReactNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => <Input {...control} {...rest} onChange={({ target }) => onChange(target.value)} />}
    </Field>
  );
}

export function TextAreaField({ label, hint, error, onChange, ...rest }: Props<'textarea'>): ReactNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => <TextArea {...control} {...rest} onChange={({ target }) => onChange(target.value)} />}
    </Field>
  );
}

export function SelectField(props: Props<'select'> & { options: Option[] }): ReactNode {
  const { label, hint, error, onChange, options, ...rest } = props;
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => (
        <Select {...control} {...rest} onChange={({ target }) => onChange(target.value)}>
          {options.map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </Select>
      )}
    </Field>
  );
}
