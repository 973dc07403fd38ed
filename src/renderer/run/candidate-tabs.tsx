import type { ReactNode } from 'react';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { waitsFor } from '../../shared/run/model/task.ts';
import { activityOf } from '../../shared/run/rules/checks.ts';
import { candidateLeaves } from '../../shared/run/rules/contest.ts';
import { navigate } from '../state/navigation.ts';
import { Button } from '../ui/button.tsx';
import { classes } from '../ui/classes.ts';
import { TONE_TEXT, type Tone } from '../ui/tone.ts';
import type { TaskProps } from './panes.ts';

interface CandidateTabsProps extends TaskProps {
  current: number;
  onShow: (candidate: number) => void;
}

/** What each candidate is doing, and the way to its transcripts. */
export function CandidateTabs({ run, task, current, onShow }: CandidateTabsProps): ReactNode {
  return (
    <fieldset aria-label="Candidates" className="flex min-w-0 shrink-0 gap-1 overflow-x-auto border-b px-2 py-1.5">
      {task.candidates?.map(({ agent, leafId }, index) => {
        const candidate = index + 1;
        const [tone, state] = stateOf(run, task, candidate);
        return (
          <button
            key={leafId}
            type="button"
            aria-pressed={candidate === current}
            title={`Candidate ${candidate}, ${agent}: ${state}`}
            className={classes(
              'min-w-20 flex-1 rounded-md px-2 py-0.5 text-left text-sm -outline-offset-2',
              candidate === current ? 'bg-selected' : 'hover:bg-hover',
            )}
            onClick={() => onShow(candidate)}
          >
            <span className="block truncate font-medium">
              {candidate} {agent}
            </span>
            <span className={classes('block truncate text-xs', TONE_TEXT[tone])}>{state}</span>
          </button>
        );
      })}
    </fieldset>
  );
}

function stateOf(run: Run, task: TaskState, candidate: number): [Tone, string] {
  const outcome = task.candidates?.[candidate - 1]?.outcome;
  if (outcome?.problem) return ['bad', `dropped out: ${outcome.problem.code}`];
  if (outcome) return ['good', task.choice?.candidate === candidate ? 'chosen' : 'passed'];
  if (task.stage !== 'started') return ['neutral', 'unfinished'];
  const leaf = candidateLeaves(run, task, candidate).at(-1);
  return !leaf || leaf.wait ? ['warn', 'waiting'] : ['active', activityOf(leaf) ?? 'working'];
}

export function ChoiceNotice({ task }: { task: TaskState }): ReactNode {
  if (!waitsFor(task, 'choice')) return null;
  return (
    <div role="status" className="flex shrink-0 items-center justify-between gap-2 border-t px-3 py-1.5">
      <p className="truncate font-medium text-warn @max-sm:sr-only">Needs your choice</p>
      <Button size="small" variant="primary" onClick={() => navigate({ view: 'review', taskId: task.id })}>
        Compare the candidates
      </Button>
    </div>
  );
}
