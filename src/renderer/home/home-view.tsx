import { Inbox as InboxIcon, SquarePen } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { withCommas } from '../../shared/format.ts';
import type { InboxItem } from '../../shared/run/views/inbox.ts';
import { INBOX_LISTS, INBOX_TITLES } from '../../shared/run/views/inbox.ts';
import { FirstSteps } from '../state/first-steps.tsx';
import { showOverlay } from '../state/overlay.ts';
import { Button, TextButton } from '../ui/button.tsx';
import { EmptyState, Failure, Loading } from '../ui/empty-state.tsx';
import { TopBarActions } from '../ui/top-bar-actions.tsx';
import { useNow } from '../ui/use-now.ts';
import { InboxRow } from './inbox-row.tsx';
import { SpendChart } from './spend-chart.tsx';
import { useHome, useHomeFeed } from './store.ts';

const FIRST_ROWS = 8;
const MORE_ROWS = 50;

export function HomeView(): ReactNode {
  useHomeFeed();
  const { home, problem } = useHome();
  if (problem) return <Failure title="Could not list the runs" problem={problem} />;
  if (!home) return <Loading>Reading the runs</Loading>;
  const lists = INBOX_LISTS.filter((list) => home.inbox[list].length > 0);
  return (
    <section aria-label="Home" className="grow overflow-y-auto">
      <TopBarActions>
        <Button variant="primary" icon={SquarePen} aria-keyshortcuts="Control+N" onClick={() => showOverlay('compose')}>
          New prompt
        </Button>
      </TopBarActions>
      <div className="mx-auto flex max-w-260 flex-col gap-6 px-6 py-6">
        {lists.map((list) => (
          <Rows key={list} title={INBOX_TITLES[list]} items={home.inbox[list]} />
        ))}
        {lists.length === 0 && (
          <EmptyState icon={InboxIcon} title="Nothing needs you" action={<FirstSteps />}>
            Questions, runs in progress and results to review show up here, from all your repositories.
          </EmptyState>
        )}
        <SpendChart days={home.days} spending={home.spending} />
      </div>
    </section>
  );
}

function Rows({ title, items }: { title: string; items: InboxItem[] }): ReactNode {
  const [limit, setLimit] = useState(FIRST_ROWS);
  const now = useNow(30_000);
  return (
    <section aria-label={title} className="flex flex-col gap-2">
      <h2 className="px-0.5 caption">{`${title} · ${withCommas(items.length)}`}</h2>
      <ul className="divide-y rounded-xl border bg-panel shadow-card">
        {items.slice(0, limit).map((item) => (
          <InboxRow key={item.run_id} item={item} now={now} />
        ))}
      </ul>
      {items.length > limit && (
        <TextButton className="self-start px-0.5 text-sm" onClick={() => setLimit(limit + MORE_ROWS)}>
          Show more
        </TextButton>
      )}
    </section>
  );
}
