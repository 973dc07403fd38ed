// The page never has a saved value, so a variable can be set, replaced or removed, but not read.
import { Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Scope } from '../../shared/scope.ts';
import type { AgentChanges } from '../../shared/window/agents.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Input } from '../ui/inputs.tsx';
import { FormSection } from './agent-fields.tsx';

interface EnvFieldsProps {
  scope: Scope;
  saved: string[];
  changes: AgentChanges['env'];
  onChange: (changes: AgentChanges['env']) => void;
}

export function EnvFields({ scope, saved, changes, onChange }: EnvFieldsProps): ReactNode {
  const [typed, setTyped] = useState('');
  const [added, setAdded] = useState<string>();
  const values = new Map(Object.entries(changes));
  const names = [...new Set([...saved, ...values.keys()])].filter((name) => values.get(name) !== null);
  /** `null` removes a saved variable, and `undefined` takes back the change. */
  const set = (name: string, value: string | null | undefined): void => {
    const { [name]: _earlier, ...others } = changes;
    onChange(value === undefined ? others : { ...changes, [name]: value });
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
        {scope === 'project' && ' Keep secrets under “Only me”.'}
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
            placeholder={saved.includes(name) && !values.has(name) ? 'Set. Type to replace it.' : 'Empty'}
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
    </FormSection>
  );
}
