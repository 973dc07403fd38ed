import { ChevronDown, ChevronUp, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import type { TranscriptMatch } from '../../../shared/transcript.ts';
import type { Replies } from '../../../shared/window/ipc.ts';
import { request } from '../../state/bridge.ts';
import { IconButton } from '../../ui/button.tsx';
import { Input } from '../../ui/inputs.tsx';
import { toastError } from '../../ui/toast.tsx';

const TYPING_PAUSE_MS = 200;

export type Found = TranscriptMatch & { text: string };

interface SearchBarProps {
  runId: string;
  leafIds: readonly string[];
  raw: boolean;
  onFound: (found: Found | undefined) => void;
  onClose: () => void;
}

/** Searches the whole of a task's transcript files, and steps through the matches. */
export function SearchBar({ runId, leafIds, raw, onFound, onClose }: SearchBarProps): ReactNode {
  const [text, setText] = useState('');
  const [round, setRound] = useState(0);
  const [result, setResult] = useState<Replies['run.search'] & { text: string; index: number }>();
  const isCurrent = result?.text === text;

  function show(shown: typeof result): void {
    setResult(shown);
    const match = shown?.matches[shown.index];
    onFound(shown && match && { ...match, text: shown.text });
  }
  const showFirst = useEffectEvent(show);
  const search = useEffectEvent(() => request('run.search', { runId, leafIds: [...leafIds], raw, text }));

  useEffect(() => {
    if (text === '') return showFirst(undefined);
    let isWanted = true;
    const timer = window.setTimeout(() => {
      search().then(
        (reply) => isWanted && showFirst({ ...reply, text, index: 0 }),
        (error: unknown) => toastError('Could not search the transcript', error),
      );
    }, TYPING_PAUSE_MS);
    return () => {
      isWanted = false;
      window.clearTimeout(timer);
    };
  }, [text, raw, round]);

  function step(by: number): void {
    if (!result || !isCurrent) return;
    const index = result.index + by;
    // A live transcript may have more by now, so going round again searches again.
    if (index >= result.matches.length) setRound(round + 1);
    else show({ ...result, index: index < 0 ? Math.max(0, result.matches.length - 1) : index });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Enter' && !event.nativeEvent.isComposing) step(event.shiftKey ? -1 : 1);
    if (event.key !== 'Escape') return;
    event.stopPropagation();
    onClose();
  }

  const count = result?.matches.length.toLocaleString('en-US');
  let status = text && 'Searching';
  if (result && isCurrent) {
    status = result.matches.length === 0 ? 'No match' : `${result.index + 1} of ${count}${result.isWhole ? '' : '+'}`;
  }
  return (
    <search className="flex shrink-0 items-center gap-0.5 border-b px-2 py-1.5">
      <Input
        autoFocus
        aria-label="Search for"
        placeholder="Search the whole transcript"
        className="h-6.5! text-sm"
        maxLength={200}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <span role="status" className="shrink-0 px-1.5 text-muted text-sm tabular-nums">
        {status}
      </span>
      <IconButton icon={ChevronUp} label="Previous match" disabled={!isCurrent} onClick={() => step(-1)} />
      <IconButton icon={ChevronDown} label="Next match" disabled={!isCurrent} onClick={() => step(1)} />
      <IconButton icon={X} label="Close the search" onClick={onClose} />
    </search>
  );
}
