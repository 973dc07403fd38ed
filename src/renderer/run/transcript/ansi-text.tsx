import Anser from 'anser';
import { memo, type ReactNode } from 'react';
import { classes } from '../../ui/classes.ts';

// The theme's colours stand in for the terminal's, so that output is legible in light and dark.
const COLOURS: Record<string, string> = {
  red: 'text-bad',
  green: 'text-good',
  yellow: 'text-warn',
  blue: 'text-link',
  magenta: 'text-magenta',
  cyan: 'text-cyan',
  black: 'text-muted',
};

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: these are what is being removed.
const TITLES_AND_LINKS = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?/g;
const CONTROLS = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[()][0-9A-B]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: see above.

/** Without a terminal's control codes, and those that would make a command read in another order. */
export function withoutCodes(text: string): string {
  return text.replace(TITLES_AND_LINKS, '').replace(CONTROLS, '');
}

/** What a program printed, with its colours and without its other control codes. */
export const AnsiText = memo(function AnsiText({ text }: { text: string }): ReactNode {
  const lines = text.replace(TITLES_AND_LINKS, '').split('\n');
  // A progress bar redraws its line after a carriage return; only the last drawing counts.
  const drawn = lines.map((line) => line.split('\r').findLast(Boolean) ?? '').join('\n');
  const pieces = Anser.ansiToJson(drawn, { use_classes: true, remove_empty: true });
  return (
    <pre className="wrap-anywhere whitespace-pre-wrap font-mono text-sm">
      {pieces.map(({ content, fg, decorations }, index) => (
        <span
          key={index}
          className={classes(
            decorations.includes('dim') ? 'text-muted' : COLOURS[fg?.replace(/^ansi-(bright-)?/, '')],
            decorations.includes('bold') && 'font-bold',
          )}
        >
          {content.replace(CONTROLS, '')}
        </span>
      ))}
    </pre>
  );
});
