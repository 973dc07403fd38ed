/** What a colour means. It always goes with a word or an icon. */
export type Tone = 'neutral' | 'active' | 'good' | 'warn' | 'bad';

export const TONE_TEXT: Record<Tone, string> = {
  neutral: 'text-muted',
  active: 'text-link',
  good: 'text-good',
  warn: 'text-warn',
  bad: 'text-bad',
};

export const TONE_BORDER: Record<Tone, string> = {
  neutral: 'border-line-strong',
  active: 'border-accent',
  good: 'border-good/45',
  warn: 'border-warn/65',
  bad: 'border-bad/60',
};
