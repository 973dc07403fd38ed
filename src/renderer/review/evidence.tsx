import type { ReactNode } from 'react';
import { plural } from '../../shared/format.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { type Evidence as Checks, evidenceOf } from '../../shared/run/rules/checks.ts';
import { describeChoice } from '../../shared/run/rules/contest.ts';
import type { Revision } from '../../shared/run/rules/revisions.ts';
import { listNames } from '../../shared/text.ts';
import { TextButton } from '../ui/button.tsx';
import { Folded } from '../ui/folded.tsx';
import { Notice } from '../ui/notice.tsx';
import { SidebarSection } from '../ui/sidebar.tsx';

interface EvidenceProps {
  run: Run;
  task: TaskState;
  /** The one on show, if it is not the latest. */
  revision: Revision | undefined;
  onCompare: () => void;
}

/** Why a task's result can be trusted, or cannot: its checks, and how it was chosen. */
export function Evidence({ run, task, revision, onCompare }: EvidenceProps): ReactNode {
  const checks = evidenceOf(run, task, revision && run.leaves.get(revision.leafId));
  const { candidates, choice } = task;
  if (!checks.verify && !checks.review && !choice) return null;
  return (
    <SidebarSection title="Evidence">
      <CheckNotices {...checks} flagged={choice && candidates?.[choice.candidate - 1]?.outcome?.flagged} />
      {choice && (
        <Notice tone="neutral" title={`Candidate ${choice.candidate} of ${candidates?.length}`}>
          <p>
            Chosen {describeChoice(choice)}
            {choice.reasons ? `: ${choice.reasons}` : '.'}
          </p>
          <TextButton className="self-start" onClick={onCompare}>
            Compare the candidates
          </TextButton>
        </Notice>
      )}
    </SidebarSection>
  );
}

/** The same for a combined result, in brief. These are each task's own checks. */
export function CombinedEvidence({ run, tasks }: { run: Run; tasks: TaskState[] }): ReactNode {
  const all = tasks.map((task) => ({ task, ...evidenceOf(run, task) }));
  const idsWhere = (test: (each: (typeof all)[number]) => unknown): string[] =>
    all.filter(test).map(({ task }) => task.id);
  const verified = idsWhere(({ verify }) => verify?.passed);
  const accepted = idsWhere(({ review }) => review?.accepted);
  const flagged = idsWhere(
    ({ task }) => task.choice && task.candidates?.[task.choice.candidate - 1]?.outcome?.flagged.length,
  );
  if (verified.length + accepted.length + flagged.length === 0) return null;
  const share = (ids: string[]): string => `${ids.length} of ${plural(tasks.length, 'task')}`;
  return (
    <SidebarSection title="Evidence">
      {verified.length > 0 && (
        <Notice tone="good" title={`${share(verified)} verified`}>
          {`${listNames(verified, 6)}, ${verified.length > 1 ? 'each ' : ''}on its own result.`}
        </Notice>
      )}
      {accepted.length > 0 && (
        <Notice tone="good" title={`${share(accepted)} accepted in review`}>
          {listNames(accepted, 6)}
        </Notice>
      )}
      {flagged.length > 0 && (
        <Notice tone="warn" title={FLAGGED}>
          {listNames(flagged, 6)}
        </Notice>
      )}
    </SidebarSection>
  );
}

const FLAGGED = 'Edits tests, or what a dependency wrote';

export function CheckNotices({ verify, review, flagged = [] }: Checks & { flagged?: string[] }): ReactNode {
  return (
    <>
      {verify && <VerifyNotice {...verify} />}
      {review && <ReviewNotice {...review} />}
      {flagged.length > 0 && (
        <Notice tone="warn" title={FLAGGED}>
          <code className="font-mono">{listNames(flagged, 6)}</code>
        </Notice>
      )}
    </>
  );
}

function VerifyNotice({ command, passed, failures, output }: NonNullable<Checks['verify']>): ReactNode {
  const title = passed === null ? 'Not verified yet' : `Verify ${passed ? 'passed' : 'failed'}`;
  const tries =
    passed && failures > 0 ? ` on try ${failures + 1}` : passed === false && failures > 1 ? ` ${failures} times` : '';
  return (
    <Notice tone={passed === null ? 'neutral' : passed ? 'good' : 'bad'} title={title + tries}>
      {output.trim() ? (
        <details>
          <summary className="truncate rounded-sm font-mono hover:text-ink" title={command}>
            {command}
          </summary>
          <pre className="mt-1 whitespace-pre-wrap font-mono text-ink text-xs">{output.trim()}</pre>
        </details>
      ) : (
        <code className="line-clamp-3 font-mono">{command}</code>
      )}
    </Notice>
  );
}

function ReviewNotice({ agent, accepted, verdicts }: NonNullable<Checks['review']>): ReactNode {
  const last = accepted === null ? undefined : verdicts.at(-1);
  const earlier = last ? verdicts.slice(0, -1) : verdicts;
  const title = last ? `${agent} ${accepted ? 'accepts' : 'does not accept'}` : `No verdict from ${agent} yet`;
  return (
    <Notice tone={!last ? 'neutral' : accepted ? 'good' : 'bad'} title={title}>
      {last && <Reasons text={last.reasons} />}
      {earlier.length > 0 && (
        <details>
          <summary className="rounded-sm hover:text-ink">
            Sent back {earlier.length === 1 ? 'once' : `${earlier.length} times`}
          </summary>
          {earlier.map(({ reasons }, round) => (
            <div key={round} className="mt-1 border-l-2 pl-2 text-ink">
              <Reasons text={reasons} />
            </div>
          ))}
        </details>
      )}
    </Notice>
  );
}

function Reasons({ text }: { text: string }): ReactNode {
  return <Folded text={text}>{(shown) => <p>{shown}</p>}</Folded>;
}
