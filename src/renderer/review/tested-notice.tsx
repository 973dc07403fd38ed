import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { Tested } from '../../shared/landing.ts';
import { toProblem } from '../../shared/problem.ts';
import type { Args } from '../../shared/window/ipc.ts';
import { request } from '../state/bridge.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { toastError } from '../ui/toast.tsx';

/** The run whose result is being tested. That goes on while the person looks at other things. */
const useVerifying = create<string | undefined>(() => undefined);

interface TestedProps {
  wanted: Args<'review.verify'>;
  tested: Tested;
  onDone: () => void;
}

/** Whether the working tree, as an apply would leave it, has passed, and the button that finds out. */
export function TestedNotice({
  wanted,
  tested: { passed, command, output = '', passedBefore },
  onDone,
}: TestedProps): ReactNode {
  const isRunning = useVerifying((runId) => runId === wanted.runId);
  const shownCommand = command && <code className="line-clamp-3 font-mono">{command}</code>;

  async function verify(): Promise<void> {
    useVerifying.setState(wanted.runId, true);
    await request('review.verify', wanted).catch((error: unknown) => {
      if (toProblem(error).code !== 'cancelled') toastError('Could not test it', error);
    });
    useVerifying.setState(undefined, true);
    onDone();
  }

  if (isRunning) {
    return (
      <Notice tone="active" title="Testing it in a clean clone">
        {shownCommand}
        <Button size="small" className="self-start text-ink" onClick={() => request('review.stopVerify', {})}>
          Stop
        </Button>
      </Notice>
    );
  }
  return (
    <Notice
      tone={passed === null ? 'neutral' : passed ? 'good' : 'bad'}
      title={passed === null ? 'Not tested' : passed ? 'Passed' : 'Failed'}
    >
      {passedBefore && <p>It passed before, but not yet with your files as they are now.</p>}
      {shownCommand ?? 'Give the plan a verify command to test its merged result.'}
      {passed === false && (
        <pre
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
          tabIndex={0}
          className="flex max-h-40 flex-col-reverse overflow-y-auto whitespace-pre-wrap font-mono text-ink text-xs"
        >
          {output.trim()}
        </pre>
      )}
      {command && !passed && (
        <Button size="small" className="self-start text-ink" onClick={verify}>
          {passed === null ? 'Verify' : 'Verify again'}
        </Button>
      )}
    </Notice>
  );
}
