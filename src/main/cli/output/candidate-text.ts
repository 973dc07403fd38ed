// How the candidates of a `best_of` task read at the terminal.
import { formatCost, formatDuration, formatSpentTokens, plural } from '../../../shared/format.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { describeEvidence } from '../../../shared/run/rules/checks.ts';
import { type CandidateReport, candidatesOf, describeChoice } from '../../../shared/run/rules/contest.ts';
import { listNames, oneLine } from '../../../shared/text.ts';
import { type Paint, type Tone, table } from './terminal.ts';

const TONES: Record<CandidateReport['status'], Tone> = {
  chosen: 'green',
  passed: 'plain',
  dropped: 'red',
  running: 'blue',
  unfinished: 'yellow',
};

export function candidateLines(run: Run, task: TaskState, paint: Paint): string[] {
  const { id, candidates, choice } = task;
  if (!candidates) return [];
  const rows = candidatesOf(run, task).map((each) => [
    String(each.candidate),
    paint('bold', each.agent),
    paint(TONES[each.status], each.error ? `${each.status} (${each.error.code})` : each.status),
    formatDuration(each.duration_ms),
    `${formatSpentTokens(each.spend)}, ${formatCost(each.spend)}`,
    `${plural(each.files.length, 'file')}, +${each.added} -${each.removed}`,
    paint('plain', describeEvidence(each).join(', ')),
    each.flagged.length > 0 ? paint('yellow', `edits tests or earlier work: ${listNames(each.flagged, 3)}`) : '',
  ]);
  const lines = [paint('bold', `Candidates of ${id}`), ...table(rows, '  ')];
  if (!choice) return lines;
  const reasons = choice.reasons ? `: ${oneLine(choice.reasons)}` : '.';
  return [...lines, paint('dim', `  Candidate ${choice.candidate} was chosen ${describeChoice(choice)}${reasons}`)];
}
