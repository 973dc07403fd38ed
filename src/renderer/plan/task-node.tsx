import type { Node, NodeProps } from '@xyflow/react';
import { CircleX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { agentNameOf } from '../../shared/plan/check-agents.ts';
import { formatCommand } from '../../shared/plan/command-line.ts';
import type { DraftTask } from '../../shared/plan/draft.ts';
import type { PlanProblem } from '../../shared/plan/plan.ts';
import { abbreviate } from '../../shared/text.ts';
import { Chip } from '../ui/chip.tsx';
import { classes } from '../ui/classes.ts';
import { NodeCard } from '../ui/graph/node-card.tsx';
import { TONE_TEXT } from '../ui/tone.ts';

type Card = {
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

const madeFrom = new WeakMap<Card, DraftTask>();

/** Gives `earlier` back if it would look the same. */
export function cardOf(task: DraftTask, problems: readonly PlanProblem[], look: Look, earlier?: Card): Card {
  const isAlike = earlier?.editable === look.editable && earlier.outline === look.outline;
  if (isAlike && madeFrom.get(earlier) === task && !earlier.problem && problems.length === 0) return earlier;
  const fresh = makeCard(task, problems, look);
  const card = isAlike && JSON.stringify(earlier) === JSON.stringify(fresh) ? earlier : fresh;
  madeFrom.set(card, task);
  return card;
}

function makeCard(task: DraftTask, problems: readonly PlanProblem[], look: Look): Card {
  const { values, kind, id } = task;
  const worst = problems.find(({ severity }) => severity === 'error') ?? problems[0];
  const tags = [
    values.isolation === 'none' && 'in place',
    values.required === false && 'optional',
    values.schema && 'schema',
    values.continue !== undefined && 'continues',
    kind === 'command' && 'no tokens',
  ];
  // The card already says which task it is.
  const text =
    worst?.message
      .replace(`Task "${id}" `, '')
      .replace(` of "${id}"`, '')
      .replace(/^The prompt /, '')
      .replace(` in task "${id}"`, '')
      .replaceAll('`', '') ?? '';
  return {
    agent: agentNameOf(task),
    role: values.role,
    summary: abbreviate(values.prompt ?? formatCommand(values.run ?? ''), 160),
    tags: tags.filter((tag) => typeof tag === 'string'),
    problem: worst && {
      tone: worst.severity === 'error' ? 'bad' : 'warn',
      text: text.charAt(0).toUpperCase() + text.slice(1).replace(/\.$/, ''),
      all: problems.map(({ message }) => message).join('\n'),
    },
    ...look,
  };
}

export function TaskNode({ id, data, selected }: NodeProps<TaskNodeType>): ReactNode {
  const { agent, role, summary, tags, problem, editable } = data;
  if (data.outline) return abbreviate(id, 8);
  const Icon = problem?.tone === 'bad' ? CircleX : TriangleAlert;
  const badge = (
    <Chip className="max-w-22">
      <span className="truncate">{agent ?? 'command'}</span>
    </Chip>
  );
  return (
    <NodeCard title={id} badge={badge} tone={problem?.tone} selected={selected} connectable={editable}>
      <p
        className={classes(
          'wrap-anywhere text-muted text-sm',
          problem || tags.length > 0 ? 'line-clamp-2' : 'line-clamp-3',
        )}
      >
        {role && <span className="text-ink">{role} · </span>}
        <span className={classes(agent === undefined && 'font-mono text-xs')}>{summary}</span>
      </p>
      {problem ? (
        <p className={classes('mt-auto flex items-center gap-1 text-sm', TONE_TEXT[problem.tone])} title={problem.all}>
          <Icon />
          <span className="truncate">{problem.text}</span>
        </p>
      ) : (
        tags.length > 0 && (
          <p className="mt-auto flex h-4.5 shrink-0 flex-wrap gap-1 overflow-hidden">
            {tags.map((tag) => (
              <Chip key={tag}>{tag}</Chip>
            ))}
          </p>
        )
      )}
    </NodeCard>
  );
}
