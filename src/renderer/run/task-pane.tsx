import { Braces, Copy, Search } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useRef, useState } from 'react';
import { isCheck, leavesOf, taskStatus, waitOf } from '../../shared/run/model/select.ts';
import { agentNameOf, isApproval, problemOf, questionOf, waitsFor } from '../../shared/run/model/task.ts';
import { reasonOfHold } from '../../shared/run/views/report.ts';
import { request } from '../state/bridge.ts';
import { useNavigation } from '../state/navigation.ts';
import { adviceFor } from '../ui/advice.ts';
import { IconButton } from '../ui/button.tsx';
import { classes } from '../ui/classes.ts';
import { Select } from '../ui/inputs.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { orToast, toast } from '../ui/toast.tsx';
import { useNow } from '../ui/use-now.ts';
import { ApprovalQuestion } from './approvals.tsx';
import { CandidateTabs, ChoiceNotice } from './candidate-tabs.tsx';
import { describeTask } from './describe-task.ts';
import { MessageBox } from './message-box.tsx';
import { PaneHeader } from './pane-header.tsx';
import { enlarge, keepOpen, type TaskProps, usePanes } from './panes.ts';
import { partsOf } from './task-parts.ts';
import { type Found, SearchBar } from './transcript/search-bar.tsx';
import { Transcript } from './transcript/transcript.tsx';

