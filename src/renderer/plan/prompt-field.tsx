import type { ReactNode } from 'react';
import { templatesIn } from '../../shared/plan/template.ts';
import { Field } from '../ui/inputs.tsx';
import { type Binding, spelledText } from './key-fields.tsx';

const TEXT = 'wrap-anywhere whitespace-pre-wrap px-2.5 py-1.5';

/** A text area cannot colour its text, so a transparent one lies over a coloured copy. */
export function PromptField({ bind, taskIds }: { bind: Binding; taskIds: readonly string[] }): ReactNode {
  const text = spelledText(bind.node);
  const parts: ReactNode[] = [];
  let done = 0;
  for (const { name, start, end } of templatesIn(text)) {
    if (name !== 'args' && !taskIds.includes(name)) continue;
    parts.push(
      text.slice(done, start),
      <span key={start} className="rounded-sm bg-accent/10 text-link">
        {text.slice(start, end)}
      </span>,
    );
    done = end;
  }
  return (
    <Field label="Prompt">
      {(control) => (
        <div className="max-h-[45vh] overflow-y-auto rounded-lg border border-line-strong bg-canvas outline-accent -outline-offset-1 focus-within:outline-2">
          <div className="relative [font-kerning:none] [font-variant-ligatures:none]">
            <div aria-hidden className={`${TEXT} min-h-32`}>
              {parts}
              {`${text.slice(done)}\n`}
            </div>
            <textarea
              {...control}
              className={`${TEXT} absolute inset-0 size-full resize-none overflow-hidden text-transparent caret-ink outline-none placeholder:text-muted`}
              placeholder="What should the agent do?"
              value={text}
              onChange={({ target }) => bind.set(target.value)}
            />
          </div>
        </div>
      )}
    </Field>
  );
}
