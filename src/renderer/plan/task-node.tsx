import type { Node, NodeProps } from '@xyflow/react';
import type { ReactNode } from 'react';
import { formatCommand } from '../../shared/plan/command-line.ts';
import type { DraftTask } from '../../shared/plan/draft.ts';
import { namedAgent } from '../../shared/plan/validate-agents.ts';
import { abbreviate } from '../../shared/text.ts';
import type { PlanProblem } from '../../shared/yaml/finding.ts';
import { Chip } from '../ui/chip.tsx';
import { classes } from '../ui/classes.ts';
import { NodeCard } from '../ui/graph/node-card.tsx';
import { ToneIcon } from '../ui/notice.tsx';
import { STATUSES, Status } from '../ui/status.tsx';
import { TONE_TEXT } from '../ui/tone.ts';
import { useCardState } from './store/run-edits.ts';

type Card = {
  kind: DraftTask['kind'];
  agent?: string;
  role?: string;
  summary: string;
  tags: string[];
  problem?: { tone: 'bad' | 'warn'; text: string; all: string };
  editable: boolean;
  /** Drawn as a plain box with its id. */
  outline: boolean;
};

export type TaskNodeType = Node<Card, 'task'>;

type Look = Pick<Card, 'editable' | 'outline'>;

export function cardOf(task: DraftTask, problems: readonly PlanProblem[], look: Look): Card {
  const { values, kind, id } = task;
  const worst = problems.find(({ severity }) => severity === 'error') ?? problems[0];
  const tone = worst?.severity === 'error' ? 'bad' : 'warn';
  // An outline shows none of the text, so typing need not touch the canvas.
  if (look.outline) return { kind, summary: '', tags: [], problem: worst && { tone, text: '', all: '' }, ...look };
  // The card already says which task it is.
  const text =
    worst?.message
      .replace(`Task "${id}" `, '')
      .replace(` of "${id}"`, '')
      .replace(/^The prompt /, '')
      .replace(` in task "${id}"`, '')
      .replaceAll('`', '') ?? '';
  const rivals = new Set(Array.isArray(values.best_of) ? values.best_of : []);
  return {
    kind,
    agent: rivals.size > 1 ? `${rivals.size} agents` : namedAgent(task),
    role: values.role,
    summary: abbreviate(values.prompt ?? values.approval ?? formatCommand(values.run ?? ''), 160),
    tags: tagsOf(task),
    problem: worst && {
      tone,
      text: text.charAt(0).toUpperCase() + text.slice(1).replace(/\.$/, ''),
      all: problems.map(({ message }) => message).join('\n'),
    },
    ...look,
  };
}

function tagsOf({ kind, values }: DraftTask): string[] {
  const { for_each, best_of, retries } = values;
  return [
    values.isolation === 'none' && 'in place',
    for_each !== undefined && (Array.isArray(for_each) ? `each of ${for_each.length}` : 'for each'),
    values.when !== undefined && 'when',
    best_of !== undefined && `best of ${Array.isArray(best_of) ? best_of.length : best_of}`,
    values.verify !== undefined && (retries ? `verify ×${retries}` : 'verify'),
    values.review && 'review',
    values.required === false && 'optional',
    values.schema && 'schema',
    values.continue !== undefined && 'continues',
    kind === 'command' && 'no tokens',
    kind === 'approval' && 'waits for you',
  ].filter((tag) => typeof tag === 'string');
}

/** In characters, of which a chip's padding takes about three. */
const ROOM_FOR_TAGS = 30;

/** The tags that fit on one line, and a count of the others. */
function fitted(tags: string[]): string[] {
  for (let shown = tags.length; ; shown--) {
    const line = shown < tags.length ? [...tags.slice(0, shown), `+${tags.length - shown}`] : tags;
    if (shown === 1 || line.reduce((width, tag) => width + tag.length + 3, 0) <= ROOM_FOR_TAGS) return line;
  }
}

export function TaskNode({ id, data, selected }: NodeProps<TaskNodeType>): ReactNode {
  if (data.outline) return abbreviate(id, 8);
  return <TaskCard id={id} data={data} selected={selected} />;
}

function TaskCard({ id, data, selected }: { id: string; data: Card; selected?: boolean }): ReactNode {
  const { kind, agent, role, summary, problem, editable } = data;
  const { status, edit } = useCardState(id);
  const tags = [edit ?? [], status ? (agent ?? []) : [], data.tags].flat();
  const badge = status ? (
    <Status status={status} />
  ) : (
    <Chip className="max-w-22">
      <span className="truncate">{agent ?? kind}</span>
    </Chip>
  );
  return (
    <NodeCard
      title={id}
      badge={badge}
      tone={problem?.tone ?? (edit ? 'active' : status && STATUSES[status].tone)}
      isDraft={edit !== undefined}
      selected={selected}
      connectable={editable}
    >
      <p
        className={classes(
          'wrap-anywhere text-muted text-sm',
          problem || tags.length > 0 ? 'line-clamp-2' : 'line-clamp-3',
        )}
      >
        {role && <span className="text-ink">{role} · </span>}
        <span className={classes(kind === 'command' && 'font-mono text-xs')}>{summary}</span>
      </p>
      {problem ? (
        <p className={classes('mt-auto flex items-center gap-1 text-sm', TONE_TEXT[problem.tone])} title={problem.all}>
          <ToneIcon tone={problem.tone} />
          <span className="truncate">{problem.text}</span>
        </p>
      ) : (
        tags.length > 0 && (
          <p className="mt-auto flex h-4.5 shrink-0 gap-1 overflow-hidden *:px-1.5" title={tags.join(', ')}>
            {fitted(tags).map((tag) => (
              <Chip key={tag} tone={tag === edit ? 'active' : undefined}>
                {tag}
              </Chip>
            ))}
          </p>
        )
      )}
    </NodeCard>
  );
}
