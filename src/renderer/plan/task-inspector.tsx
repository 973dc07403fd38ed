import { Trash2, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { describeAgent } from '../../shared/agents/describe.ts';
import { formatTokens } from '../../shared/format.ts';
import { agentNameOf } from '../../shared/plan/check-agents.ts';
import type { DraftTask } from '../../shared/plan/draft.ts';
import { disconnect, removeTasks, renameTask, setTaskKeys } from '../../shared/plan/edit/edits.ts';
import { AGENT_TASK_KEYS, TASK_KEYS } from '../../shared/plan/keys.ts';
import { DEFAULT_AGENT, DEFAULT_TIMEOUT_S } from '../../shared/plan/plan.ts';
import { messageOf } from '../../shared/problem.ts';
import { IconButton } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { Field, Input, Select } from '../ui/inputs.tsx';
import { Notice } from '../ui/notice.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { applyEdit, edit, type OpenPlan, select } from './editor.ts';
import { connectTasks, refusesCycle } from './graph-edits.ts';
import { type Binding, Caption, CommandKey, More, StrayKeys, TextKey, YamlKey } from './key-fields.tsx';
import { WithCode } from './problem-list.tsx';
import { PromptField } from './prompt-field.tsx';

const WORKSPACES = [
  { value: 'worktree', label: 'Own clone' },
  { value: 'none', label: 'In place' },
] as const;
const ON_FAILURE = [
  { value: 'fail', label: 'Fail the run' },
  { value: 'warn', label: 'Carry on' },
] as const;

export function TaskInspector({ plan, task }: { plan: OpenPlan; task: DraftTask }): ReactNode {
  const { id, kind, values, node } = task;
  const tasks = plan.draft?.tasks ?? [];
  const agentName = agentNameOf(task);
  const agent = plan.agents.find(({ name }) => name === agentName);
  const bind = (key: keyof typeof TASK_KEYS): Binding => ({
    node: node.entries?.get(key),
    kind: TASK_KEYS[key],
    set: (value) => edit((source) => setTaskKeys(source, id, { [key]: value }), JSON.stringify([id, key])),
  });
  const foreign: readonly string[] = kind === 'agent' ? ['run'] : ['prompt', ...AGENT_TASK_KEYS];
  const stray = [...(node.entries ?? [])].filter(
    ([key, { value }]) => !Object.hasOwn(TASK_KEYS, key) || (foreign.includes(key) && value !== null),
  );
  const problems = plan.problems.filter((problem) => problem.task === id);

  return (
    <div className="flex flex-col gap-4">
      <div className="flex items-center gap-2">
        <h2 className="grow truncate font-semibold text-lg">{id}</h2>
        <Chip>{kind === 'agent' ? 'agent task' : 'command'}</Chip>
        <IconButton
          icon={Trash2}
          label="Delete the task"
          onClick={() => edit((source) => removeTasks(source, new Set([id])))}
        />
      </div>
      <div className="grid grid-cols-2 gap-2">
        <IdField key={id} id={id} />
        <TextKey label="Role" bind={bind('role')} placeholder="A short title" />
      </div>
      {kind === 'agent' ? (
        <>
          <Field label="Agent">
            {(control) => (
              <Select
                {...control}
                value={agentName}
                onChange={({ target }) => bind('agent').set(target.value === DEFAULT_AGENT ? undefined : target.value)}
              >
                {!agent && <option value={agentName}>{agentName} (unknown)</option>}
                {plan.agents.map((each) => (
                  <option key={each.name} value={each.name}>
                    {each.name} · {describeAgent(each)}
                  </option>
                ))}
              </Select>
            )}
          </Field>
          <PromptField bind={bind('prompt')} taskIds={tasks.map((each) => each.id)} />
        </>
      ) : (
        <CommandKey
          label="Command"
          bind={bind('run')}
          empty=""
          placeholder="npm test"
          hint="Run by the shell. Its output is the task’s text."
        />
      )}
      {problems.map(({ severity, message, fix, line }) => (
        <Notice key={line + message} tone={severity === 'error' ? 'bad' : 'warn'} title={message.replaceAll('`', '')}>
          {fix && (
            <p>
              <WithCode text={fix} />
            </p>
          )}
        </Notice>
      ))}
      <StrayKeys
        keys={stray.map(([key]) => key)}
        onRemove={(key) => edit((source) => setTaskKeys(source, id, { [key]: undefined }))}
      />
      <Dependencies task={task} tasks={tasks} />
      <div className="flex flex-col gap-1.5">
        <Caption>Workspace</Caption>
        <Segmented
          label="Workspace"
          value={values.isolation ?? 'worktree'}
          options={WORKSPACES}
          onChange={(value) => bind('isolation').set(value === 'none' ? value : undefined)}
        />
      </div>
      <div className="flex flex-col gap-1.5">
        <Caption>If it fails</Caption>
        <Segmented
          label="If it fails"
          value={values.required === false ? 'warn' : 'fail'}
          options={ON_FAILURE}
          onChange={(value) => bind('required').set(value === 'warn' ? false : undefined)}
        />
      </div>
      <div className="grid grid-cols-2 gap-2">
        {kind === 'agent' && (
          <TextKey
            numeric
            label="Reserve"
            bind={bind('reserve_tokens')}
            placeholder={agent && `${formatTokens(agent.reserve_tokens)} tokens`}
          />
        )}
        <TextKey
          numeric
          label="Timeout"
          bind={bind('timeout_s')}
          placeholder={`${agent?.timeout_s ?? DEFAULT_TIMEOUT_S} s`}
        />
      </div>
      {kind === 'agent' && (
        <div className="flex flex-col gap-2">
          <More title="Answer schema" isSet={values.schema !== undefined}>
            <YamlKey
              label="Schema"
              bind={bind('schema')}
              placeholder={'type: object\nrequired: [routes]'}
              hint={`Later tasks can use {{${id}.value.path}}.`}
            />
          </More>
          <More title="Continue a session" isSet={values.continue !== undefined}>
            <SessionField task={task} tasks={tasks} bind={bind('continue')} />
          </More>
        </div>
      )}
    </div>
  );
}

/** Applied on Enter or on leaving the field: halfway through a word, the id could be another task's. */
function IdField({ id }: { id: string }): ReactNode {
  const [typed, setTyped] = useState(id);
  const [error, setError] = useState<string>();
  const rename = (): void => {
    setError(undefined);
    if (typed.trim() === id) return;
    try {
      applyEdit((source) => renameTask(source, id, typed.trim()));
      select([typed.trim()]);
    } catch (fault) {
      setError(messageOf(fault));
    }
  };
  return (
    <Field label="Id" error={error}>
      {(control) => (
        <Input
          {...control}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onBlur={rename}
          onKeyDown={({ key }) => key === 'Enter' && rename()}
        />
      )}
    </Field>
  );
}

interface RelationProps {
  task: DraftTask;
  tasks: readonly DraftTask[];
}

function Dependencies({ task: { id, depends_on }, tasks }: RelationProps): ReactNode {
  const others = tasks.filter((other) => other.id !== id && !depends_on.includes(other.id));
  return (
    <div className="flex flex-col gap-1.5">
      <Caption>Depends on</Caption>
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
        {others.length > 0 && (
          <select
            aria-label="Add a dependency"
            className="h-6 w-12 cursor-pointer appearance-none rounded-md bg-panel px-0.5 text-link"
            value=""
            onChange={({ target }) => connectTasks(target.value, id)}
          >
            <option value="" hidden>
              + Add
            </option>
            {others.map((other) => (
              <option key={other.id} value={other.id} className="text-ink">
                {other.id}
              </option>
            ))}
          </select>
        )}
        {others.length + depends_on.length === 0 && <span className="text-muted">Nothing</span>}
      </div>
    </div>
  );
}

function SessionField({ task, tasks, bind }: RelationProps & { bind: Binding }): ReactNode {
  const current = task.values.continue ?? '';
  const choices = new Set([
    '',
    current,
    ...tasks.filter(({ id, kind }) => kind === 'agent' && id !== task.id).map(({ id }) => id),
  ]);
  const choose = (id: string): void => {
    if (id === '' || !refusesCycle(id, task.id)) bind.set(id || undefined);
  };
  return (
    <Field label="Session" hint="The agent remembers that task’s conversation.">
      {(control) => (
        <Select {...control} value={current} onChange={({ target }) => choose(target.value)}>
          {[...choices].map((id) => (
            <option key={id} value={id}>
              {id === '' ? 'A new session' : `Continue ${id}`}
            </option>
          ))}
        </Select>
      )}
    </Field>
  );
}
