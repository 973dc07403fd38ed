import { insertNewline, standardKeymap } from '@codemirror/commands';
import { Compartment } from '@codemirror/state';
import { EditorView, keymap, placeholder as placeholderOf } from '@codemirror/view';
import { type ReactNode, useEffect, useRef } from 'react';
import { classes } from '../ui/classes.ts';
import { Field, type Labelling } from '../ui/inputs.tsx';
import { CodeEditor } from './code-editor.tsx';
import { useEditor } from './store/editor.ts';
import { templateHelp } from './template-help.ts';

interface TemplateFieldProps extends Labelling {
  kind: 'prompt' | 'command';
  value: string;
  onChange: (value: string) => void;
  placeholder?: string;

  /** {{item}} is not offered. */
  withoutItem?: boolean;
}

// Enter does not indent: in a prompt, white space is the author's.
const PLAIN_KEYS = [{ key: 'Enter', run: insertNewline, shift: insertNewline }, ...standardKeymap];

const PLACEHOLDER = new Compartment();

// One for all fields: each new theme restyles the whole page.
const THEME = EditorView.theme({
  '&': { maxHeight: '45vh' },
  '.cm-content': { padding: '6px 0', minHeight: 'var(--field-height, 0)' },
  '.cm-line': { padding: '0 10px' },
});

/** A text in which `{{` offers the plan's templates. */
export function TemplateField(props: TemplateFieldProps): ReactNode {
  const { label, kind, value, onChange, placeholder = '', hint, error, withoutItem } = props;
  const view = useRef<EditorView>(undefined);
  const shown = useRef(placeholder);
  useEffect(() => {
    if (shown.current !== placeholder)
      view.current?.dispatch({ effects: PLACEHOLDER.reconfigure(placeholderOf(placeholder)) });
    shown.current = placeholder;
  }, [placeholder]);
  return (
    <Field label={label} hint={hint} error={error}>
      {({ id }) => (
        <CodeEditor
          viewRef={view}
          value={value}
          onChange={onChange}
          className={classes(
            'rounded-lg border bg-canvas outline-accent -outline-offset-1 focus-within:outline-2',
            error ? 'border-bad' : 'border-line-strong',
            kind === 'command' ? 'font-mono text-sm' : '[--field-height:128px]',
          )}
          extensions={() => [
            templateHelp(() => useEditor.getState().selected[0], withoutItem),
            keymap.of(PLAIN_KEYS),
            PLACEHOLDER.of(placeholderOf(placeholder)),
            EditorView.contentAttributes.of({ id, 'aria-label': label, 'aria-describedby': `${id}-note` }),
            THEME,
          ]}
        />
      )}
    </Field>
  );
}
