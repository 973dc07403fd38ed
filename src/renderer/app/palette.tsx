import { Autocomplete } from '@base-ui/react/autocomplete';
import { Dialog } from '@base-ui/react/dialog';
import { Search } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { flushSync } from 'react-dom';
import { useAnswer } from '../state/use-answer.ts';
import { Keys } from '../ui/keys.tsx';
import { orToast } from '../ui/toast.tsx';
import { type Entry, matching, ownEntries, plansAndRuns } from './palette-entries.ts';

const MOST_SHOWN = 60;

export function Palette({ onClose, onShortcuts }: { onClose: () => void; onShortcuts: () => void }): ReactNode {
  const [typed, setTyped] = useState('');
  const [own] = useState(() => ownEntries(onShortcuts));
  const { value: stored } = useAnswer(plansAndRuns);
  const entries = useMemo(
    () => matching([...own, ...(stored ?? [])], typed).slice(0, MOST_SHOWN),
    [own, stored, typed],
  );

  async function choose({ label, run }: Entry): Promise<void> {
    // The focus goes back first, so that the action may take it elsewhere.
    flushSync(onClose);
    await new Promise(requestAnimationFrame);
    await orToast(`Could not do “${label}”`, run);
  }

  return (
    <Dialog.Root open onOpenChange={(open) => open || onClose()}>
      <Dialog.Portal>
        <Dialog.Backdrop className="fixed inset-0 bg-[#0008]" />
        <Dialog.Popup
          aria-label="Command palette"
          className="fixed top-[14vh] left-1/2 w-140 -translate-x-1/2 overflow-hidden rounded-xl border border-line-strong bg-panel shadow-popup outline-none"
        >
          <Autocomplete.Root
            open
            inline
            mode="none"
            autoHighlight="always"
            keepHighlight
            items={entries}
            itemToStringValue={({ label }: Entry) => label}
            value={typed}
            onValueChange={setTyped}
          >
            <div className="flex items-center gap-2.5 border-b px-4">
              <Search className="text-muted" />
              <Autocomplete.Input
                aria-label="Search"
                placeholder="Search actions, views, plans and runs"
                className="h-12 grow text-lg outline-none placeholder:text-muted"
              />
            </div>
            <Autocomplete.Empty className="px-4 py-6 text-center text-muted empty:p-0">
              Nothing matches.
            </Autocomplete.Empty>
            <Autocomplete.List
              aria-label="Commands"
              className="max-h-[55vh] scroll-py-1.5 overflow-y-auto p-1.5 empty:p-0"
            >
              {(entry: Entry) => (
                <Autocomplete.Item
                  key={`${entry.group} ${entry.label} ${entry.detail}`}
                  value={entry}
                  className="flex h-8 cursor-default items-center gap-2.5 rounded-lg px-2.5 data-highlighted:bg-selected"
                  onClick={() => choose(entry)}
                >
                  <span className="w-16 shrink-0 text-muted text-sm">{entry.group}</span>
                  <span className="truncate">{entry.label}</span>
                  <span className="min-w-0 grow basis-0 truncate text-muted text-sm">{entry.detail}</span>
                  {entry.keys && <Keys keys={entry.keys} />}
                </Autocomplete.Item>
              )}
            </Autocomplete.List>
          </Autocomplete.Root>
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
