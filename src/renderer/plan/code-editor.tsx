// CodeMirror as a controlled field. It has no history of its own: the plan's undo covers it.

import { Annotation, EditorState, type Extension } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { type ReactNode, type RefObject, useEffectEvent, useId, useLayoutEffect, useRef } from 'react';
import { difference, retype, withPlainBreaks } from '../../shared/yaml/offsets.ts';
import { applyTyping } from './store/editor.ts';
import { useHasPendingTyping } from './store/typing.ts';

interface CodeEditorProps {
  value: string;
  onChange: (value: string) => void;
  /** Called once, when the editor is made. */
  extensions: () => Extension;
  viewRef?: RefObject<EditorView | undefined>;
  className: string;
}

const fromOutside = Annotation.define<true>();

const THEME = EditorView.theme({
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'inherit', lineHeight: 'inherit' },
  '.cm-content': { caretColor: 'var(--color-ink)' },
  '.cm-placeholder': { color: 'var(--color-muted)' },
  '.cm-template, .cm-template *': { color: 'var(--color-link)' },
  '.cm-template': { borderRadius: '4px', background: 'color-mix(in srgb, var(--color-accent) 10%, transparent)' },
  '.cm-tooltip': {
    overflow: 'hidden',
    border: '1px solid var(--color-line-strong)',
    borderRadius: '8px',
    background: 'var(--color-raised)',
    boxShadow: 'var(--shadow-popup)',
  },
  '.cm-tooltip.cm-tooltip-autocomplete > ul': { padding: '4px', font: '12px var(--font-mono)', maxHeight: '15em' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { padding: '4px 8px', borderRadius: '5px', lineHeight: '16px' },
  '.cm-tooltip-autocomplete ul li[aria-selected]': { background: 'var(--color-selected)', color: 'var(--color-ink)' },
  '.cm-completionMatchedText': { color: 'var(--color-link)', textDecoration: 'none' },
  '.cm-completionDetail': { marginLeft: '12px', font: '12px var(--font-sans)', color: 'var(--color-muted)' },
});

export function CodeEditor({ value, onChange, extensions, viewRef, className }: CodeEditorProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const ownRef = useRef<EditorView>(undefined);
  const view = viewRef ?? ownRef;
  const field = useId();
  const hasPendingTyping = useHasPendingTyping();
  const onTyped = useEffectEvent((typed: string) => applyTyping(field, () => onChange(retype(value, typed))));
  const makeState = useEffectEvent(() =>
    EditorState.create({
      doc: value,
      extensions: [
        extensions(),
        THEME,
        EditorView.lineWrapping,
        // Editable text takes the focus anyway, but checkers of scrolling regions look for this.
        EditorView.contentAttributes.of({ tabindex: '0' }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((each) => each.annotation(fromOutside))) onTyped(state.doc.toString());
        }),
      ],
    }),
  );

  useLayoutEffect(() => {
    const made = new EditorView({ state: makeState() });
    // Attached only now, since an editor that is made in the page forces a layout of all of it.
    parent.current?.append(made.dom);
    view.current = made;
    return () => made.destroy();
  }, [view]);

  useLayoutEffect(() => {
    const editor = view.current;
    // While typing is pending, the editor is ahead of `value`.
    if (!editor || hasPendingTyping) return;
    const { start, end, insert } = difference(editor.state.doc.toString(), withPlainBreaks(value));
    if (start === end && insert === '') return;
    editor.dispatch({
      changes: { from: start, to: end, insert },
      annotations: fromOutside.of(true),
      ...(editor.hasFocus && { selection: { anchor: start + insert.length }, scrollIntoView: true }),
    });
  }, [value, view, hasPendingTyping]);

  return <div ref={parent} className={className} />;
}
