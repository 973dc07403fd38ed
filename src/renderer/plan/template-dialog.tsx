import { type ReactNode, useMemo, useState } from 'react';
import { validatePlan } from '../../shared/plan/validate.ts';
import {
  fillPlanTemplate,
  PLAN_TEMPLATES,
  type PlanTemplate,
  type ProjectFacts,
} from '../../shared/planner/plan-templates.ts';
import { abbreviate } from '../../shared/text.ts';
import { readSource } from '../../shared/yaml/source.ts';
import { request } from '../state/bridge.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Loading } from '../ui/empty-state.tsx';
import { InputField } from '../ui/fields.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { SidebarItem, SidebarList } from '../ui/sidebar.tsx';
import { GraphPreview } from './goal/graph-preview.tsx';
import { createPlan } from './store/files.ts';

const askFacts = (): Promise<ProjectFacts> => request('planner.facts', {});

export function TemplateDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { value: facts, problem } = useAnswer(askFacts);
  const [template, setTemplate] = useState<PlanTemplate>(PLAN_TEMPLATES[0]);
  const [typed, setTyped] = useState('');
  const { title, arg, isReadOnly } = template;
  // Only a read-only template falls back on its example. Any other would build something that nobody asked for.
  const subject = typed.trim() || (isReadOnly ? arg.example : '');
  const name = abbreviate(isReadOnly ? `Audit of ${subject}` : subject || title, 60);
  const text = facts && fillPlanTemplate(template, facts, name, subject || '…');

  function create(): void {
    if (!text) return;
    onClose();
    void createPlan(name, () => readSource(text));
  }
  return (
    <FormDialog
      wide
      title="New from template"
      onClose={onClose}
      action="Create"
      canSubmit={text !== undefined && subject !== ''}
      onSubmit={create}
    >
      <div className="flex h-120 min-h-0 gap-4">
        <nav aria-label="Templates" className="w-64 shrink-0 overflow-y-auto">
          <SidebarList>
            {PLAN_TEMPLATES.map((each) => (
              <SidebarItem key={each.title} current={each === template} onClick={() => setTemplate(each)}>
                <span className="block font-semibold">{each.title}</span>
                <span className="block text-muted text-sm">{each.summary}</span>
              </SidebarItem>
            ))}
          </SidebarList>
        </nav>
        <div className="flex min-w-0 grow flex-col gap-3">
          <InputField label={arg.label} autoFocus placeholder={arg.example} value={typed} onChange={setTyped} />
          {problem && <ProblemNotice title="Could not read the project" problem={problem} />}
          {!problem && !text && <Loading>Reading the project</Loading>}
          {facts && <TemplateGraph template={template} facts={facts} />}
          {text && (
            <section
              key={title}
              aria-label="Preview"
              // biome-ignore lint/a11y/noNoninteractiveTabindex: it must scroll by keyboard.
              tabIndex={0}
              className="min-h-0 grow overflow-auto rounded-lg border bg-canvas px-3 py-2"
            >
              <pre className="wrap-anywhere whitespace-pre-wrap font-mono text-xs">{text}</pre>
            </section>
          )}
        </div>
      </div>
    </FormDialog>
  );
}

function TemplateGraph({ template, facts }: { template: PlanTemplate; facts: ProjectFacts }): ReactNode {
  const tasks = useMemo(
    () => validatePlan(fillPlanTemplate(template, facts, '', '…')).plan?.tasks ?? [],
    [template, facts],
  );
  return <GraphPreview tasks={tasks} className="h-44" />;
}
