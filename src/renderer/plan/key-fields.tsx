// Inspector controls for one key of a map in the plan. Each writes to the text as you type.

import { X } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import type { Json } from '../../shared/json.ts';
import { formatCommand } from '../../shared/plan/command-line.ts';
import type { DraftTask } from '../../shared/plan/draft.ts';
import type { TASK_KEYS } from '../../shared/plan/keys.ts';
import { type Field as Kind, readValue } from '../../shared/yaml/fields.ts';
import { readSource, type SourceNode } from '../../shared/yaml/source.ts';
import { IconButton, TextButton } from '../ui/button.tsx';
import { InputField, TextAreaField } from '../ui/fields.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { SidebarSection } from '../ui/sidebar.tsx';
import { yamlText } from './items-text.ts';
import { applyTyping, type OpenPlan } from './store/editor.ts';
import { type KeyPlace, useHeld } from './store/held.ts';
import { flushTyping } from './store/typing.ts';
import { TemplateField } from './template-field.tsx';

export interface Binding {
  node: SourceNode | undefined;
  kind: Kind;
  /** `undefined` removes the key. */
  set: (value: Json | undefined) => void;
}

/** Of a key of a task or of the plan itself. */
export type PlacedBinding = Binding & { place: KeyPlace };

export interface TaskFieldsProps {
  plan: OpenPlan;
  task: DraftTask;
  bind: (key: keyof typeof TASK_KEYS) => PlacedBinding;
}

interface KeyProps {
  label: string;
  bind: Binding;
  placeholder?: string;
  hint?: string;
}

export function faultOf({ node, kind }: Binding): string | undefined {
  const isValid = !node || node.value === null || readValue('', node, kind, () => {}) !== undefined;
  return isValid ? undefined : `Must be ${kind.expects}.`;
}

export function spelledText(node: SourceNode | undefined): string {
  const value = node?.spelled ?? '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

interface Typing {
  value: string;
  onBlur: () => void;
  onChange: (text: string) => void;
}

/** While a field has the focus it shows what was typed, which may be on its way to another spelling. */
export function useTyping(value: string, onText: (text: string) => void): Typing {
  const [typed, setTyped] = useState<string>();
  const field = useId();
  return {
    value: typed ?? value,
    onBlur: () => setTyped(undefined),
    onChange(text) {
      setTyped(text);
      applyTyping(field, () => onText(text));
    },
  };
}

export function TextKey({ bind, numeric, ...rest }: KeyProps & { numeric?: boolean }): ReactNode {
  const typing = useTyping(spelledText(bind.node), (text) => {
    if (text.trim() === '') bind.set(undefined);
    else bind.set(numeric && /^(?:\d+(?:\.\d{0,2})?|\.\d+|0\.\d+)$/.test(text.trim()) ? Number(text) : text.trim());
  });
  return <InputField {...rest} {...typing} error={faultOf(bind)} title={bind.kind.schema.description} />;
}

const CODE = 'field-sizing-content max-h-80 resize-none! font-mono text-sm';

export function LinesKey({ bind, ...rest }: KeyProps): ReactNode {
  const typing = useTyping(bind.node?.items?.map(spelledText).join('\n') ?? spelledText(bind.node), (text) => {
    const lines = text.split('\n').filter((line) => line.trim() !== '');
    bind.set(lines.length > 0 ? lines : undefined);
  });
  return <TextAreaField {...rest} {...typing} error={faultOf(bind)} className={CODE} />;
}

/** A shell command, or an argument list in YAML. `empty` is written when the field is cleared. */
export function CommandKey({ bind, empty, ...rest }: KeyProps & { bind: PlacedBinding; empty?: string }): ReactNode {
  const { node, set } = bind;
  if (!node?.items) {
    return (
      <TemplateField
        kind="command"
        {...rest}
        error={faultOf(bind)}
        value={spelledText(node)}
        onChange={(text) => set(text === '' ? empty : text)}
      />
    );
  }
  const argv = node.items.map(spelledText);
  return (
    <div className="flex flex-col items-start gap-1 *:first:self-stretch">
      <YamlKey
        label={rest.label}
        bind={{ ...bind, node: { ...node, value: argv } }}
        hint="A list of arguments, run with no shell."
      />
      <TextButton className="text-sm" onClick={() => set(formatCommand(argv))}>
        Turn into a shell command
      </TextButton>
    </div>
  );
}

/** A map or a list, typed as YAML or JSON. Text that is neither stays in the field, marked, until it is. */
export function YamlKey({ bind, ...rest }: KeyProps & { bind: PlacedBinding }): ReactNode {
  const [typed, setTyped] = useState<string>();
  const [held, hold] = useHeld(bind.place, rest.label);
  const value = bind.node?.value ?? null;
  const field = useId();
  const onText = (text: string): void => {
    const { root, problems } = readSource(text);
    const isWhole = root && (root.value === null || (bind.node?.items ? root.items : root.entries));
    const fault =
      problems[0]?.message ?? (isWhole ? undefined : `It must be ${bind.node?.items ? 'a list' : bind.kind.expects}.`);
    setTyped(text);
    if (fault) flushTyping();
    hold(fault ? { text, fault } : undefined);
    if (root && !fault) applyTyping(field, () => bind.set(root.value ?? (bind.node?.items ? [] : undefined)));
  };
  return (
    <TextAreaField
      {...rest}
      error={held ? `Not in the plan yet. ${held.fault}` : faultOf(bind)}
      className={`${CODE} min-h-16`}
      value={typed ?? held?.text ?? (value === null ? '' : yamlText(value))}
      onChange={onText}
      onBlur={() => setTyped(undefined)}
    />
  );
}

interface ToggleKeyProps extends KeyProps {
  /** The labels of the default, which leaves the key out, and of the other choice. */
  choices: [usual: string, other: string];
  /** What the other choice writes. */
  other: Json;
}

export function ToggleKey({ label, bind, choices, other }: ToggleKeyProps): ReactNode {
  return (
    <div className="flex flex-col gap-1.5">
      <p className="caption">{label}</p>
      <Segmented
        label={label}
        value={choices[bind.node?.value === other ? 1 : 0]}
        options={choices.map((value) => ({ value, label: value }))}
        onChange={(chosen) => bind.set(chosen === choices[1] ? other : undefined)}
      />
    </div>
  );
}

export function More({ title, isSet, children }: { title: string; isSet: boolean; children: ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(isSet);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="cursor-pointer rounded-sm text-muted hover:text-ink">{title}</summary>
      {isOpen && <div className="my-3 flex flex-col gap-4">{children}</div>}
    </details>
  );
}

/** Keys that have no control, because they do not belong where they are. */
export function StrayKeys({ keys, onRemove }: { keys: string[]; onRemove: (key: string) => void }): ReactNode {
  if (keys.length === 0) return null;
  return (
    <SidebarSection title="Keys that do not belong">
      {keys.map((key) => (
        <p
          key={key}
          className="flex items-center justify-between rounded-lg border border-bad/60 py-0.5 pr-1 pl-2.5 font-mono text-sm"
        >
          <span className="truncate">{key}</span>
          <IconButton icon={X} label={`Remove ${key}`} onClick={() => onRemove(key)} />
        </p>
      ))}
    </SidebarSection>
  );
}
