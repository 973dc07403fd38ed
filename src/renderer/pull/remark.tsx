import type { ReactNode } from 'react';
import { COMMENT_WORDS } from '../../shared/pull.ts';
import type { PullComment } from '../../shared/run/model/pull.ts';
import { isWebLink } from '../../shared/web-link.ts';
import { Chip } from '../ui/chip.tsx';
import { classes } from '../ui/classes.ts';
import type { Tone } from '../ui/tone.ts';

const COMMENT_TONES: Record<PullComment['state'], Tone> = {
  open: 'warn',
  sent: 'active',
  answered: 'good',
  resolved: 'good',
  outside: 'neutral',
  talk: 'neutral',
};

/** The window hands a web address to the browser. */
export function WebLink({ url, children }: { url: string | undefined; children: ReactNode }): ReactNode {
  if (!url || !isWebLink(url)) return children;
  return (
    <a
      href={url}
      target="_blank"
      rel="noreferrer"
      title={url}
      className="rounded-sm text-link underline decoration-current/40 hover:decoration-current"
    >
      {children}
    </a>
  );
}

/** A comment from the forge, as plain text. */
export function Remark({ comment, className }: { comment: PullComment; className?: string }): ReactNode {
  const { author, body, url, place, state } = comment;
  const where = place && `${place.path}${place.line ? `:${place.line}` : ''}`;
  return (
    <article
      aria-label={`Comment by ${author}${where ? ` on ${where}` : ''}`}
      className={classes(
        'flex min-w-0 flex-col gap-1 rounded-lg border bg-card px-3 py-2 font-sans text-ink',
        className,
      )}
    >
      <header className="flex flex-wrap items-center gap-x-2 text-muted text-sm">
        <span className="font-semibold text-ink">{author || 'A deleted account'}</span>
        <span className="wrap-anywhere grow">
          <WebLink url={url}>{where ?? 'on the whole'}</WebLink>
        </span>
        <Chip tone={COMMENT_TONES[state]}>{COMMENT_WORDS[state]}</Chip>
      </header>
      <p className="wrap-anywhere whitespace-pre-wrap">{body}</p>
    </article>
  );
}
