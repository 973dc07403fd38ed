import { useReactFlow } from '@xyflow/react';
import { FilePen, Maximize, Redo2, Settings2, Trash2, Undo2, WandSparkles } from 'lucide-react';
import { type ComponentProps, type ReactNode, useState } from 'react';
import { Button, IconButton, TextButton } from '../ui/button.tsx';
import { FIT_VIEW } from '../ui/graph/canvas.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { orToast } from '../ui/toast.tsx';
import { DeletePlanDialog, RenameFileDialog } from './file-dialogs.tsx';
import { tidyTasks } from './graph-edits.ts';
import { canEdit, isUnsaved, type OpenPlan, redo, select, showTab, undo, useEditor } from './store/editor.ts';
import { revert } from './store/files.ts';

const TABS = [
  { value: 'graph', label: 'Graph' },
  { value: 'yaml', label: 'YAML' },
] as const;

export function PlanToolbar({ plan }: { plan: OpenPlan }): ReactNode {
  const { fitView } = useReactFlow();
  const tab = useEditor((editor) => editor.tab);
  const tasks = plan.draft?.tasks ?? [];
  const editable = canEdit(plan);
  const [asking, setAsking] = useState<'rename' | 'delete'>();
  const exists = plan.saved !== null || isUnsaved(plan);
  const discard = (): unknown =>
    plan.saved === null ? setAsking('delete') : orToast('Could not read the file', revert);
  const nameAt = plan.file.lastIndexOf('/') + 1;
  const fit = (): void => void fitView(FIT_VIEW);
  const tidy = (): void => {
    tidyTasks();
    fit();
  };
  return (
    <div className="@container flex h-11.5 shrink-0 items-center gap-1.5 whitespace-nowrap border-b bg-panel px-3.5">
      <Segmented label="Editor" value={tab} options={TABS} onChange={showTab} className="mr-1.5" />
      <span className="truncate font-mono text-muted text-sm" title={plan.file}>
        <span className="@max-2xl:hidden">{plan.file.slice(0, nameAt)}</span>
        {plan.file.slice(nameAt)}
      </span>
      <Tool icon={FilePen} label="Rename the file" disabled={!exists} onClick={() => setAsking('rename')} />
      <Tool icon={Trash2} label="Delete the plan" disabled={!exists} onClick={() => setAsking('delete')} />
      {asking === 'rename' && <RenameFileDialog plan={plan} onClose={() => setAsking(undefined)} />}
      {asking === 'delete' && <DeletePlanDialog plan={plan} onClose={() => setAsking(undefined)} />}
      {isUnsaved(plan) && (
        <span className="ml-1.5 flex gap-1.5 text-muted text-sm">
          <span className="@max-2xl:sr-only">Unsaved ·</span>
          <TextButton onClick={discard}>Discard</TextButton>
        </span>
      )}
      <span className="grow" />
      <Tool icon={Undo2} label="Undo" keys="Control+Z" disabled={plan.past.length === 0} onClick={undo} />
      <Tool icon={Redo2} label="Redo" keys="Control+Y" disabled={plan.future.length === 0} onClick={redo} />
      {tab === 'graph' && (
        <>
          <span className="mx-1 h-4 border-l" />
          <Tool icon={Maximize} label="Fit the graph" keys="F" disabled={tasks.length === 0} onClick={fit} />
          <Tool icon={Settings2} label="Plan settings" disabled={!editable} onClick={() => select([])} />
          <Button
            size="small"
            data-command
            icon={WandSparkles}
            className="ml-1"
            aria-keyshortcuts="T"
            disabled={!editable || tasks.length === 0}
            onClick={tidy}
          >
            Tidy
          </Button>
        </>
      )}
    </div>
  );
}

/** A button that the command palette offers too. */
export function Tool({ keys, ...rest }: ComponentProps<typeof IconButton> & { keys?: string }): ReactNode {
  return <IconButton data-command aria-keyshortcuts={keys} {...rest} />;
}
