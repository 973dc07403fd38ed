import { createContext, type ReactNode, use, useState } from 'react';
import { plural } from '../../shared/format.ts';
import { TextButton } from './button.tsx';

const FOLD_OVER = 6000;
const SHOWN_WHEN_FOLDED = 600;

/** Within it, long texts are shown whole unless the person folds them. */
export const ShowsWhole = createContext(false);

interface FoldedProps {
  text: string;
  /** How many more characters there were than `text` holds. */
  omitted?: number;
  children: (shown: string) => ReactNode;
}

/** Shows the start of a long text, and the rest on request. */
export function Folded({ text, omitted = 0, children }: FoldedProps): ReactNode {
  const showsWhole = use(ShowsWhole);
  const [isOpen = showsWhole, setOpen] = useState<boolean>();
  const isLong = text.length > FOLD_OVER;
  const isFolded = isLong && !isOpen;
  // The cut must not leave half of a surrogate pair.
  const shown = isFolded ? `${text.slice(0, SHOWN_WHEN_FOLDED).replace(/[\ud800-\udbff]$/, '')}…` : text;
  return (
    <>
      {children(shown)}
      {(isLong || omitted > 0) && (
        <p className="mt-1 flex flex-wrap gap-x-2 font-sans text-muted text-sm">
          {isLong && (
            <TextButton aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
              {isOpen ? 'Show less' : `Show ${plural(text.length - SHOWN_WHEN_FOLDED, 'more character')}`}
            </TextButton>
          )}
          {omitted > 0 && `${plural(omitted, 'further character')} only in the transcript file`}
        </p>
      )}
    </>
  );
}
