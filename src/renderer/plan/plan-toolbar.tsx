import { useReactFlow } from '@xyflow/react';
import { Maximize, Redo2, Settings2, Undo2, WandSparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, IconButton, TextButton } from '../ui/button.tsx';
import { FIT_VIEW } from '../ui/graph/canvas.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { toastError } from '../ui/toast.tsx';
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
  const nameAt = plan.file.lastIndexOf('/') + 1;
  const tidy = (): void => {
    tidyTasks();
    void fitView(FIT_VIEW);
  };
  return (
    <div className="@container flex h-11.5 shrink-0 items-center gap-1.5 whitespace-nowrap border-b bg-panel px-3.5">
      <Segmented label="Editor" value={tab} options={TABS} onChange={showTab} className="mr-1.5" />
      <span className="truncate font-mono text-muted text-sm" title={plan.file}>
        <span className="@max-2xl:hidden">{plan.file.slice(0, nameAt)}</span>
        {plan.file.slice(nameAt)}
      </span>
      {isUnsaved(plan) && (
        <span className="ml-1.5 flex gap-1.5 text-muted text-sm">
          <span className="@max-2xl:sr-only">Unsaved ·</span>
          <TextButton onClick={() => revert().catch((error) => toastError('Could not read the file', error))}>
            Discard
          </TextButton>
        </span>
      )}
      <span className="grow" />
      <IconButton
        data-command
        aria-keyshortcuts="Control+Z"
        icon={Undo2}
        label="Undo"
        disabled={plan.past.length === 0}
        onClick={undo}
      />
      <IconButton
        data-command
        aria-keyshortcuts="Control+Y"
        icon={Redo2}
        label="Redo"
        disabled={plan.future.length === 0}
        onClick={redo}
      />
      {tab === 'graph' && (
        <>
          <span className="mx-1 h-4 border-l" />
          <IconButton
            data-command
            icon={Maximize}
            label="Fit the graph"
            aria-keyshortcuts="F"
            disabled={tasks.length === 0}
            onClick={() => fitView(FIT_VIEW)}
          />
          <IconButton
            data-command
            icon={Settings2}
            label="Plan settings"
            disabled={!editable}
            onClick={() => select([])}
          />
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
