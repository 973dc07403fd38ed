// Colour and completion for {{templates}}, wherever a plan's text is typed.
import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from '@codemirror/autocomplete';
import type { EditorState, Extension } from '@codemirror/state';
import { Decoration, EditorView, keymap } from '@codemirror/view';
import { templatesIn } from '../../shared/plan/template.ts';
import { templateCompletions } from '../../shared/plan/template-completions.ts';
import { lastReadable } from './store/editor.ts';

const TEMPLATE = Decoration.mark({ class: 'cm-template' });

/** `taskAt` names the task whose text the cursor is in. */
export function templateHelp(taskAt: (state: EditorState) => string | undefined, withoutItem = false): Extension {
  const complete = (context: CompletionContext): CompletionResult | null => {
    const typed = context.matchBefore(/\{\{[ \t]*[^\s{}]*/);
    const draft = lastReadable()?.draft;
    if (!typed || !draft) return null;
    return {
      from: typed.from + (/^\{\{[ \t]*/.exec(typed.text)?.[0].length ?? 2),
      validFor: /^[^\s{}]*$/,
      options: templateCompletions(draft, taskAt(context.state))
        .filter(({ path }) => !(withoutItem && /^item(\.|$)/.test(path)))
        .map(({ path, detail }, index) => ({
          label: path,
          detail,
          sortText: String(index).padStart(6, '0'),
          apply: insertTemplate,
        })),
    };
  };
  return [
    autocompletion({ override: [complete], icons: false, interactionDelay: 0 }),
    keymap.of([{ key: 'Tab', run: acceptCompletion }]),
    EditorView.outerDecorations.compute(['doc'], ({ doc }) => {
      const names = new Set(['args', 'item', ...(lastReadable()?.draft?.tasks ?? []).map(({ id }) => id)]);
      const known = templatesIn(doc.toString()).filter(({ name }) => names.has(name));
      return Decoration.set(known.map(({ start, end }) => TEMPLATE.range(start, end)));
    }),
  ];
}

/** Also closes the braces, taking the place of the rest of a template that is there already. */
function insertTemplate(view: EditorView, { label }: Completion, from: number, to: number): void {
  const rest = /^[^\s{}]*[ \t]*\}\}/.exec(view.state.sliceDoc(to, to + 200))?.[0] ?? '';
  const insert = `${label}}}`;
  view.dispatch({ changes: { from, to: to + rest.length, insert }, selection: { anchor: from + insert.length } });
}
