// Inspector controls for one key of a map in the plan. Each writes to the text as you type.
import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { stringify } from 'yaml';
import type { Json } from '../../shared/json.ts';
import { formatCommand } from '../../shared/plan/command-line.ts';
import type { TASK_KEYS } from '../../shared/plan/keys.ts';
import { type Field as Kind, readValue } from '../../shared/yaml/fields.ts';
import { readSource, type SourceNode } from '../../shared/yaml/source.ts';
import { IconButton, TextButton } from '../ui/button.tsx';
import { Field, Input, TextArea } from '../ui/inputs.tsx';
import { SidebarSection } from '../ui/sidebar.tsx';
import { applyTyping } from './store/editor.ts';
import { TemplateField } from './template-field.tsx';

export interface Binding {
  node: SourceNode | undefined;
  kind: Kind;
  /** `undefined` removes the key. */
  set: (value: Json | undefined) => void;
}

export type BindTask = (key: keyof typeof TASK_KEYS) => Binding;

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

/** While a field has the focus it shows what was typed, which may be on its way to another spelling. */
export function useTyping(value: string, onText: (text: string) => void) {
  const [typed, setTyped] = useState<string>();
  return {
    value: typed ?? value,
    onBlur: () => setTyped(undefined),
    onChange: ({ target }: { target: { value: string } }) => {
      const text = target.value;
      setTyped(text);
      applyTyping(target, () => onText(text));
    },
  };
}

export function TextKey({
  label,
  bind,
  placeholder,
  hint,
  numeric = false,
}: KeyProps & { numeric?: boolean }): ReactNode {
  const typing = useTyping(spelledText(bind.node), (text) => {
    if (text.trim() === '') bind.set(undefined);
    else bind.set(numeric && /^(?:\d+(?:\.\d{0,2})?|\.\d+|0\.\d+)$/.test(text.trim()) ? Number(text) : text.trim());
  });
  return (
    <Field label={label} hint={hint} error={faultOf(bind)}>
      {(control) => <Input {...control} {...typing} title={bind.kind.schema.description} placeholder={placeholder} />}
    </Field>
  );
}

const CODE = 'field-sizing-content max-h-80 resize-none! font-mono text-sm';

export function LinesKey({ label, bind, placeholder, hint }: KeyProps): ReactNode {
  const typing = useTyping(bind.node?.items?.map(spelledText).join('\n') ?? spelledText(bind.node), (text) => {
    const lines = text.split('\n').filter((line) => line.trim() !== '');
    bind.set(lines.length > 0 ? lines : undefined);
  });
  return (
    <Field label={label} hint={hint} error={faultOf(bind)}>
      {(control) => <TextArea {...control} {...typing} className={CODE} placeholder={placeholder} />}
    </Field>
  );
}

/** A shell command, or an argument list in YAML. `empty` is written when the field is cleared. */
export function CommandKey({ label, bind, placeholder, hint, empty }: KeyProps & { empty?: string }): ReactNode {
  const { node, set } = bind;
  if (!node?.items) {
    return (
      <TemplateField
        kind="command"
        {...{ label, placeholder, hint }}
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
        label={label}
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
export function YamlKey({ label, bind, placeholder, hint }: KeyProps): ReactNode {
  const [typed, setTyped] = useState<{ text: string; error?: string }>();
  const value = bind.node?.value ?? null;
  const onText = (field: HTMLTextAreaElement): void => {
    const text = field.value;
    const { root, problems } = readSource(text);
    const isWhole = root && (root.value === null || (bind.node?.items ? root.items : root.entries));
    const fault =
      problems[0]?.message ?? (isWhole ? undefined : `It must be ${bind.node?.items ? 'a list' : bind.kind.expects}.`);
    setTyped({ text, error: fault && `Not in the plan yet. ${fault}` });
    if (root && !fault) applyTyping(field, () => bind.set(root.value ?? (bind.node?.items ? [] : undefined)));
  };
  return (
    <Field label={label} hint={hint} error={typed?.error ?? faultOf(bind)}>
      {(control) => (
        <TextArea
          {...control}
          className={`${CODE} min-h-16`}
          placeholder={placeholder}
          value={
            typed?.text ??
            (value === null ? '' : stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd())
          }
          onChange={({ target }) => onText(target)}
          onBlur={() => typed?.error || setTyped(undefined)}
        />
      )}
    </Field>
  );
}

export function Caption({ children }: { children: string }): ReactNode {
  return <p className="font-semibold text-muted text-xs uppercase tracking-wider">{children}</p>;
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
