import { type ReactNode, useState } from 'react';
import { defaultHarnesses, HARNESSES, type Harness } from '../../shared/agents/harnesses.ts';
import type { JsonObject } from '../../shared/json.ts';
import { ID_PATTERN } from '../../shared/plan/keys.ts';
import { type Problem, toProblem } from '../../shared/problem.ts';
import { SCOPES, type Scope } from '../../shared/scope.ts';
import type { AgentsListing } from '../../shared/window/agents.ts';
import { request } from '../state/bridge.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Field, Input, Select, TextArea } from '../ui/inputs.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { commandHint, HARNESS_CHOICES } from './agent-fields.tsx';
import { changesOf, NO_EDITS } from './form.ts';
import { agentNames, fileName, SCOPE_LABELS } from './places.ts';
import { readAgentsPage, useAgentsPage } from './store.ts';

export function AddAgentDialog({ listing, onClose }: { listing: AgentsListing; onClose: () => void }): ReactNode {
  const [typedName, setName] = useState('');
  const [harness, setHarness] = useState(defaultHarnesses(listing.installed).reader);
  const [command, setCommand] = useState('');
  const [scope, setScope] = useState<Scope>('project');
  const [problem, setProblem] = useState<Problem>();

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
    try {
      await request('agents.save', { scope, name, keys, env: {} });
      onClose();
      await readAgentsPage();
      useAgentsPage.setState({ selected: name });
    } catch (error) {
      setProblem(toProblem(error));
    }
  }

  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" disabled={!isComplete}>
        Add
      </Button>
    </>
  );
  return (
    <Dialog title="Add an agent" onClose={onClose} onSubmit={add} actions={actions}>
      <Field label="Name" hint="What a task’s agent key will say." error={nameError}>
        {(control) => (
          <Input {...control} value={typedName} placeholder="tester" onChange={({ target }) => setName(target.value)} />
        )}
      </Field>
      <div className="grid grid-cols-2 gap-3">
        <Field label="Harness">
          {(control) => (
            <Select {...control} value={harness} onChange={({ target }) => setHarness(target.value as Harness)}>
              {Object.entries(HARNESS_CHOICES).map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </Select>
          )}
        </Field>
        <Field label="Save for">
          {(control) => (
            <Select {...control} value={scope} onChange={({ target }) => setScope(target.value as Scope)}>
              {SCOPES.map((each) => (
                <option key={each} value={each}>
                  {SCOPE_LABELS[each]} ({fileName(listing, each)})
                </option>
              ))}
            </Select>
          )}
        </Field>
      </div>
      {template && (
        <Field label="Command" hint={commandHint(harness)}>
          {(control) => (
            <TextArea
              {...control}
              rows={3}
              className="font-mono text-sm"
              placeholder={template.placeholder}
              value={command}
              onChange={({ target }) => setCommand(target.value)}
            />
          )}
        </Field>
      )}
      {problem && <ProblemNotice title="Could not add the agent" problem={problem} />}
    </Dialog>
  );
}
