import { defaultKeymap, indentWithTab } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { type Diagnostic, lintGutter, setDiagnostics } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import type { EditorState, Extension } from '@codemirror/state';
import { drawSelection, EditorView, highlightActiveLineGutter, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { type ReactNode, useEffect, useRef } from 'react';
import { CodeEditor } from './code-editor.tsx';
import { lastReadable, type OpenPlan, select, typeText, useEditor } from './store/editor.ts';
import { templateHelp } from './template-help.ts';

const COLOURS = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: 'var(--color-cyan)' },
  { tag: tags.string, color: 'var(--color-good)' },
  { tag: tags.comment, color: 'var(--color-muted)', fontStyle: 'italic' },
  { tag: [tags.labelName, tags.typeName, tags.keyword], color: 'var(--color-magenta)' },
  { tag: [tags.punctuation, tags.special(tags.string)], color: 'var(--color-muted)' },
]);

const tint = (colour: string, share: number): string =>
  `color-mix(in srgb, var(--color-${colour}) ${share}%, transparent)`;
const severityStyles = (severity: string, colour: string): Record<string, Record<string, string>> => ({
  [`.cm-lint-marker-${severity}`]: { content: 'normal', background: `var(--color-${colour})` },
  [`.cm-lintRange-${severity}`]: { background: 'none', textDecoration: `underline wavy var(--color-${colour}) 1px` },
  [`.cm-diagnostic-${severity}`]: { borderLeft: `3px solid var(--color-${colour})` },
});

// The library's marks are data: images, which the content security policy refuses.
const THEME = EditorView.theme({
  '&': { height: '100%' },
  '.cm-content': { padding: '12px 0 48px' },
  // The rest of a wrapped line is set in, so that it cannot be taken for a top-level key.
  '.cm-line': { padding: '0 12px 0 calc(12px + 6ch)', textIndent: '-6ch' },
  '.cm-gutters': { border: 'none', background: 'var(--color-canvas)', color: 'var(--color-muted)' },
  '.cm-activeLineGutter': { background: 'none', color: 'var(--color-ink)' },
  '.cm-cursor': { borderLeftColor: 'var(--color-ink)' },
  '.cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground': {
    background: tint('accent', 25),
  },
  '.cm-lint-marker': { width: '8px', height: '8px', margin: '4px 0 0 6px', borderRadius: '50%' },
  '.cm-lintRange': { textUnderlineOffset: '4px', textDecorationSkipInk: 'none' },
  '.cm-diagnostic': { maxWidth: '480px', padding: '6px 10px', font: '12px/18px var(--font-sans)' },
  ...severityStyles('error', 'bad'),
  ...severityStyles('warning', 'warn'),
  '.cm-searchMatch': { background: tint('warn', 20) },
  '.cm-searchMatch-selected': { background: tint('warn', 40) },
  '.cm-panels': { background: 'var(--color-panel)', color: 'inherit', borderColor: 'var(--color-line)' },
  '.cm-panel.cm-search': { padding: '6px 12px', fontFamily: 'var(--font-sans)' },
  '.cm-panel.cm-search label': { display: 'inline-flex', alignItems: 'center', gap: '2px', fontSize: '12px' },
  '.cm-panel.cm-search [name=close]': { top: '8px', right: '12px', fontSize: '16px' },
  '.cm-button, .cm-button:active, .cm-textfield': {
    border: '1px solid var(--color-line-strong)',
    borderRadius: '6px',
    background: 'var(--color-raised)',
    fontSize: '12px',
  },
});

function taskAtCursor({ doc, selection }: EditorState): string | undefined {
  const { number } = doc.lineAt(selection.main.head);
  const draft = lastReadable()?.draft;
  const section = [...(draft?.node.entries ?? [])].findLast(([, { line }]) => line <= number)?.[0];
  return section === 'tasks' ? draft?.tasks.findLast(({ node }) => node.line <= number)?.id : undefined;
}

function extensions(): Extension {
  return [
    yaml(),
    syntaxHighlighting(COLOURS),
    templateHelp(taskAtCursor),
    lintGutter(),
    lineNumbers(),
    highlightActiveLineGutter(),
    drawSelection(),
    // Mod-Enter runs the plan.
    keymap.of([...defaultKeymap.filter(({ key }) => key !== 'Mod-Enter'), ...searchKeymap, indentWithTab]),
    EditorView.contentAttributes.of({
      'aria-label': 'Plan YAML',
      'aria-description': 'Tab indents. Press Escape, then Tab, to leave.',
    }),
    EditorView.updateListener.of(({ selectionSet, state }) => {
      if (!selectionSet) return;
      const id = taskAtCursor(state);
      if (id !== useEditor.getState().selected[0]) select(id === undefined ? [] : [id]);
    }),
    THEME,
  ];
}

export function YamlTab({ plan }: { plan: OpenPlan }): ReactNode {
  const view = useRef<EditorView>(undefined);
  const wanted = useEditor((editor) => editor.wantedLine);
  const { problems, file } = plan;

  useEffect(() => {
    const editor = view.current;
    if (!editor) return;
    const { doc } = editor.state;
    const diagnostics = problems
      .filter((problem) => (problem.file ?? file) === file)
      .map(({ line, severity, message, fix = '' }): Diagnostic => {
        const { from, to, text } = doc.line(Math.min(line, doc.lines));
        const start = from + Math.max(0, text.search(/\S/));
        return { from: start, to, severity, message: `${message} ${fix}`.replaceAll('`', '') };
      });
    editor.dispatch(setDiagnostics(editor.state, diagnostics));
  }, [problems, file]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || wanted === undefined) return;
    const { to } = editor.state.doc.line(Math.min(wanted, editor.state.doc.lines));
    editor.dispatch({ selection: { anchor: to }, effects: EditorView.scrollIntoView(to, { y: 'center' }) });
    editor.focus();
    useEditor.setState({ wantedLine: undefined });
  }, [wanted]);

  return (
    <CodeEditor
      viewRef={view}
      value={plan.source.text}
      onChange={typeText}
      extensions={extensions}
      className="min-h-0 grow basis-0 font-mono"
    />
  );
}