export function TaskPane({ run, task }: TaskProps): ReactNode {
  const enlarged = usePanes((panes) => panes.enlarged);
  const isEnlarged = enlarged === task.id;
  const status = taskStatus(run, task);
  const now = useNow(status === 'waiting' ? 1000 : undefined);
  const [picked, setPicked] = useState(() => {
    const { taskId, candidate } = useNavigation.getState();
    return taskId === task.id ? candidate : undefined;
  });
  const candidate = picked ?? task.choice?.candidate ?? 1;
  const leaves = leavesOf(run, task).filter(
    (leaf) => leaf.attempts.length > 0 && (leaf.candidate ?? candidate) === candidate,
  );
  // Once its checks have passed, what matters is the answer.
  const hasPassed = status === 'done' || waitsFor(task, 'choice');
  const latest = leaves.findLast((leaf) => (hasPassed ? !isCheck(leaf) : !picked || leaf.purpose !== 'judge'));
  const wait = waitOf(run, task);
  const said = questionOf(task) ?? (wait && 'until' in wait && reasonOfHold(run, wait.until));
  const leafIds = leaves.map(({ id }) => id);
  const parts = partsOf(leaves);

  const [chosenKey, setChosenKey] = useState<string>();
  const [raw, setRaw] = useState(false);
  const [isSearching, setSearching] = useState(false);
  const [found, setFound] = useState<Found>();
  const searchButton = useRef<HTMLButtonElement>(null);
  const chosen = parts.find(({ key }) => key === chosenKey);
  const leafId = found?.leafId ?? chosen?.leafId ?? latest?.id;
  const shown = chosen?.leafId === leafId ? chosen : parts.findLast((part) => part.leafId === leafId);

  function openSearch(): void {
    setSearching(true);
    keepOpen(task.id);
  }

  function closeSearch(): void {
    setSearching(false);
    setFound(undefined);
    searchButton.current?.focus();
  }

  function choose(key: string): void {
    setFound(undefined);
    setChosenKey(key === parts.findLast((part) => part.leafId === latest?.id)?.key ? undefined : key);
    keepOpen(task.id);
  }

  function showCandidate(number: number): void {
    setPicked(number);
    setChosenKey(undefined);
    setFound(undefined);
    keepOpen(task.id);
  }

  function onKeyDown({ key, ctrlKey, metaKey }: KeyboardEvent): void {
    if (key === 'f' && (ctrlKey || metaKey) && leafId) openSearch();
    if (key === 'Escape' && isEnlarged) enlarge(undefined);
  }

  return (
    <section
      aria-label={`Task ${task.id}`}
      className={classes(
        '@container flex min-w-0 flex-col overflow-hidden rounded-[10px] border bg-panel',
        isEnlarged && 'absolute inset-2.5 z-2',
        enlarged !== undefined && !isEnlarged && 'invisible',
      )}
      onKeyDown={onKeyDown}
    >
      <PaneHeader run={run} task={task}>
        {leafId && (
          <>
            <IconButton
              ref={searchButton}
              icon={Search}
              label="Search the transcript"
              aria-pressed={isSearching}
              onClick={isSearching ? closeSearch : openSearch}
            />
            <IconButton
              icon={Braces}
              label="Show the raw stream"
              aria-pressed={raw}
              className={classes(!raw && '@max-sm:hidden')}
              onClick={() => {
                setRaw(!raw);
                setFound(undefined);
              }}
            />
            <IconButton
              icon={Copy}
              label="Copy the transcript"
              className="@max-sm:hidden"
              onClick={() => copyTranscript(run.info.id, leafIds, raw)}
            />
          </>
        )}
      </PaneHeader>
      {task.candidates && <CandidateTabs run={run} task={task} current={candidate} onShow={showCandidate} />}
      {parts.length > 1 && (
        <div className="shrink-0 border-b px-2 py-1.5 text-sm [&_select]:h-6.5 [&_svg]:top-1.5">
          <Select aria-label="Attempt" value={shown?.key} onChange={(event) => choose(event.target.value)}>
            {parts.map(({ key, label }) => (
              <option key={key} value={key}>
                {label}
              </option>
            ))}
          </Select>
        </div>
      )}
      {isSearching && (
        <SearchBar runId={run.info.id} leafIds={leafIds} raw={raw} onFound={setFound} onClose={closeSearch} />
      )}
      {leafId ? (
        <Transcript
          key={`${leafId} ${raw} ${chosenKey}`}
          runId={run.info.id}
          leafId={leafId}
          raw={raw}
          attempt={chosen?.leafId === leafId ? chosen.attempt : undefined}
          found={found}
          isLive={task.stage === 'started' && run.inFlight.has(leafId)}
          isCommand={!run.leaves.get(leafId)?.agent}
        />
      ) : isApproval(task) && questionOf(task) ? (
        <ApprovalQuestion run={run} task={task} />
      ) : (
        !problemOf(task) && (
          <p className="m-auto p-4 text-muted">
            {status !== 'done' && status !== 'skipped' && 'Not started. '}
            {status !== 'running' && describeTask(run, task, now)}
          </p>
        )
      )}
      <ChoiceNotice task={task} />
      {leafId && status === 'waiting' && !waitsFor(task, 'choice') && (
        // It gives way to the box for the answer.
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
        <div tabIndex={0} className="max-h-1/2 min-h-0 overflow-y-auto p-3 pt-1 -outline-offset-2">
          <Notice tone="warn" title={questionOf(task) ? 'The agent asks' : describeTask(run, task, now)}>
            {said && <p className="text-ink">{said}</p>}
          </Notice>
        </div>
      )}
      {'problem' in task && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
        <div tabIndex={0} className="max-h-2/5 min-h-0 overflow-y-auto p-3 -outline-offset-2">
          {status === 'failed' ? (
            <ProblemNotice title={`Failed: ${task.problem.code}`} problem={task.problem} />
          ) : (
            <Notice tone="neutral" title={describeTask(run, task, now)}>
              {adviceFor(task.problem)}
            </Notice>
          )}
        </div>
      )}
      {agentNameOf(task) && leafId && !run.info.drafting && <MessageBox run={run} task={task} />}
    </section>
  );
}

async function copyTranscript(runId: string, leafIds: string[], raw: boolean): Promise<void> {
  await orToast('Could not copy the transcript', async () => {
    const { isWhole } = await request('run.copy', { runId, leafIds, raw });
    if (isWhole) toast('Copied the transcript');
    else toast('Copied the start of the transcript', '`fanfold logs` prints all of it.');
  });
}
