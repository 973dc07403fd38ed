import { type ReactNode, useState, useTransition } from 'react';
import { plural } from '../../shared/format.ts';
import { type Problem, toProblem } from '../../shared/problem.ts';
import type { Run } from '../../shared/run/model/state.ts';
import type { Replies } from '../../shared/window/ipc.ts';
import { request } from '../state/bridge.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Field, Input } from '../ui/inputs.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { CopyLine } from './copy-line.tsx';
import type { Selection } from './selection.ts';
import { Tick } from './tick.tsx';

const WITH_UNCOMMITTED = 'First commit the uncommitted work that the run started from';

export function BranchDialog({
  run,
  selection,
  onClose,
}: {
  run: Run;
  selection: Selection;
  onClose: () => void;
}): ReactNode {
  const words = run.info.name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [run.info.id];
  const [name, setName] = useState(`fanfold/${words.slice(0, 6).join('-')}`);
  const [withUncommitted, setWithUncommitted] = useState(false);
  const [made, setMade] = useState<Replies['review.branch']>();
  const [problem, setProblem] = useState<Problem>();
  const [isBusy, start] = useTransition();
  const branch = name.trim();

  async function create(): Promise<void> {
    try {
      setMade(await request('review.branch', { ...selection, branch, withUncommitted }));
    } catch (error) {
      // The message names the files already.
      setProblem({ ...toProblem(error), files: undefined });
    }
  }

  if (made) {
    const [push, pullRequest] = made.commands;
    return (
      <Dialog
        key="made"
        title={made.commits > 0 ? `Made ${branch}` : 'No branch was needed'}
        description={
          made.commits > 0
            ? `It has ${plural(made.commits, 'commit')} on top of HEAD. To push it and open a pull request:`
            : 'HEAD has these changes already.'
        }
        onClose={onClose}
        actions={<Button onClick={onClose}>Close</Button>}
      >
        {push && pullRequest && (
          <div className="flex flex-col gap-2">
            <CopyLine text={push} label="Copy the push command" />
            <CopyLine text={pullRequest} label="Copy the pull request command" />
          </div>
        )}
      </Dialog>
    );
  }
  return (
    <Dialog
      title="To a new branch"
      description="The branch starts from HEAD. Your working tree and the branch that you are on stay as they are."
      onClose={onClose}
      onSubmit={() => start(create)}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={isBusy || !branch}>
            Make the branch
          </Button>
        </>
      }
    >
      <Field label="Branch name">
        {(control) => <Input {...control} value={name} onChange={(event) => setName(event.target.value)} />}
      </Field>
      <Tick label={WITH_UNCOMMITTED} value={withUncommitted} onChange={setWithUncommitted}>
        {WITH_UNCOMMITTED}
      </Tick>
      {problem && <ProblemNotice title="Could not make the branch" problem={problem} />}
    </Dialog>
  );
}
