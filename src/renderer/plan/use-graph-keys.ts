// The graph's shortcuts and its part in the clipboard.

import { useReactFlow } from '@xyflow/react';
import { DEFAULT_AGENT } from '../../shared/plan/plan.ts';
import { FIT_VIEW } from '../ui/graph/canvas.tsx';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { focusField, focusGraph, useFollow } from './focus.ts';
import {
  createTask,
  deleteSelection,
  duplicateSelection,
  pasteText,
  selectAll,
  selectionAsText,
  tidyTasks,
} from './graph-edits.ts';
import { redo, select, undo, useEditor } from './store/editor.ts';

const TAKES_KEYS = 'input, textarea, select, .cm-editor, [role=dialog], [role=alertdialog], [role=menu]';

const isForGraph = (): boolean => !document.activeElement?.closest(TAKES_KEYS);

/** Such as `Mod+d`, `Shift+n` or `f2`. */
function chordOf({ ctrlKey, metaKey, altKey, shiftKey, key }: KeyboardEvent): string {
  return `${ctrlKey || metaKey ? 'Mod+' : ''}${altKey ? 'Alt+' : ''}${shiftKey ? 'Shift+' : ''}${key.toLowerCase()}`;
}

export function useGraphKeys(editable: boolean): void {
  const { fitView, zoomIn, zoomOut } = useReactFlow();
  const follow = useFollow();

  function onKeyDown(event: KeyboardEvent): void {
    const { selected } = useEditor.getState();
    const focused = document.activeElement;
    const chord = chordOf(event);
    if (chord === 'escape' && focused?.closest('[aria-label=Inspector]')) {
      // An open list of choices closes first.
      if (!focused.matches('[aria-expanded=true], [aria-controls^=cm-ac]')) focusGraph();
      return;
    }
    if (!isForGraph()) return;
    if (chord === 'escape') select([]);
    const viewing: Record<string, () => unknown> = {
      'Mod+a': selectAll,
      f: () => fitView(FIT_VIEW),
      '=': () => zoomIn(),
      '+': () => zoomIn(),
      'Shift++': () => zoomIn(),
      '-': () => zoomOut(),
    };
    const isOnOnlyTask = selected.length === 1 && focused?.getAttribute('data-id') === selected[0];
    const editing: Record<string, () => unknown> = {
      n: () => follow(() => createTask({ agent: DEFAULT_AGENT }, { after: selected }), 'body'),
      'Shift+n': () => follow(() => createTask('command', { after: selected }), 'body'),
      'Mod+d': () => follow(duplicateSelection),
      f2: () => focusField('id'),
      t() {
        tidyTasks();
        void fitView(FIT_VIEW);
      },
      ...(isOnOnlyTask && { enter: () => focusField('body') }),
    };
    const action = viewing[chord] ?? (editable ? editing[chord] : undefined);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  function onClipboard(event: ClipboardEvent): void {
    const { type, clipboardData } = event;
    if (!isForGraph() || !clipboardData) return;
    if (type === 'paste') {
      if (editable) follow(() => pasteText(clipboardData.getData('text/plain')));
    } else {
      const copiesText = !getSelection()?.isCollapsed && !document.activeElement?.closest('[aria-label="Plan graph"]');
      const text = copiesText ? undefined : selectionAsText();
      if (text === undefined) return;
      clipboardData.setData('text/plain', text);
      if (type === 'cut') deleteSelection();
    }
    event.preventDefault();
    event.stopPropagation();
  }

  // Captured, to see the selection and any open list as they were before the key.
  useWindowEvent('keydown', onKeyDown, { capture: true });
  useWindowEvent('copy', onClipboard, { capture: true });
  useWindowEvent('cut', onClipboard, { capture: true });
  useWindowEvent('paste', onClipboard, { capture: true });
}

/** A plain field has an undo of its own. */
export function useUndoKeys(): void {
  useWindowEvent('keydown', (event) => {
    const action = { 'Mod+z': undo, 'Mod+Shift+z': redo, 'Mod+y': redo }[chordOf(event)];
    if (!action || (event.target instanceof Element && event.target.closest('input, textarea, [role=dialog]'))) return;
    event.preventDefault();
    action();
  });
}
