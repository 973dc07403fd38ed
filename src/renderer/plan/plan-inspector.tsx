import { CopyPlus, Trash2 } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { formatTokens, plural } from '../../shared/format.ts';
import { formatCommand } from '../../shared/plan/command-line.ts';
import { setPlanKeys, setSectionKeys } from '../../shared/plan/edit/edits.ts';
import { BUDGET_KEYS, PLAN_KEYS } from '../../shared/plan/keys.ts';
import { DEFAULT_CONCURRENCY, DEFAULT_CONTEXT_LIMIT } from '../../shared/plan/plan.ts';
import { listNames } from '../../shared/text.ts';
import { isExtensionKey } from '../../shared/yaml/fields.ts';
import { Button } from '../ui/button.tsx';
import { Sidebar } from '../ui/sidebar.tsx';
import { WITH_COUNT } from './check-fields.tsx';
import { useFollow } from './focus.ts';
import { deleteSelection, duplicateSelection } from './graph-edits.ts';
import {
  type Binding,
  CommandKey,
  LinesKey,
  More,
  type PlacedBinding,
  StrayKeys,
  TextKey,
  ToggleKey,
  YamlKey,
} from './key-fields.tsx';
import { edit, type OpenPlan, useAfterDrag, useEditor } from './store/editor.ts';
import { heldIn } from './store/held.ts';
import { TaskInspector } from './task-inspector.tsx';

/** The selected task's keys or, with none selected, the plan's or `otherwise`. */
export function Inspector({ plan, otherwise }: { plan: OpenPlan; otherwise?: ReactNode }): ReactNode {
  return <Fields plan={plan} otherwise={otherwise} selected={useAfterDrag(useEditor((editor) => editor.selected))} />;
}

const Fields = memo(function Fields({
  plan,
  selected,
  otherwise,
}: {
  plan: OpenPlan;
  selected: string[];
  otherwise?: ReactNode;
}): ReactNode {
  const follow = useFollow();
  const tasks = plan.draft?.tasks ?? [];
  const index = tasks.findIndex(({ id }) => id === selected[0]);
  const task = tasks[index];
  return (
    <Sidebar label="Inspector" side="right">
      {selected.length > 1 ? (
        <>
          <h2 className="font-semibold text-lg">{plural(selected.length, 'task')} selected</h2>
          <p className="wrap-anywhere -mt-3 text-muted">{listNames(selected)}</p>
          <div className="grid grid-cols-2 gap-2">
            <Button icon={CopyPlus} onClick={() => follow(duplicateSelection)}>
              Duplicate
            </Button>
            <Button icon={Trash2} variant="danger" onClick={() => follow(deleteSelection)}>
              Delete
            </Button>
          </div>
        </>
      ) : task ? (
        <TaskInspector plan={plan} task={task} place={index} />
      ) : (
        (otherwise ?? <PlanSettings plan={plan} />)
      )}
    </Sidebar>
  );
});

function PlanSettings({ plan }: { plan: OpenPlan }): ReactNode {
  const entries = plan.source.root?.entries;
  const defaults = useEditor((editor) => editor.config?.defaults) ?? {};
  const { max_tokens, max_usd } = defaults.budget ?? {};
  // An empty value in the plan turns the project's default off.
  const inherited = (key: 'verify' | 'setup' | 'protect' | 'copy'): string => {
    const value = plan.draft?.settings[key] === undefined ? defaults[key] : undefined;
    if (!value?.length) return 'None';
    return key === 'verify' || key === 'setup' ? formatCommand(value) : [value].flat().join(', ');
  };
  const held = heldIn(plan).flatMap(({ task, key }) => (task === undefined ? key : []));
  const has = (...keys: string[]): boolean => keys.some((key) => entries?.has(key) || held.includes(key));
  const bind = (key: keyof typeof PLAN_KEYS): PlacedBinding => ({
    place: { key },
    node: entries?.get(key),
    kind: PLAN_KEYS[key],
    set: (value) => edit((text) => setPlanKeys(text, { [key]: value }), key),
  });
  const bindBudget = (key: keyof typeof BUDGET_KEYS): Binding => ({
    node: entries?.get('budget')?.entries?.get(key),
    kind: BUDGET_KEYS[key],
    set: (value) => edit((text) => setSectionKeys(text, 'budget', { [key]: value }), key),
  });
  return (
    <div className="flex flex-col gap-4">
      <h2 className="font-semibold text-lg">Plan settings</h2>
      <TextKey label="Name" bind={bind('name')} placeholder="What it achieves" />
      <StrayKeys
        keys={[...(entries?.keys() ?? [])].filter((key) => !Object.hasOwn(PLAN_KEYS, key) && !isExtensionKey(key))}
        onRemove={(key) => edit((text) => setPlanKeys(text, { [key]: undefined }))}
      />
      <div className="grid grid-cols-2 gap-2">
        <TextKey
          numeric
          label="Max tokens"
          bind={bindBudget('max_tokens')}
          placeholder={max_tokens === undefined ? 'No limit' : formatTokens(max_tokens)}
        />
        <TextKey numeric label="Max dollars" bind={bindBudget('max_usd')} placeholder={String(max_usd ?? 'No limit')} />
      </div>
      <div className="grid grid-cols-2 gap-2">
        <TextKey
          numeric
          label="Concurrency"
          bind={bind('concurrency')}
          placeholder={`${defaults.concurrency ?? DEFAULT_CONCURRENCY} at once`}
        />
        <TextKey
          numeric
          label="Context limit"
          bind={bind('context_limit')}
          placeholder={`${DEFAULT_CONTEXT_LIMIT} chars`}
        />
      </div>
      <TextKey label="Runs on" bind={bind('runs_on')} placeholder="This machine, or the name of a pool" />
      <div className={WITH_COUNT}>
        <CommandKey
          label="Verify"
          bind={bind('verify')}
          placeholder={inherited('verify')}
          hint="Must pass on the merged result."
        />
        <TextKey numeric label="Retries" bind={bind('retries')} placeholder="0" />
      </div>
      <LinesKey
        label="Protect"
        bind={bind('protect')}
        placeholder={inherited('protect')}
        hint="Paths that every verify sees unchanged, one per line."
      />
      <CommandKey
        label="Setup"
        bind={bind('setup')}
        placeholder={inherited('setup')}
        hint="Prepares each clone, as npm ci would."
      />
      <LinesKey
        label="Copy"
        bind={bind('copy')}
        placeholder={inherited('copy')}
        hint="Ignored files to bring along, one per line."
      />
      <TextKey label="Base" bind={bind('base')} placeholder="The working tree as it is" />
      <ToggleKey
        label="On a rate limit"
        bind={bind('on_rate_limit')}
        choices={['Wait', 'Fail the task']}
        other="fail"
      />
      <div className="flex flex-col gap-2">
        <More title="Arguments" isSet={has('args')}>
          <YamlKey label="Args" bind={bind('args')} placeholder="limit: 100" hint="Tasks use them as {{args.limit}}." />
        </More>
        <More title="This plan’s own agents" isSet={has('agents')}>
          <YamlKey
            label="Agents"
            bind={bind('agents')}
            placeholder={'reviewer:\n  model: sonnet'}
            hint="They override .flow.yaml, key by key."
          />
        </More>
      </div>
    </div>
  );
}
