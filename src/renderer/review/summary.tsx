import type { ReactNode } from 'react';
import { formatCost, formatDuration, formatSpentTokens } from '../../shared/format.ts';
import { countedTasks, itemLabel } from '../../shared/run/model/graph.ts';
import { changeOf, isReused, spendOf, taskSpend, textOf } from '../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { agentNameOf, parsedAnswerOf } from '../../shared/run/model/task.ts';
import type { Revision } from '../../shared/run/rules/revisions.ts';
import { taskTime, workedTime } from '../../shared/run/views/timeline.ts';
import { type Spend, tokensOf } from '../../shared/spend.ts';
import { listNames } from '../../shared/text.ts';
import { navigate } from '../state/navigation.ts';
import { TextButton } from '../ui/button.tsx';
import { Folded } from '../ui/folded.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Notice } from '../ui/notice.tsx';
import { SidebarSection } from '../ui/sidebar.tsx';

const MOST_ANSWERS = 20;

/** What the agents said of their work, and what it took. */
export function Summary({
  run,
  task,
  revision,
}: {
  run: Run;
  task: TaskState | undefined;
  revision?: Revision;
}): ReactNode {
  if (!task) return <RunSummary run={run} />;
  const text = revision?.text ?? textOf(run, task);
  const { spec } = task;
  const asked = spec.kind === 'command' ? [spec.run].flat().join(' ') : spec.kind === 'agent' && spec.prompt;
  const time = task.startedAt && task.endedAt && formatDuration(taskTime(run, task, task.endedAt) ?? 0);
  const facts = [
    agentNameOf(task) ?? 'command',
    isReused(run, task) ? 'reused' : time,
    ...spendFacts(taskSpend(run, task)),
  ];
  return (
    <SidebarSection title={agentNameOf(task) ? 'The agent’s summary' : 'The command’s output'}>
      <div className="px-0.5">
        {text.trim() ? (
          <Folded text={text}>
            {(shown) =>
              agentNameOf(task) ? (
                <Markdown text={shown} />
              ) : (
                <pre className="wrap-anywhere whitespace-pre-wrap font-mono text-sm">{shown}</pre>
              )
            }
          </Folded>
        ) : (
          <p className="text-muted">It said nothing.</p>
        )}
      </div>
      <p className="px-0.5 text-muted text-sm">
        {facts.filter(Boolean).join(' · ')} ·{' '}
        <TextButton onClick={() => navigate({ view: 'run', taskId: task.id })}>Transcript</TextButton>
      </p>
      {asked && <Asked title={agentNameOf(task) ? 'Prompt' : 'Command'} text={asked} />}
      {task.item && <Asked title="Item" text={JSON.stringify(task.item.value, null, 2)} />}
      {revision?.message && <Asked title={`Your message for revision ${revision.number}`} text={revision.message} />}
    </SidebarSection>
  );
}

function Asked({ title, text }: { title: string; text: string }): ReactNode {
  return (
    <details className="px-0.5 text-sm">
      <summary className="rounded-sm text-muted hover:text-ink">{title}</summary>
      <Folded text={text}>{(shown) => <p className="wrap-anywhere mt-1 whitespace-pre-wrap">{shown}</p>}</Folded>
    </details>
  );
}

function RunSummary({ run }: { run: Run }): ReactNode {
  const tasks = countedTasks(run).filter(({ stage }) => stage !== 'omitted');
  const leftOut = run.status === 'running' ? [] : tasks.filter((task) => task.stage !== 'done');
  // An answer to a schema from a task that changed nothing was meant for the tasks after it.
  const isData = (task: TaskState): boolean => parsedAnswerOf(task) !== undefined && !changeOf(run, task)?.patch;
  const answered = tasks.filter(
    (task) => task.stage === 'done' && agentNameOf(task) && textOf(run, task).trim() && !isData(task),
  );
  return (
    <SidebarSection title="Summary">
      {leftOut.length > 0 && (
        <Notice tone="warn" title="Not every task finished">
          Left out of this result: {listNames(leftOut.map(({ id }) => id))}.
        </Notice>
      )}
      {answered.slice(0, MOST_ANSWERS).map((task) => (
        <div key={task.id} className="rounded-lg border bg-card px-3 py-2">
          <h3 className="truncate font-medium">
            {task.id} <span className="font-normal text-muted text-sm">{itemLabel(task)}</span>
          </h3>
          <div className="text-muted text-sm">
            <Markdown text={openingOf(textOf(run, task))} />
          </div>
        </div>
      ))}
      {answered.length > MOST_ANSWERS && (
        <p className="px-0.5 text-muted text-sm">And {answered.length - MOST_ANSWERS} more. Each task has its own.</p>
      )}
      <p className="px-0.5 text-muted text-sm">
        {[formatDuration(workedTime(run, run.updatedAt)), ...spendFacts(spendOf(run))].join(' · ')} ·{' '}
        <TextButton onClick={() => navigate({ view: 'run' })}>Transcripts</TextButton>
      </p>
    </SidebarSection>
  );
}

function spendFacts(spend: Spend): string[] {
  return tokensOf(spend) > 0 ? [formatSpentTokens(spend), formatCost(spend)] : [];
}

/** The first paragraph, cut at a word if it is long. */
function openingOf(text: string): string {
  const [paragraph = ''] = text.trim().split(/\n\s*\n/, 1);
  return paragraph.length > 200 ? `${paragraph.slice(0, 200).replace(/\s+\S*$/, '')}…` : paragraph;
}
