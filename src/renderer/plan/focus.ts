// Scrolls to what an action has just made, and gives it the keyboard's focus.
import { useReactFlow, useReactFlowStoreApi } from '@xyflow/react';
import { flushSync } from 'react-dom';
import { FIT_VIEW } from '../ui/graph/canvas.tsx';
import { NODE_SIZE, positionsOf } from './positions.ts';
import { useEditor } from './store/editor.ts';

/** Up to this many tasks, all of them stay readable when fitted. */
const MOST_TO_FIT = 24;
const MARGIN = 8;

export function focusField(name: 'id' | 'body'): void {
  const selector = name === 'id' ? 'input[name=id]' : '.cm-content, textarea';
  const field = document.querySelector('[aria-label=Inspector]')?.querySelector<HTMLElement>(selector);
  field?.focus();
  if (field instanceof HTMLInputElement) field.select();
}

export function focusGraph(): void {
  const [id = ''] = useEditor.getState().selected;
  const graph = document.querySelector<HTMLElement>('[aria-label="Plan graph"]');
  const node = graph?.querySelector<HTMLElement>(`.react-flow__node[data-id="${CSS.escape(id)}"]`);
  (node ?? graph)?.focus({ preventScroll: true });
}

/** Runs an action that selects tasks, brings them into view, and puts the focus on them or on their prompt. */
export function useFollow(): (action: () => void, focus?: 'graph' | 'body') => void {
  const { fitView } = useReactFlow();
  const { viewportStore } = useReactFlowStoreApi();
  return (action, focus = 'graph') => {
    flushSync(action);
    const { plan, selected } = useEditor.getState();
    const { transform, width, height } = viewportStore.getState();
    const [left, top, zoom] = transform;
    const positions = positionsOf(plan?.draft);
    const isInView = (id: string): boolean => {
      const [x, y] = positions.get(id) ?? [0, 0];
      const [right, bottom] = [(x + NODE_SIZE.width) * zoom + left, (y + NODE_SIZE.height) * zoom + top];
      return Math.min(x * zoom + left, y * zoom + top, width - right, height - bottom) >= MARGIN;
    };
    if (!selected.every(isInView)) {
      const near = { nodes: selected.map((id) => ({ id })), maxZoom: Math.max(0.8, zoom) };
      void fitView({ ...FIT_VIEW, ...(positions.size > MOST_TO_FIT && near) });
    }
    if (focus === 'graph') focusGraph();
    else focusField('body');
  };
}
