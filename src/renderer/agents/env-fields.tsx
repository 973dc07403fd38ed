// The page never has a saved value, so a variable can be set, replaced or removed, but not read.
import { Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button, IconButton } from '../ui/button.tsx';
import { Input } from '../ui/inputs.tsx';
import { FormSection } from './agent-fields.tsx';
import type { Edits } from './form.ts';

interface EnvFieldsProps {
  /** The repository's file, if that is the one being edited. */
  sharedFile: string | undefined;
  saved: string[];
  /** Beside the repository's, those that the user has for this project. */
  own: string[];
  edits: Edits;
  onChange: (edits: Partial<Edits>) => void;
}

export function EnvFields({ sharedFile, saved: inFile, own, edits, onChange }: EnvFieldsProps): ReactNode {
  const saved = [...inFile, ...own];
  const changes = edits.env;
  const [typed, setTyped] = useState('');
  const [added, setAdded] = useState<string>();
  const values = new Map(Object.entries(changes));
  const names = [...new Set([...saved, ...values.keys()])].filter((name) => values.get(name) !== null);
  /** `null` removes a saved variable, and `undefined` takes back the change. */
  const set = (name: string, value: string | null | undefined): void => {
    const { [name]: _earlier, ...others } = changes;
    onChange({ env: value === undefined ? others : { ...changes, [name]: value } });
  };
  const placeOf = (name: string): string => {
    if (!sharedFile) return '';
    if (!own.includes(name)) return ` in ${sharedFile}`;
    return inFile.includes(name) ? ` for you, and in ${sharedFile}` : ' for you only';
  };
  const fresh = typed.trim();
  const canAdd = /^[^=\s]+$/.test(fresh) && !names.includes(fresh);
  const add = (): void => {
    if (!canAdd) return;
    set(fresh, '');
    setAdded(fresh);
    setTyped('');
  };

  return (
    <FormSection title="Environment">
      <p className="-mt-2 text-muted text-sm">
        Values are never shown or logged, but the file holds them as plain text.
        {sharedFile && !edits.sharesEnv && ' What you type here is saved under “Only me”, outside the repository.'}
      </p>
      {names.map((name) => (
        <div key={name} className="grid grid-cols-[14rem_1fr_auto] items-center gap-2">
          <span className="truncate font-mono text-sm" title={name}>
            {name}
          </span>
          <Input
            type="password"
            aria-label={`Value of ${name}`}
            autoFocus={name === added}
            placeholder={
              saved.includes(name) && !values.has(name) ? `Set${placeOf(name)}. Type to replace it.` : 'Empty'
            }
            value={values.get(name) ?? ''}
            onChange={({ target: { value } }) => set(name, value === '' && saved.includes(name) ? undefined : value)}
          />
          <IconButton
            icon={X}
            label={`Remove ${name}`}
            onClick={() => set(name, saved.includes(name) ? null : undefined)}
          />
        </div>
      ))}
      <div className="flex gap-2">
        <Input
          aria-label="New variable"
          className="max-w-56 font-mono text-sm"
          placeholder="VARIABLE_NAME"
          spellCheck={false}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={({ key }) => key === 'Enter' && add()}
        />
        <Button icon={Plus} disabled={!canAdd} onClick={add}>
          Add variable
        </Button>
      </div>
      {sharedFile && [...values.values()].some((value) => value !== null) && (
        <label className="flex items-center gap-2 self-start">
          <input
            type="checkbox"
            className="size-3.5 accent-action"
            checked={edits.sharesEnv ?? false}
            onChange={({ target }) => onChange({ sharesEnv: target.checked })}
          />
          These are not secret: write them to {sharedFile}
        </label>
      )}
    </FormSection>
  );
}
