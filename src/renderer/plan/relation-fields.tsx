// The inspector's controls for a task's edges.

import { Combobox } from '@base-ui/react/combobox';
import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { disconnect } from '../../shared/plan/edit/edits.ts';
import { IconButton } from '../ui/button.tsx';
import { SelectField } from '../ui/fields.tsx';
import { connectTasks, refusesCycle } from './graph-edits.ts';
import type { TaskFieldsProps } from './key-fields.tsx';
import { edit } from './store/editor.ts';

const MOST_OFFERED = 50;

export function Dependencies({ plan, task: { id, depends_on } }: Omit<TaskFieldsProps, 'bind'>): ReactNode {
  const tasks = plan.draft?.tasks ?? [];
  const others = tasks.map((other) => other.id).filter((other) => other !== id && !depends_on.includes(other));
  return (
    <div className="flex flex-col gap-1.5">
      <p className="caption">Depends on</p>
      <div className="flex flex-wrap items-center gap-1.5">
        {depends_on.map((other) => (
          <span key={other} className="flex h-6 max-w-full items-center rounded-full bg-selected pl-2.5 text-sm">
            <span className="truncate">{other}</span>
            <IconButton
              icon={X}
              label={`Remove the dependency on ${other}`}
              onClick={() => edit((source) => disconnect(source, other, id))}
            />
          </span>
        ))}
        {tasks.length + depends_on.length > 1 ? (
          <TaskPicker ids={others} onPick={(other) => connectTasks(other, id)} />
        ) : (
          <span className="text-muted">Nothing</span>
        )}
      </div>
    </div>
  );
}

function TaskPicker({ ids, onPick }: { ids: string[]; onPick: (id: string) => void }): ReactNode {
  const [typed, setTyped] = useState('');
  // An exact name comes first, so that Enter takes "api" and not "api-docs".
  const items = ids.includes(typed) ? [typed, ...ids.filter((id) => id !== typed)] : ids;
  return (
    <Combobox.Root<string>
      autoHighlight
      items={items}
      limit={MOST_OFFERED}
      value={null}
      onValueChange={(id) => id !== null && onPick(id)}
      inputValue={typed}
      onInputValueChange={(text, { reason }) => setTyped(reason === 'input-change' ? text : '')}
    >
      <Combobox.Input
        aria-label="Add a dependency"
        placeholder="+ Add"
        className="h-6 w-16 grow rounded-md px-1 placeholder:text-link not-focus:cursor-pointer"
      />
      <Combobox.Portal>
        <Combobox.Positioner align="start" sideOffset={4}>
          <Combobox.Popup className="w-48 rounded-lg border border-line-strong bg-raised p-1 shadow-popup">
            <Combobox.Empty className="px-2 py-1 text-muted empty:p-0">No other task matches.</Combobox.Empty>
            <Combobox.List className="max-h-56 overflow-y-auto">
              {(id: string) => (
                <Combobox.Item
                  key={id}
                  value={id}
                  className="truncate rounded-md px-2 py-1 data-highlighted:bg-selected"
                >
                  {id}
                </Combobox.Item>
              )}
            </Combobox.List>
          </Combobox.Popup>
        </Combobox.Positioner>
      </Combobox.Portal>
    </Combobox.Root>
  );
}

export function SessionField({ plan, task, bind }: TaskFieldsProps): ReactNode {
  const tasks = plan.draft?.tasks ?? [];
  const current = task.values.continue ?? '';
  const others = tasks.filter(({ id, kind }) => kind === 'agent' && id !== task.id);
  const choices = new Set(['', current, ...others.map(({ id }) => id)]);
  const choose = (id: string): void => {
    if (id === '' || !refusesCycle(id, task.id)) bind('continue').set(id || undefined);
  };
  return (
    <SelectField
      label="Session"
      hint="The agent remembers that task’s conversation."
      options={[...choices].map((id) => [id, id === '' ? 'A new session' : `Continue ${id}`])}
      value={current}
      onChange={choose}
    />
  );
}
