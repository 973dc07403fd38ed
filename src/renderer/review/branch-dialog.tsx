import { type ReactNode, useState } from 'react';
import { plural } from '../../shared/format.ts';
import { fromProblem, toProblem } from '../../shared/problem.ts';
import type { Run } from '../../shared/run/model/state.ts';
import type { Replies } from '../../shared/window/ipc.ts';
import { request } from '../state/bridge.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { InputField, TextAreaField } from '../ui/fields.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { Notice } from '../ui/notice.tsx';
import { CopyLine } from './copy-line.tsx';
import { Tick } from './tick.tsx';

const ONTO = 'Add to a branch that exists';
const WITH_UNCOMMITTED = 'First commit the uncommitted files that the result changes';
const FORCE = 'Commit it although it failed';

export function BranchDialog({
  run,
  taskIds,
  onClose,
}: {
  run: Run;
  taskIds: string[];
  onClose: () => void;
}): ReactNode {
  const words = run.info.name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [run.info.id];
  const [name, setName] = useState(`fanfold/${words.slice(0, 6).join('-')}`);
  const [isOnto, setOnto] = useState(false);
  const [withUncommitted, setWithUncommitted] = useState(false);
  const [others, setOthers] = useState('');
  // Undefined until the branch's tree has failed its test.
  const [force, setForce] = useState<boolean>();
  const [made, setMade] = useState<Replies['review.branch']>();
  const branch = name.trim();
  const start = run.info.settings.base ?? 'HEAD';

  async function create(): Promise<void> {
    const include = withUncommitted ? others.split('\n').flatMap((line) => line.trim() || []) : [];
    try {
      setMade(
        await request('review.branch', {
          runId: run.info.id,
          taskIds,
          name: branch,
          isOnto,
          withUncommitted,
          include,
          force,
        }),
      );
    } catch (error) {
      const problem = toProblem(error);
      if (problem.code === 'verify') setForce(false);
      // The message names the files already.
      throw fromProblem({ ...problem, files: undefined });
    }
  }

  function cancel(): void {
    void request('review.stopVerify', {});
    onClose();
  }

  if (made) {
    const {
      commits,
      commands: [push, pullRequest],
      uncommitted,
      tested,
    } = made;
    const verdict = tested?.passed
      ? `passed ${tested.command}`
      : tested?.passed === false
        ? `failed ${tested.command}`
        : 'is not tested';
    return (
      <Dialog
        key="made"
        title={commits > 0 ? `${isOnto ? 'Added to' : 'Made'} ${branch}` : 'No commit was needed'}
        description={
          commits > 0
            ? `It has ${plural(commits, isOnto ? 'new commit' : 'commit')}${isOnto ? '' : ` on top of ${start}`}, and ${verdict}. To push it and open a pull request:`
            : `${isOnto ? branch : start} has these changes already.`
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
        {uncommitted.length > 0 && (
          <Notice tone="warn" title="It has uncommitted files of yours">
            {uncommitted.join('\n')}
          </Notice>
        )}
      </Dialog>
    );
  }
  return (
    <FormDialog
      title="To a branch"
      description={`${isOnto ? '' : `The branch starts from ${start}. `}Your working tree and the branch that you are on stay as they are.${run.info.settings.verify ? ' It is tested first.' : ''}`}
      action={isOnto ? 'Add the commits' : 'Make the branch'}
      failure="Could not make the branch"
      canSubmit={branch !== ''}
      onSubmit={create}
      onClose={cancel}
    >
      <InputField label="Branch name" value={name} onChange={setName} />
      <Tick label={ONTO} value={isOnto} onChange={setOnto}>
        {ONTO}
      </Tick>
      <Tick label={WITH_UNCOMMITTED} value={withUncommitted} onChange={setWithUncommitted}>
        {WITH_UNCOMMITTED}
      </Tick>
      {withUncommitted && (
        <TextAreaField
          label="Other uncommitted files"
          hint="Paths from the top of the repository, one per line."
          rows={2}
          value={others}
          onChange={setOthers}
        />
      )}
      {force !== undefined && (
        <Tick label={FORCE} value={force} onChange={setForce}>
          {FORCE}
        </Tick>
      )}
    </FormDialog>
  );
}
