import { ChevronDown, CopyPlus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { describeAgent } from '../../shared/agents/describe.ts';
import { formatTokens } from '../../shared/format.ts';
import { agentNameOf } from '../../shared/plan/check-agents.ts';
import { formatCommand } from '../../shared/plan/command-line.ts';
import type { DraftTask } from '../../shared/plan/draft.ts';
import { removeTasks, renameTask, setTaskKeys } from '../../shared/plan/edit/edits.ts';
import { AGENT_TASK_KEYS, TASK_KEYS } from '../../shared/plan/keys.ts';
import { DEFAULT_AGENT, DEFAULT_TIMEOUT_S } from '../../shared/plan/plan.ts';
import { messageOf } from '../../shared/problem.ts';
import { IconButton } from '../ui/button.tsx';
import { Field, Input, Select } from '../ui/inputs.tsx';
import { Notice } from '../ui/notice.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { applyEdit, edit, type OpenPlan, select } from './editor.ts';
import { useFollow } from './focus.ts';
import { duplicateSelection } from './graph-edits.ts';
import { shapeOf } from './graph-shape.ts';
import { type Binding, Caption, CommandKey, More, StrayKeys, spelledText, TextKey, YamlKey } from './key-fields.tsx';
import { WithCode } from './problem-list.tsx';
import { PromptPreview } from './prompt-preview.tsx';
import { Dependencies, SessionField } from './relation-fields.tsx';
import { TemplateField } from './template-field.tsx';

const WORKSPACES = [
  { value: 'worktree', label: 'Own clone' },
  { value: 'none', label: 'In place' },
] as const;
const ON_FAILURE = [
  { value: 'fail', label: 'Fail the run' },
  { value: 'warn', label: 'Carry on' },
] as const;

interface TaskInspectorProps {
  plan: OpenPlan;
  task: DraftTask;
  /** Its index, which unlike its id outlasts a rename. The fields that keep half-typed text are keyed by it. */
  place: number;
}

export function TaskInspector({ plan, task, place }: TaskInspectorProps): ReactNode {
  const { id, kind, values, node } = task;
  const tasks = plan.draft?.tasks ?? [];
  const follow = useFollow();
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
      <div className="flex items-center gap-1">
        <h2 className="grow truncate font-semibold text-lg">{id}</h2>
        <KindSelect task={task} />
        <IconButton icon={CopyPlus} label="Duplicate the task" onClick={() => follow(duplicateSelection)} />
        <IconButton
          icon={Trash2}
          label="Delete the task"
          onClick={() => follow(() => edit((source) => removeTasks(source, new Set([id]))))}
        />
      </div>
      <div key={`name ${place}`} className="grid grid-cols-2 gap-2">
        <IdField id={id} />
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
          <div className="flex flex-col gap-2">
            <TemplateField
              label="Prompt"
              kind="prompt"
              value={spelledText(bind('prompt').node)}
              onChange={bind('prompt').set}
              placeholder="What should the agent do? Type {{ for an earlier task’s result."
            />
            <More title="As the agent will get it" isSet={false}>
              {plan.draft && <PromptPreview draft={plan.draft} task={task} agent={agent} />}
            </More>
          </div>
        </>
      ) : (
        <CommandKey
          key={`run ${place}`}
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
      <Dependencies id={id} shape={shapeOf(plan.draft)} />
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
      <div key={`limits ${place}`} className="grid grid-cols-2 gap-2">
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
        <div key={`more ${place}`} className="flex flex-col gap-2">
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

/** The text is carried over, between `prompt` and `run`. */
function KindSelect({ task: { id, kind, values } }: { task: DraftTask }): ReactNode {
  const changes =
    kind === 'agent'
      ? {
          ...Object.fromEntries(['prompt', ...AGENT_TASK_KEYS].map((key) => [key, undefined])),
          run: values.prompt ?? '',
        }
      : { run: undefined, prompt: formatCommand(values.run ?? '') };
  return (
    <span className="relative mr-1 flex shrink-0 items-center text-muted">
      <select
        aria-label="Kind of task"
        className="field-sizing-content h-5.5 cursor-pointer appearance-none rounded-full bg-selected pr-5.5 pl-2.5 text-xs"
        value={kind}
        onChange={() => edit((source) => setTaskKeys(source, id, changes))}
      >
        <option value="agent">agent task</option>
        <option value="command">command</option>
      </select>
      <ChevronDown className="pointer-events-none absolute right-1.5 size-3" />
    </span>
  );
}

/** Applied on Enter or on leaving the field: halfway through a word, the id could be another task's. */
function IdField({ id }: { id: string }): ReactNode {
  const [typed, setTyped] = useState<string>();
  const [error, setError] = useState<string>();
  const rename = (): void => {
    setError(undefined);
    if (typed === undefined) return;
    try {
      applyEdit((source) => renameTask(source, id, typed.trim()));
      select([typed.trim()]);
      setTyped(undefined);
    } catch (fault) {
      setError(messageOf(fault));
    }
  };
  return (
    <Field label="Id" error={error}>
      {(control) => (
        <Input
          {...control}
          name="id"
          value={typed ?? id}
          onChange={({ target }) => setTyped(target.value)}
          onBlur={rename}
          onKeyDown={({ key }) => key === 'Enter' && rename()}
        />
      )}
    </Field>
  );
}
