// The composer's choice between the person's own files, an issue and a pull request.

import type { ReactNode } from 'react';
import { FanfoldError } from '../../shared/problem.ts';
import type { Topic, TopicText } from '../../shared/pull.ts';
import { visible } from '../../shared/text.ts';
import { Input } from '../ui/inputs.tsx';
import { Notice } from '../ui/notice.tsx';
import { Segmented } from '../ui/segmented.tsx';

const STARTS = [
  { value: 'files', label: 'My files' },
  { value: 'issue', label: 'An issue' },
  { value: 'pull', label: 'A pull request' },
] as const;

export interface StartChoice {
  kind: 'files' | Topic['kind'];
  number: string;
  /** The text of an author without write access, once it is on show. */
  shown?: TopicText;
}

export function topicChosen({ kind, number }: StartChoice): Topic | undefined {
  if (kind === 'files') return undefined;
  const [, digits] = /^#?([1-9]\d{0,8})$/.exec(number.trim()) ?? [];
  if (digits) return { kind, number: Number(digits) };
  throw new FanfoldError('bad_input', {
    message: `Give the number of the ${kind === 'issue' ? 'issue' : 'pull request'}, such as 12.`,
  });
}

export function StartFrom({
  choice,
  onChange,
}: {
  choice: StartChoice;
  onChange: (choice: StartChoice) => void;
}): ReactNode {
  const { kind, number, shown } = choice;
  return (
    <>
      <div className="flex min-h-8 items-center gap-3">
        <span className="text-muted text-sm">Start from</span>
        <Segmented
          label="Start from"
          value={kind}
          options={STARTS}
          onChange={(other) => onChange({ kind: other, number })}
        />
        {kind !== 'files' && (
          <div className="w-24">
            <Input
              aria-label="Number"
              placeholder="#12"
              value={number}
              onChange={({ target }) => onChange({ kind, number: target.value })}
            />
          </div>
        )}
      </div>
      {shown && (
        <Notice tone="warn" title={`#${shown.number} is by ${shown.author}, who has no write access`}>
          <p>
            {shown.kind === 'pull' && 'Your setup and verify commands would run their code. '}An agent would get this
            text:
          </p>
          <p className="font-mono text-ink">{visible(shown.text)}</p>
        </Notice>
      )}
    </>
  );
}
