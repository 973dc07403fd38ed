import type { ReactNode } from 'react';
import { type Confidence, type Detection, HOST_NAMES } from '../../shared/compaction.ts';
import { formatAge } from '../../shared/format.ts';
import type { Answer } from '../state/use-answer.ts';
import { Chip } from '../ui/chip.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import type { Tone } from '../ui/tone.ts';
import { useNow } from '../ui/use-now.ts';

const LOOKS: Record<Confidence, { tone: Tone; outcome: string }> = {
  high: { tone: 'good', outcome: 'Brief put back' },
  medium: { tone: 'active', outcome: 'Brief put back' },
  low: { tone: 'neutral', outcome: 'Hint put back' },
  none: { tone: 'neutral', outcome: 'Nothing to put back' },
};

export function Detections({ value, problem }: Answer<Detection[]>): ReactNode {
  const now = useNow(30_000);
  return (
    <section aria-label="Latest detections" className="flex flex-col gap-2">
      <h3 className="caption">Latest detections</h3>
      {problem && <ProblemNotice title="Could not read the hook’s log" problem={problem} />}
      {value?.length === 0 && (
        <p className="text-muted">
          None yet. Each time a chat in this project is compacted, what the hook found shows here.
        </p>
      )}
      {value?.map(({ at, host, confidence, reasons }, index) => (
        <article key={index} className="wrap-anywhere rounded-lg border bg-card px-3 py-2">
          <p className="flex items-center gap-2">
            <span className="font-medium">{LOOKS[confidence].outcome}</span>
            <Chip tone={LOOKS[confidence].tone}>confidence: {confidence}</Chip>
            <span className="grow" />
            <span className="text-muted text-sm" title={new Date(at).toLocaleString()}>
              {host && `${HOST_NAMES[host]} · `}
              {formatAge(now - at)}
            </span>
          </p>
          <ul className="mt-0.5 text-muted text-sm">
            {(reasons.length > 0 ? reasons : ['No coordinating call, run or cell was found.']).map((reason) => (
              <li key={reason}>{reason}</li>
            ))}
          </ul>
        </article>
      ))}
    </section>
  );
}
