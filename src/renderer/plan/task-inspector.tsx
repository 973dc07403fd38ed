import { ChevronDown, CopyPlus, Trash2 } from 'lucide-react';
import { type ReactNode, startTransition, useEffect, useState } from 'react';
import type { DraftTask } from '../../shared/plan/draft.ts';
import { renameTask, setTaskKeys } from '../../shared/plan/edit/edits.ts';
import { TASK_KEYS } from '../../shared/plan/keys.ts';
import { DEFAULT_AGENT } from '../../shared/plan/plan.ts';
import { namedAgent } from '../../shared/plan/validate-agents.ts';
import { messageOf } from '../../shared/problem.ts';
import { isExtensionKey } from '../../shared/yaml/fields.ts';
import { agentOptions } from '../ui/agent-options.ts';
import { IconButton } from '../ui/button.tsx';
import { InputField, SelectField } from '../ui/fields.tsx';
import { Notice } from '../ui/notice.tsx';
import { changeKind, foreignKeys } from './change-kind.ts';
import { useFollow } from './focus.ts';
import { deleteSelection, duplicateSelection } from './graph-edits.ts';
import { CommandKey, More, StrayKeys, spelledText, type TaskFieldsProps, TextKey } from './key-fields.tsx';
import { WithCode } from './problem-list.tsx';
import { PromptPreview } from './prompt-preview.tsx';
import { Dependencies } from './relation-fields.tsx';
import { applyEdit, edit, type OpenPlan, select, useEditor } from './store/editor.ts';
import { useHeld } from './store/held.ts';
import { TaskSettings } from './task-settings.tsx';
import { TemplateField } from './template-field.tsx';

interface TaskInspectorProps {
  plan: OpenPlan;
  task: DraftTask;
  /** Its index, which unlike its id outlasts a rename. The fields that keep half-typed text are keyed by it. */
  place: number;
}

const KINDS = { agent: 'agent task', command: 'command', approval: 'approval' };

export function TaskInspector({ plan, task, place }: TaskInspectorProps): ReactNode {
  const { id, kind, node } = task;
  const follow = useFollow();
  const bind: TaskFieldsProps['bind'] = (key) => ({
    node: node.entries?.get(key),
    kind: TASK_KEYS[key],
    place: { task: id, key },
    set: (value) => edit((source) => setTaskKeys(source, id, { [key]: value }), JSON.stringify([id, key])),
  });
  const foreign = foreignKeys(kind);
  const stray = [...(node.entries ?? [])].filter(
    ([key, { value }]) =>
      !(Object.hasOwn(TASK_KEYS, key) || isExtensionKey(key)) || (foreign.includes(key) && value !== null),
  );
  const problems = plan.problems.filter((problem) => problem.task === id);

  return (
    <div className="flex flex-col gap-4">
      <div className="flex items-center gap-1">
        <h2 className="grow truncate font-semibold text-lg">{id}</h2>
        <KindSelect task={task} />
        <IconButton icon={CopyPlus} label="Duplicate the task" onClick={() => follow(duplicateSelection)} />
        <IconButton icon={Trash2} label="Delete the task" onClick={() => follow(deleteSelection)} />
      </div>
      <div key={`name ${place}`} className="grid grid-cols-2 gap-2">
        <IdField id={id} />
        <TextKey label="Role" bind={bind('role')} placeholder="A short title" />
      </div>
      {kind === 'agent' && <AgentBody plan={plan} task={task} bind={bind} />}
      {kind === 'command' && (
        <CommandKey
          key={`run ${place}`}
          label="Command"
          bind={bind('run')}
          empty=""
          placeholder="npm test"
          hint="Run by the shell. Its output is the task’s text."
        />
      )}
      {kind === 'approval' && (
        <TemplateField
          label="Question"
          kind="prompt"
          value={spelledText(bind('approval').node)}
          onChange={bind('approval').set}
          placeholder="Is the design good enough to build?"
          hint="Its dependents wait until you approve."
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
      <AfterDragFrames key={`rest ${place}`}>
        <Dependencies plan={plan} task={task} />
        <TaskSettings plan={plan} task={task} bind={bind} />
      </AfterDragFrames>
    </div>
  );
}

const DRAG_FRAMES_MS = 80;

/** When a drag selects the task, these fields come a few frames after the others, so that no one frame makes them all. */
function AfterDragFrames({ children }: { children: ReactNode }): ReactNode {
  const [isShown, setShown] = useState(() => !useEditor.getState().byDrag);
  useEffect(() => {
    const timer = setTimeout(() => startTransition(() => setShown(true)), DRAG_FRAMES_MS);
    return () => clearTimeout(timer);
  }, []);
  return isShown && children;
}

function AgentBody({ plan, task, bind }: TaskFieldsProps): ReactNode {
  const name = task.values.agent ?? DEFAULT_AGENT;
  const agent = plan.agents.find((each) => each.name === namedAgent(task));
  const isListed = Array.isArray(task.values.best_of);
  return (
    <>
      <SelectField
        label="Agent"
        hint={isListed ? 'Not used: “Best of” lists the agents.' : undefined}
        options={agentOptions(plan.agents, name, { described: true })}
        value={name}
        onChange={(chosen) => bind('agent').set(chosen === DEFAULT_AGENT ? undefined : chosen)}
      />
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
  );
}

function KindSelect({ task: { id, kind } }: { task: DraftTask }): ReactNode {
  return (
    <span className="relative mr-1 flex shrink-0 items-center text-muted">
      <select
        aria-label="Kind of task"
        className="field-sizing-content h-5.5 cursor-pointer appearance-none rounded-full bg-selected pr-5.5 pl-2.5 text-xs"
        value={kind}
        onChange={({ target }) => changeKind(id, target.value as DraftTask['kind'])}
      >
        {Object.entries(KINDS).map(([value, words]) => (
          <option key={value} value={value}>
            {words}
          </option>
        ))}
      </select>
      <ChevronDown className="pointer-events-none absolute right-1.5 size-3" />
    </span>
  );
}

/** Applied on Enter or on leaving the field: halfway through a word, the id could be another task's. */
function IdField({ id }: { id: string }): ReactNode {
  const [typed, setTyped] = useState<string>();
  const [held, hold] = useHeld({ task: id, key: 'id' }, 'Id');
  const rename = (): void => {
    if (typed === undefined) return;
    hold();
    try {
      applyEdit((source) => renameTask(source, id, typed.trim()));
      select([typed.trim()]);
      setTyped(undefined);
    } catch (fault) {
      hold({ text: typed, fault: messageOf(fault) });
    }
  };
  return (
    <InputField
      label="Id"
      error={held?.fault}
      name="id"
      value={typed ?? held?.text ?? id}
      onChange={setTyped}
      onBlur={rename}
      onKeyDown={({ key }) => key === 'Enter' && rename()}
    />
  );
}
