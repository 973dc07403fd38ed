import { Check, CircleX, Info, LoaderCircle, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Problem } from '../../shared/problem.ts';
import { adviceFor } from './advice.ts';
import { classes } from './classes.ts';
import { TONE_BORDER, TONE_TEXT, type Tone } from './tone.ts';

const ICONS = { neutral: Info, active: LoaderCircle, good: Check, warn: TriangleAlert, bad: CircleX };

export function ToneIcon({ tone, className }: { tone: Tone; className?: string }): ReactNode {
  const Icon = ICONS[tone];
  return <Icon className={classes(TONE_TEXT[tone], tone === 'active' && 'animate-spin', className)} />;
}

interface NoticeProps {
  tone: Tone;
  title: string;
  children?: ReactNode;
}

/** A card with a headline and its details. */
export function Notice({ tone, title, children }: NoticeProps): ReactNode {
  const isTrouble = tone === 'bad' || tone === 'warn';
  return (
    <div
      role={tone === 'bad' ? 'alert' : 'status'}
      className={classes('wrap-anywhere rounded-lg border bg-card px-3 py-2 text-left', isTrouble && TONE_BORDER[tone])}
    >
      <p className={classes('flex gap-1.5 font-medium', TONE_TEXT[tone])}>
        <ToneIcon tone={tone} className="mt-0.75" />
        {title}
      </p>
      {children && <div className="mt-0.5 flex flex-col gap-1 whitespace-pre-wrap text-muted text-sm">{children}</div>}
    </div>
  );
}

export function ProblemNotice({ title, problem }: { title: string; problem: Problem }): ReactNode {
  return (
    <Notice tone="bad" title={title}>
      <p className="text-ink">{problem.message}</p>
      {problem.files && (
        <ul aria-label="Files concerned" className="font-mono text-ink">
          {problem.files.map((file) => (
            <li key={file}>{file}</li>
          ))}
        </ul>
      )}
      {problem.next && <p>{adviceFor(problem)}</p>}
    </Notice>
  );
}
