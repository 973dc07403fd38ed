import { ReactFlowProvider } from '@xyflow/react';
import { type ReactNode, useEffect, useLayoutEffect } from 'react';
import type { Run } from '../../../shared/run/model/state.ts';
import type { Replies } from '../../../shared/window/ipc.ts';
import { request } from '../../state/bridge.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { Failure, Loading } from '../../ui/empty-state.tsx';
import { Sidebar } from '../../ui/sidebar.tsx';
import { PlanCanvas } from '../plan-canvas.tsx';
import { Inspector } from '../plan-inspector.tsx';
import { Palette } from '../plan-sidebar.tsx';
import { useAfterDrag, useEditor } from '../store/editor.ts';
import { beginEditing, followRun } from '../store/run-edits.ts';
import { useFlushTypingOnLeave } from '../store/typing.ts';
import { useUndoKeys } from '../use-graph-keys.ts';
import { EditBar } from './edit-bar.tsx';

const askConfig = (): Promise<Replies['plan.list']> => request('plan.list', {});

/** A run's graph with the editor's palette, ports and inspector. `header` goes above the canvas. */
export function RunEditor({ run, header }: { run: Run; header: ReactNode }): ReactNode {
  const { value, problem, refresh } = useAnswer(askConfig);
  const plan = useAfterDrag(useEditor((editor) => editor.ofRun && editor.plan));
  const version = run.edits.length;
  // A layout effect, so that the editor has been given back before the Plan view asks for it.
  useLayoutEffect(() => value && beginEditing(run, value.config), [value]);
  // The version stands for the graph.
  useEffect(() => followRun(run), [version]);
  useFlushTypingOnLeave();
  useUndoKeys();
  if (problem) return <Failure title="Could not read the agents" problem={problem} onRetry={refresh} />;
  if (!plan) return <Loading>Opening the graph</Loading>;
  return (
    <ReactFlowProvider>
      <Sidebar label="Palette">
        <Palette plan={plan} />
      </Sidebar>
      <div className="flex h-full min-w-0 grow basis-0 flex-col">
        {header}
        <EditBar run={run} plan={plan} />
        <div className="flex min-h-0 grow basis-0">
          <div className="flex min-w-0 grow basis-0 flex-col">
            <PlanCanvas plan={plan} />
          </div>
          <Inspector plan={plan} otherwise={<Hint />} />
        </div>
      </div>
    </ReactFlowProvider>
  );
}

function Hint(): ReactNode {
  return (
    <p className="text-muted">
      Choose a task to change it, drag from its port to connect it, or drag in a new one. The run goes on as it is until
      you apply the edits.
    </p>
  );
}
