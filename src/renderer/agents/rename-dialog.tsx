import { type ReactNode, useState } from 'react';
import { listNames } from '../../shared/text.ts';
import { CONFIG_SCOPES } from '../../shared/window/agents.ts';
import { request } from '../state/bridge.ts';
import { refreshProject } from '../state/project.ts';
import { InputField } from '../ui/fields.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { toast } from '../ui/toast.tsx';
import { editsKey, readAgentsPage, setEdits, useAgentsPage } from './store.ts';

export function RenameDialog({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const [typed, setTyped] = useState(name);

  const to = typed.trim();

  async function rename(): Promise<void> {
    const { changed, left } = await request('agents.rename', { name, to });
    for (const scope of CONFIG_SCOPES) {
      setEdits(scope, to, useAgentsPage.getState().edits.get(editsKey(scope, name)));
      setEdits(scope, name, undefined);
    }
    onClose();
    await readAgentsPage();
    useAgentsPage.setState({ selected: to });
    const notes = [
      changed.length > 0 && `Also in ${listNames(changed)}.`,
      left.length > 0 && `Not in ${listNames(left)}: not readable as a plan, or not writable.`,
    ];
    toast(`Renamed ${name} to ${to}`, notes.filter(Boolean).join('\n'));
    void refreshProject();
  }

  return (
    <FormDialog
      title={`Rename ${name}`}
      description="It changes in each config file that has it, and in this project’s plans. Scripts, and other projects’ plans, keep the old name."
      onClose={onClose}
      action="Rename"
      failure={`Could not rename ${name}`}
      canSubmit={to !== '' && to !== name}
      onSubmit={rename}
    >
      <InputField label="New name" value={typed} onChange={setTyped} onFocus={({ target }) => target.select()} />
    </FormDialog>
  );
}
