import { Check, Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { request } from '../state/bridge.ts';
import { IconButton } from '../ui/button.tsx';
import { toastError } from '../ui/toast.tsx';

/** A command or a path, with a button that copies it. */
export function CopyLine({ text, label }: { text: string; label: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  const copy = (): Promise<void> =>
    request('review.copy', { text }).then(
      () => setCopied(true),
      (error: unknown) => toastError('Could not copy', error),
    );
  return (
    <div className="flex items-start gap-2 rounded-lg border bg-canvas py-1 pr-1 pl-2.5">
      <code className="wrap-anywhere grow py-0.75 font-mono text-sm">{text}</code>
      <IconButton icon={isCopied ? Check : Copy} label={label} onClick={copy} onBlur={() => setCopied(false)} />
    </div>
  );
}
