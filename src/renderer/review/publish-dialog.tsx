import type { ReactNode } from 'react';
import { useCallback, useState } from 'react';
import { plural } from '../../shared/format.ts';
import { fromProblem, toProblem } from '../../shared/problem.ts';
import type { Exposure } from '../../shared/pull.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { request } from '../state/bridge.ts';
import { useAnswer } from '../state/use-answer.ts';
import { InputField } from '../ui/fields.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { toast } from '../ui/toast.tsx';
import { Tick } from './tick.tsx';

const [DRAFT, PUBLIC, FORCE] = ['Open it as a draft', 'Make these public too', 'Push it although it failed'];

/** Shows all that a push would make public, and then pushes that and no more. */
export function PublishDialog({ run, onClose }: { run: Run; onClose: () => void }): ReactNode {
  const runId = run.info.id;
  const [typed, setTyped] = useState({ branch: '', base: '' });
  const [asked, setAsked] = useState(typed);
  const namesOf = (names: typeof typed) => ({
    branch: names.branch.trim() || undefined,
    base: names.base.trim() || undefined,
  });
  const check = useAnswer(useCallback(() => request('pull.check', { runId, ...namesOf(asked) }), [runId, asked]));
  const [draft, setDraft] = useState(false);
  const [allowed, setAllowed] = useState<Exposure>();
  const [force, setForce] = useState(false);
  const [hasFailed, setFailed] = useState(false);
  const [isPushing, setPushing] = useState(false);
  const preview = check.problem ? undefined : check.value;
  const { commits: unpushed = [], files = [] } = preview?.exposure ?? {};
  const needsYes = unpushed.length + files.length > 0;
  const isAllowed = allowed !== undefined && allowed === preview?.exposure;
  const isCurrent = typed === asked;

  async function submit(): Promise<void> {
    if (!isCurrent || !preview) return isCurrent ? check.refresh() : setAsked(typed);
    setPushing(true);
    try {
      const { outcome, number, commits, branch } = await request('pull.publish', {
        runId,
        ...namesOf(asked),
        draft,
        force,
        allowed: preview.exposure,
      });
      if (outcome === 'asks') return check.refresh();
      toast(
        outcome === 'opened' ? `Opened pull request #${number}` : `Pushed ${plural(commits.length, 'commit')}`,
        branch,
      );
      onClose();
    } catch (error) {
      const problem = toProblem(error);
      if (problem.code === 'verify') setFailed(true);
      // The message names the files already.
      throw fromProblem({ ...problem, files: undefined });
    } finally {
      setPushing(false);
    }
  }

  function cancel(): void {
    void request('review.stopVerify', {});
    onClose();
  }

  const isNew = preview?.number === undefined;
  return (
    <FormDialog
      title={isNew ? 'Open a pull request' : `Add to pull request #${preview?.number}`}
      description="It tests the ticked work and pushes it, with the run’s summary as the description. Your files and your branch stay as they are."
      action={
        isPushing
          ? 'Testing and pushing…'
          : !isCurrent || check.problem
            ? 'Check again'
            : isNew
              ? 'Push and open'
              : 'Push'
      }
      failure="That did not go through"
      canSubmit={!isCurrent || check.problem !== undefined || (preview !== undefined && (isAllowed || !needsYes))}
      onSubmit={submit}
      onClose={cancel}
    >
      {isNew && (
        <div className="grid grid-cols-[3fr_2fr] gap-3">
          <InputField
            label="Branch"
            placeholder={preview?.branch}
            value={typed.branch}
            onChange={(branch) => setTyped({ ...typed, branch })}
          />
          <InputField
            label="Into"
            placeholder={preview?.base}
            value={typed.base}
            onChange={(base) => setTyped({ ...typed, base })}
          />
        </div>
      )}
      {check.problem && <ProblemNotice title="It cannot be pushed" problem={{ ...check.problem, files: undefined }} />}
      {!preview && !check.problem && <Notice tone="active" title="Asking the remote" />}
      {preview && (
        <Notice
          tone="neutral"
          title={
            preview.commits.length > 0
              ? `${plural(preview.commits.length, 'commit')} to ${preview.remote}`
              : 'The branch has these changes already'
          }
        >
          {preview.commits
            .slice(0, 12)
            .map(({ subject }) => subject)
            .join('\n')}
        </Notice>
      )}
      {needsYes && (
        <>
          <Notice tone="warn" title="This work of yours would become public with it">
            {[
              ...unpushed.map(({ id, subject }) => `Commit ${id.slice(0, 8)}: ${subject}`),
              ...files.map((file) => `Uncommitted: ${file}`),
            ].join('\n')}
          </Notice>
          <Tick label={PUBLIC} value={isAllowed} onChange={(isOn) => setAllowed(isOn ? preview?.exposure : undefined)}>
            {PUBLIC}
          </Tick>
        </>
      )}
      {isNew && (
        <Tick label={DRAFT} value={draft} onChange={setDraft}>
          {DRAFT}
        </Tick>
      )}
      {(hasFailed || preview?.tested.passed === false) && (
        <Tick label={FORCE} value={force} onChange={setForce}>
          {FORCE}
        </Tick>
      )}
    </FormDialog>
  );
}
