// What to do when the file has changed on disk under unsaved work.
import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { orToast } from '../ui/toast.tsx';
import { revert, save, saveCopy } from './store/files.ts';

const TITLE = 'The file has changed on disk';

function Choices({ size, onChoose }: { size?: 'small'; onChoose?: () => void }): ReactNode {
  const choose = (action: () => Promise<unknown>, failure: string) => (): void => {
    onChoose?.();
    void orToast(failure, action);
  };
  return (
    <>
      <Button size={size} onClick={choose(revert, 'Could not read the file')}>
        Load the file
      </Button>
      <Button size={size} variant="danger" onClick={choose(() => save({ overwrite: true }), 'Could not save the plan')}>
        Overwrite it
      </Button>
      <Button size={size} variant="primary" onClick={choose(saveCopy, 'Could not save the copy')}>
        Save mine as a copy
      </Button>
    </>
  );
}

/** It takes no focus, since it may come in the middle of a sentence. */
export function ConflictBanner(): ReactNode {
  return (
    <div role="alert" className="flex flex-wrap items-center gap-x-4 gap-y-1.5 border-b bg-card px-3.5 py-2">
      <p className="flex grow items-center gap-1.5 text-warn">
        <TriangleAlert />
        {TITLE}, and you have unsaved changes.
      </p>
      <div className="flex gap-2">
        <Choices size="small" />
      </div>
    </div>
  );
}

export function ConflictDialog({ file, onClose }: { file: string; onClose: () => void }): ReactNode {
  return (
    <Dialog
      title={TITLE}
      description={`Something else changed ${file} while you were editing it. If you load the file, Undo brings your version back.`}
      onClose={onClose}
      actions={<Choices onChoose={onClose} />}
    />
  );
}
