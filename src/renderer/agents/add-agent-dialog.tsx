import { type ReactNode, useState } from 'react';
import { defaultHarnesses, HARNESSES, type Harness } from '../../shared/agents/harnesses.ts';
import type { JsonObject } from '../../shared/json.ts';
import { ID_PATTERN } from '../../shared/plan/keys.ts';
import type { AgentsListing } from '../../shared/window/agents.ts';
import { CONFIG_SCOPES, type ConfigScope } from '../../shared/window/agents.ts';
import { request } from '../state/bridge.ts';
import { InputField, SelectField, TextAreaField } from '../ui/fields.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { commandHint, HARNESS_CHOICES } from './agent-fields.tsx';
import { changesOf, NO_EDITS } from './form.ts';
import { agentNames, fileName, SCOPE_LABELS } from './places.ts';
import { readAgentsPage, useAgentsPage } from './store.ts';

export function AddAgentDialog({ listing, onClose }: { listing: AgentsListing; onClose: () => void }): ReactNode {
  const [typedName, setName] = useState('');
  const [harness, setHarness] = useState(defaultHarnesses(listing.installed).reader);
  const [command, setCommand] = useState('');
  const [scope, setScope] = useState<ConfigScope>('project');

  const { template } = HARNESSES[harness];
  const name = typedName.trim();
  const isTaken = agentNames(listing).includes(name);
  const nameError = isTaken
    ? 'There is an agent of that name already.'
    : name !== '' && !ID_PATTERN.test(name)
      ? 'Use only letters, digits, - and _.'
      : undefined;
  const isComplete = name !== '' && !nameError && (!template || command.trim() !== '');

  async function add(): Promise<void> {
    const texts = { harness, cmd_template: template ? command : '' };
    const keys: JsonObject = changesOf(undefined, { ...NO_EDITS, texts }).keys;
    await request('agents.save', { scope, name, keys, env: {} });
    onClose();
    await readAgentsPage();
    useAgentsPage.setState({ selected: name });
  }

  return (
    <FormDialog
      title="Add an agent"
      onClose={onClose}
      action="Add"
      failure="Could not add the agent"
      canSubmit={isComplete}
      onSubmit={add}
    >
      <InputField
        label="Name"
        hint="What a task’s agent key will say."
        error={nameError}
        placeholder="tester"
        value={typedName}
        onChange={setName}
      />
      <div className="grid grid-cols-2 gap-3">
        <SelectField
          label="Harness"
          options={Object.entries(HARNESS_CHOICES)}
          value={harness}
          onChange={(chosen) => setHarness(chosen as Harness)}
        />
        <SelectField
          label="Save for"
          options={CONFIG_SCOPES.map((each) => [each, `${SCOPE_LABELS[each]} (${fileName(listing, each)})`])}
          value={scope}
          onChange={(chosen) => setScope(chosen as ConfigScope)}
        />
      </div>
      {template && (
        <TextAreaField
          label="Command"
          hint={commandHint(harness)}
          rows={3}
          className="font-mono text-sm"
          placeholder={template.placeholder}
          value={command}
          onChange={setCommand}
        />
      )}
    </FormDialog>
  );
}
