import { type ReactNode, useState } from 'react';
import { InputField } from '../ui/fields.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import type { OpenPlan } from './store/editor.ts';
import { removePlan, renamePlan, stemOf } from './store/files.ts';

interface FileDialogProps {
  plan: OpenPlan;
  onClose: () => void;
}

export function RenameFileDialog({ plan: { file }, onClose }: FileDialogProps): ReactNode {
  const [typed, setTyped] = useState(stemOf(file));
  const name = typed.trim().replace(/\.(?:ya?ml|json)$/i, '');
  return (
    <FormDialog
      title={`Rename ${file}`}
      description="Earlier runs keep the old name, so “Run changed tasks” comes back only after the next run."
      onClose={onClose}
      action="Rename"
      failure="Could not rename the file"
      canSubmit={name !== '' && name !== stemOf(file)}
      onSubmit={() => renamePlan(name).then(onClose)}
    >
      <InputField label="New name" value={typed} onChange={setTyped} onFocus={({ target }) => target.select()} />
    </FormDialog>
  );
}

export function DeletePlanDialog({ plan: { file, saved }, onClose }: FileDialogProps): ReactNode {
  const isNew = saved === null;
  const action = isNew ? 'Discard' : 'Delete';
  return (
    <FormDialog
      title={`${action} ${file}?`}
      description={
        isNew
          ? 'It has not been saved, so all of it is lost.'
          : 'The file is deleted, with any unsaved changes. Its runs stay.'
      }
      onClose={onClose}
      action={action}
      failure="Could not delete the plan"
      onSubmit={() => removePlan().then(onClose)}
    />
  );
}
