import { FolderOpen, GripVertical, Plus, TriangleAlert } from 'lucide-react';
import { memo, type ReactNode, useState } from 'react';
import { agentWarnings, describeAgent } from '../../shared/agents/describe.ts';
import { HARNESSES } from '../../shared/agents/harnesses.ts';
import { newPlan } from '../../shared/plan/edit/edits.ts';
import { TextButton } from '../ui/button.tsx';
import { InputField } from '../ui/fields.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { Sidebar, SidebarItem, SidebarList, SidebarSection } from '../ui/sidebar.tsx';
import { useFollow } from './focus.ts';
import { createTask, TASK_DRAG_TYPE, type TaskKind } from './graph-edits.ts';
import { canEdit, isUnsaved, type OpenPlan, useEditor } from './store/editor.ts';
import { browsePlans, createPlan, freeFile, openPlan, stemOf } from './store/files.ts';
import { TemplateDialog } from './template-dialog.tsx';

export const PlanSidebar = memo(function PlanSidebar({ plan }: { plan: OpenPlan | undefined }): ReactNode {
  const tab = useEditor((editor) => editor.tab);
  return (
    <Sidebar label="Plans and palette">
      <PlanList plan={plan} />
      {plan && tab === 'graph' && canEdit(plan) && <Palette plan={plan} />}
    </Sidebar>
  );
});

function PlanList({ plan }: { plan: OpenPlan | undefined }): ReactNode {
  const listed = useEditor((editor) => editor.plans);
  const failed = useEditor((editor) => editor.failure?.file);
  const [making, setMaking] = useState<'blank' | 'template'>();
  const plans = new Map(listed?.map((listing) => [listing.file, listing]));
  if (plan)
    plans.set(plan.file, {
      file: plan.file,
      name: plan.draft ? plan.draft.settings.name : plans.get(plan.file)?.name,
      unsaved: isUnsaved(plan),
    });
  const current = plan?.file ?? failed;
  return (
    <SidebarSection title="Plans">
      <div className="-m-1 max-h-[30vh] overflow-y-auto p-1">
        <SidebarList>
          {[...plans.values()].map(({ file, name, unsaved }) => (
            <SidebarItem
              key={file}
              current={file === current}
              title={file}
              onClick={() => file !== plan?.file && openPlan(file)}
            >
              <span className="flex items-center justify-between gap-2">
                <span className="truncate">{name || stemOf(file)}</span>
                {unsaved && <span role="img" aria-label="unsaved" className="size-1.5 shrink-0 rounded-full bg-warn" />}
              </span>
            </SidebarItem>
          ))}
        </SidebarList>
      </div>
      <div className="flex gap-4 px-2.5">
        <TextButton data-command icon={Plus} onClick={() => setMaking('blank')}>
          New plan
        </TextButton>
        <TextButton icon={FolderOpen} onClick={browsePlans}>
          Open…
        </TextButton>
      </div>
      <TextButton data-command icon={Plus} className="mx-2.5 self-start" onClick={() => setMaking('template')}>
        New from template
      </TextButton>
      {making === 'blank' && <NewPlanDialog onClose={() => setMaking(undefined)} />}
      {making === 'template' && <TemplateDialog onClose={() => setMaking(undefined)} />}
    </SidebarSection>
  );
}

function NewPlanDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [name, setName] = useState('');
  const create = (): void => {
    void createPlan(name.trim(), () => newPlan({ name: name.trim(), tasks: [] }));
    onClose();
  };
  return (
    <FormDialog title="New plan" onClose={onClose} action="Create" canSubmit={name.trim() !== ''} onSubmit={create}>
      <InputField
        label="Name"
        hint={`It will be saved as ${freeFile(name)}`}
        placeholder="Add rate limiting"
        value={name}
        onChange={setName}
      />
    </FormDialog>
  );
}

export function Palette({ plan: { agents } }: { plan: OpenPlan }): ReactNode {
  const found = useEditor((editor) => editor.config?.installed);
  const missing = agents.filter(({ harness, bin }) => !HARNESSES[harness].template && !bin && !found?.[harness]);
  const clis = [...new Set(missing.map(({ harness }) => harness))].join(' or ');
  return (
    <SidebarSection title="Drag onto the canvas">
      {agents.map((agent) => (
        <PaletteItem
          key={agent.name}
          kind={{ agent: agent.name }}
          detail={describeAgent(agent)}
          warning={agentWarnings(agent)[0]}
        />
      ))}
      <PaletteItem kind="command" detail="a program, no tokens" />
      <PaletteItem kind="approval" detail="waits for you" />
      {missing.length > 0 && (
        <p className="px-0.5 text-muted text-sm">
          No {clis} was found on your PATH, so {missing.map(({ name }) => name).join(', ')} cannot run yet.
        </p>
      )}
    </SidebarSection>
  );
}

function PaletteItem({ kind, detail, warning }: { kind: TaskKind; detail: string; warning?: string }): ReactNode {
  const follow = useFollow();
  const name = typeof kind === 'string' ? { command: 'Command', approval: 'Approval' }[kind] : kind.agent;
  return (
    <button
      type="button"
      draggable
      data-command
      aria-label={`Add ${name}`}
      aria-description={warning ?? detail}
      title={warning ?? 'Drag onto the canvas, or click to add'}
      className="group flex cursor-grab items-center gap-1 rounded-lg border border-line-strong bg-card py-1.5 pr-1.5 pl-2.5 text-left hover:bg-hover"
      onClick={() => follow(() => createTask(kind), 'body')}
      onDragStart={({ dataTransfer }) => {
        dataTransfer.setData(TASK_DRAG_TYPE, JSON.stringify(kind));
        dataTransfer.effectAllowed = 'copy';
      }}
    >
      <span className="min-w-0 grow">
        <span className="block truncate font-semibold">{name}</span>
        <span className="block truncate text-muted text-sm">{detail}</span>
      </span>
      {warning ? (
        <TriangleAlert className="text-warn" />
      ) : (
        <GripVertical className="text-edge group-hover:text-muted" />
      )}
    </button>
  );
}
