import type { ReactNode } from 'react';
import { isPriced } from '../../shared/agents/describe.ts';
import { HARNESS_NAMES, HARNESSES, type Harness, VENDOR_CLIS } from '../../shared/agents/harnesses.ts';
import { foreignKeys } from '../../shared/agents/resolve.ts';
import { classes } from '../ui/classes.ts';
import { InputField, type Option, SelectField, TextAreaField } from '../ui/fields.tsx';
import { type FieldName, faultOf } from './form.ts';

/** The vendors' CLIs come first, in alphabetical order. */
export const HARNESS_CHOICES = Object.fromEntries(
  [...VENDOR_CLIS.toSorted(), ...HARNESS_NAMES].map((name) => [name, HARNESSES[name].title]),
);

export function commandHint(harness: Harness | undefined): string {
  const template = (harness && HARNESSES[harness].template) ?? HARNESSES.generic.template;
  return `One argument a line, with no shell. ${template?.hint}`;
}

interface FieldLook {
  field: FieldName;
  label: string;
  hint?: string;
  /** What applies when nothing sets it. */
  unset?: string;
  choices?: Record<string, string>;
  lines?: 'code' | 'prose';
  /** Half a row, unless it says otherwise. */
  width?: keyof typeof WIDTHS;
}

const WIDTHS = { third: 'col-span-2', half: 'col-span-3', full: 'col-span-6' };
const LIST_PRICE = 'The model’s list price';
const SANDBOXES = ['read-only', 'workspace-write', 'danger-full-access'];

const SECTIONS: Record<string, FieldLook[]> = {
  Program: [
    { field: 'harness', label: 'Harness', choices: HARNESS_CHOICES, unset: 'none', width: 'third' },
    { field: 'model', label: 'Model', unset: 'The CLI’s default', width: 'third' },
    { field: 'bin', label: 'Executable', unset: 'Found on PATH', width: 'third' },
    { field: 'cmd_template', label: 'Command', lines: 'code', width: 'full' },
    { field: 'system_prompt', label: 'Standing instruction', unset: 'Sent with every prompt', lines: 'prose' },
    { field: 'args', label: 'Extra arguments', unset: 'One per line', lines: 'code' },
  ],
  Permissions: [
    {
      field: 'sandbox',
      label: 'Sandbox',
      hint: 'What its commands may write to.',
      choices: Object.fromEntries(SANDBOXES.map((name) => [name, name])),
    },
    {
      field: 'network',
      label: 'Network',
      hint: 'Lets the sandbox download packages and open ports.',
      choices: { true: 'Allowed', false: 'Blocked' },
      unset: 'Blocked',
    },
    {
      field: 'allowed_tools',
      label: 'Allowed tools',
      hint: 'One per line. Read, Grep and Glob alone make it read-only.',
      unset: 'Edits files and runs commands',
      lines: 'code',
    },
    {
      field: 'skip_permissions',
      label: 'Permission checks',
      choices: { false: 'On', true: 'Off (dangerous)' },
      unset: 'On',
    },
    {
      field: 'read_only',
      label: 'Access',
      hint: 'Read-only refuses every edit and command that it asks for.',
      choices: { false: 'Edits and runs', true: 'Read-only' },
      unset: 'Edits and runs',
    },
    {
      field: 'fence',
      label: 'Fence',
      hint: 'Keeps its writes out of your repository.',
      choices: { true: 'On', false: 'Off (dangerous)' },
      unset: 'On',
    },
    { field: 'writable', label: 'Also writable', hint: 'One path per line, such as ~/.config/tool.', lines: 'code' },
  ],
  Limits: [
    { field: 'reserve_tokens', label: 'Reserved tokens', hint: 'Held before each call.', width: 'third' },
    { field: 'timeout_s', label: 'Timeout', hint: 'Seconds, for one attempt.', width: 'third' },
    { field: 'max_parallel', label: 'Most at once', unset: 'No limit', width: 'third' },
    {
      field: 'fallback',
      label: 'Fallback',
      hint: 'The agent that takes over during a long quota or outage. Your code then goes to its provider.',
      unset: 'None',
      width: 'full',
    },
  ],
  'Price, in dollars per million tokens': [
    { field: 'input', label: 'Input', unset: LIST_PRICE, width: 'third' },
    { field: 'cached_input', label: 'Cached input', unset: 'As input', width: 'third' },
    { field: 'output', label: 'Output', unset: LIST_PRICE, width: 'third' },
  ],
};

export interface FieldBinding {
  text: string;
  /** What an earlier layer gives. */
  inherited: string;
  /** The later file that sets it too, and so wins. */
  overriddenBy?: string;
  set: (text: string) => void;
}

export function FormSection({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="flex flex-col gap-3 border-t pt-4">
      <h3 className="font-semibold">{title}</h3>
      {children}
    </section>
  );
}

interface AgentFieldsProps {
  harness: Harness | undefined;
  bind: (field: FieldName) => FieldBinding;
  underPermissions: ReactNode;
}

/** Every key of the harness, and any other that is set, so that it can be cleared. */
export function AgentFields({ harness, bind, underPermissions }: AgentFieldsProps): ReactNode {
  const isShown = ({ field }: FieldLook): boolean => bind(field).text !== '' || !foreignKeys(harness).includes(field);
  return Object.entries(SECTIONS).map(([title, looks]) => {
    const shown = looks.filter(isShown);
    if (shown.length === 0) return null;
    return (
      <FormSection key={title} title={title}>
        <div className="grid grid-cols-6 gap-x-3 gap-y-3.5">
          {shown.map((look) => (
            <div key={look.field} className={WIDTHS[look.width ?? 'half']}>
              <KeyField look={lookFor(look, harness)} {...bind(look.field)} />
            </div>
          ))}
        </div>
        {title === 'Permissions' && underPermissions}
      </FormSection>
    );
  });
}

function lookFor(look: FieldLook, harness: Harness | undefined): FieldLook {
  if (look.field === 'cmd_template') return { ...look, hint: commandHint(harness) };
  return harness && !isPriced({ harness }) && look.unset === LIST_PRICE ? { ...look, unset: 'Not priced' } : look;
}

function KeyField({ look, text, inherited, overriddenBy, set }: FieldBinding & { look: FieldLook }): ReactNode {
  const { field, label, hint, unset, choices, lines } = look;
  const note = overriddenBy ? `${overriddenBy} sets this too, and wins here.` : hint;
  const common = { label, hint: note, error: faultOf(field, text), value: text, onChange: set };
  if (choices) {
    // The file may hold a value that is none of the choices.
    const other: Option[] = text === '' || Object.hasOwn(choices, text) ? [] : [[text, text]];
    const byDefault: Option = ['', `Default: ${choices[inherited] ?? unset ?? ''}`];
    return <SelectField {...common} options={[byDefault, ...other, ...Object.entries(choices)]} />;
  }
  if (!lines) return <InputField {...common} spellCheck={false} placeholder={inherited || unset} />;
  return (
    <TextAreaField
      {...common}
      spellCheck={lines === 'prose'}
      placeholder={inherited || unset}
      className={classes('field-sizing-content max-h-60 min-h-16', lines === 'code' && 'font-mono text-sm')}
    />
  );
}
