import { FolderOpen, SquareTerminal } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Replies } from '../../shared/window/ipc.ts';
import { request } from '../state/bridge.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';
import { CopyLine } from './copy-line.tsx';

interface TryItProps {
  runId: string;
  taskIds: string[];
  /** Of the one task, instead of its winner. */
  candidate?: number;
}

/** Puts the result in a folder of its own, unless there is one for it already, and offers the ways into it. */
export function TryIt({ runId, taskIds, candidate }: TryItProps): ReactNode {
  const [checkout, setCheckout] = useState<Replies['review.checkout']>();
  const [isBusy, act] = useAction();

  async function prepare(): Promise<void> {
    setCheckout(await request('review.checkout', { runId, taskIds, candidate }));
  }
  const open = (dir: string, kind: 'editor' | 'terminal'): Promise<void> =>
    act(`Could not open the ${kind}`, () => request('review.open', { dir, kind }));

  return (
    <>
      <Button
        icon={FolderOpen}
        size={candidate ? 'small' : 'medium'}
        disabled={isBusy && !checkout}
        onClick={() => act('Could not prepare the folder', prepare)}
      >
        {isBusy && !checkout ? 'Preparing a folder…' : 'Try it first…'}
      </Button>
      {checkout && (
        <Dialog
          title="Try the result"
          description="This folder holds what is ticked. What you change there is not applied."
          onClose={() => setCheckout(undefined)}
          actions={
            <>
              <Button onClick={() => setCheckout(undefined)}>Close</Button>
              <Button icon={SquareTerminal} onClick={() => open(checkout.dir, 'terminal')}>
                Open in terminal
              </Button>
              <Button variant="primary" icon={FolderOpen} onClick={() => open(checkout.dir, 'editor')}>
                Open in editor
              </Button>
            </>
          }
        >
          <CopyLine text={checkout.dir} label="Copy the folder’s path" />
          {checkout.resume && (
            <div className="flex flex-col gap-1.5">
              <p className="text-muted">To talk to the agent there, in its own session:</p>
              <CopyLine text={checkout.resume} label="Copy the command that resumes the session" />
            </div>
          )}
          {checkout.warnings.map((warning) => (
            <Notice key={warning} tone="warn" title={warning} />
          ))}
        </Dialog>
      )}
    </>
  );
}
