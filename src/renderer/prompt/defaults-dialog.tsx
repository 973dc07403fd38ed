import { type ReactNode, useState } from 'react';
import type { Json, JsonObject } from '../../shared/json.ts';
import { formatCommand } from '../../shared/plan/command-line.ts';
import type { ProjectDefaults } from '../../shared/plan/defaults.ts';
import { DEFAULT_CONCURRENCY } from '../../shared/plan/plan.ts';
import { spellCount } from '../../shared/planner/tidy-yaml.ts';
import type { Budget } from '../../shared/spend.ts';
import type { PromptChoices } from '../../shared/window/prompt-requests.ts';
import { request } from '../state/bridge.ts';
import { refreshProject } from '../state/project.ts';
import { useAnswer } from '../state/use-answer.ts';
import { InputField, TextAreaField } from '../ui/fields.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { toast } from '../ui/toast.tsx';

type Texts = Record<Exclude<keyof ProjectDefaults, 'budget'> | keyof Budget, string>;

const LISTS = ['setup_inputs', 'copy', 'protect'] as const;

const askChoices = (): Promise<PromptChoices> => request('prompt.choices', {});

/** Edits the `fanfold:` section of the project's config. */
export function DefaultsDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { value } = useAnswer(askChoices);
  return value && <DefaultsForm choices={value} onClose={onClose} />;
}

function textsOf({
  setup = '',
  verify = '',
  setup_inputs = [],
  copy = [],
  protect = [],
  budget,
  concurrency,
}: ProjectDefaults): Texts {
  return {
    setup: formatCommand(setup),
    verify: formatCommand(verify),
    setup_inputs: setup_inputs.join('\n'),
    copy: copy.join('\n'),
    protect: protect.join('\n'),
    max_tokens: budget?.max_tokens === undefined ? '' : String(spellCount(budget.max_tokens)),
    max_usd: String(budget?.max_usd ?? ''),
    concurrency: String(concurrency ?? ''),
  };
}

/** Only what the person has changed, so that the rest stays as it is written. */
function changesOf(before: Texts, now: Texts): JsonObject {
  const numeric = (text: string): Json => (/^\d+(\.\d+)?$/.test(text.trim()) ? Number(text) : text.trim() || null);
  const limits = (['max_tokens', 'max_usd'] as const).flatMap((key) =>
    now[key].trim() ? [[key, numeric(now[key])]] : [],
  );
  const isChanged = (key: keyof Texts): boolean => now[key] !== before[key];
  const changes: JsonObject = {};
  for (const key of (['setup', 'verify'] as const).filter(isChanged)) changes[key] = now[key].trim() || null;
  for (const key of LISTS.filter(isChanged)) changes[key] = now[key].match(/\S(.*\S)?/g);
  if (isChanged('concurrency')) changes.concurrency = numeric(now.concurrency);
  if (isChanged('max_tokens') || isChanged('max_usd'))
    changes.budget = limits.length > 0 ? Object.fromEntries(limits) : null;
  return changes;
}

function DefaultsForm({
  choices: { defaults, guessed },
  onClose,
}: {
  choices: PromptChoices;
  onClose: () => void;
}): ReactNode {
  const before = textsOf(defaults);
  const [texts, setTexts] = useState(before);
  const bind = (key: keyof Texts): { value: string; onChange: (text: string) => void } => ({
    value: texts[key],
    onChange: (text) => setTexts({ ...texts, [key]: text }),
  });
  const command = { rows: 1, className: 'field-sizing-content resize-none! font-mono' };

  async function save(): Promise<void> {
    await request('prompt.saveDefaults', { changes: changesOf(before, texts) });
    onClose();
    toast('Saved the project’s defaults');
    void refreshProject();
  }

  return (
    <FormDialog
      wide
      title="Project defaults"
      description="Every prompt, plan and script starts from these. They are kept in the project’s .flow.yaml, for you to commit."
      action="Save"
      failure="Nothing was saved"
      onClose={onClose}
      onSubmit={save}
    >
      <div className="grid grid-cols-2 gap-3">
        <TextAreaField
          label="Setup"
          hint="Prepares each clone."
          placeholder={guessed.setup && `For example: ${guessed.setup}`}
          {...command}
          {...bind('setup')}
        />
        <TextAreaField
          label="Verify"
          hint="Must pass on the whole result."
          placeholder={guessed.test && `For example: ${guessed.test}`}
          {...command}
          {...bind('verify')}
        />
      </div>
      <div className="grid grid-cols-3 gap-3">
        <TextAreaField
          label="Setup inputs"
          hint="Files that setup reads, a glob a line."
          rows={2}
          {...bind('setup_inputs')}
        />
        <TextAreaField label="Copy" hint="Ignored files to bring into each clone." rows={2} {...bind('copy')} />
        <TextAreaField label="Protect" hint="Paths that no task can change to pass." rows={2} {...bind('protect')} />
        <InputField label="Token limit" hint="For each run, such as 20M." {...bind('max_tokens')} />
        <InputField label="Cost limit in dollars" hint="For each run." {...bind('max_usd')} />
        <InputField label="Tasks at once" placeholder={String(DEFAULT_CONCURRENCY)} {...bind('concurrency')} />
      </div>
    </FormDialog>
  );
}
