import { relative } from 'node:path';
import { formatCost, formatSpentTokens, formatTokens, plural } from '../../../shared/format.ts';
import { formatCommand } from '../../../shared/plan/command-line.ts';
import { type DraftedPlan, PLANNER_TASK } from '../../../shared/planner/drafting.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { spendOf } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { questionOf } from '../../../shared/run/model/task.ts';
import { tokensOf } from '../../../shared/spend.ts';
import { oneLine, visible } from '../../../shared/text.ts';
import { isError } from '../../../shared/yaml/finding.ts';
import { readDraftedPlan, whyNoDraft } from '../../project/planner/read-draft.ts';
import { writeDraft } from '../../project/planner/write-draft.ts';
import { formatPlanProblem } from '../../project/plans/plan-problems.ts';
import type { Engine } from '../../storage/engine.ts';
import { EXIT } from './exit-status.ts';
import type { CommonOptions } from './options.ts';
import { note, noteProblem, type Paint, print, printJson, style, table } from './terminal.ts';

/** Writes the plan of a run of the planner that has ended, and says what is in it, or why there is none. */
export async function reportDraft(engine: Engine, run: Run, { json }: CommonOptions): Promise<number> {
  const draft = await readDraftedPlan(engine.home, run);
  const outcome = { run_id: run.info.id, status: run.status, spend: spendOf(run) };
  const question = questionOf(findTask(run, PLANNER_TASK));
  if (question) {
    if (json) printJson({ ...outcome, file: null, question, error: null });
    else {
      const answer = `To answer: fanfold revise ${run.info.id} ${PLANNER_TASK} "YOUR ANSWER"`;
      print(style(process.stdout)('plain', `The planner asks: ${question}`), answer);
    }
    return EXIT.waiting;
  }
  if (!draft) {
    explainFailure(run);
    if (json) printJson({ ...outcome, file: null, error: whyNoDraft(run) });
    return run.status === 'interrupted' ? EXIT.interrupted : EXIT.failed;
  }
  const file = await writeDraft(engine.home, run, draft);
  const { name, notes = null, tasks, waves, stuck, commands, repairs } = draft;
  const problems = draft.problems.map((problem) => ({ file, ...problem }));
  if (json) printJson({ ...outcome, file, name, notes, tasks, waves, stuck, commands, repairs, problems, error: null });
  else print(describeDraft(run, draft, file, style(process.stdout)));
  return problems.some(isError) ? EXIT.failed : EXIT.ok;
}

function costOf(run: Run): string {
  const spend = spendOf(run);
  if (tokensOf(spend) === 0) return 'Nothing was spent.';
  return `Drafting took ${formatSpentTokens(spend)}, ${formatCost(spend)} (run ${run.info.id}).`;
}

function explainFailure(run: Run): void {
  const problem = whyNoDraft(run);
  noteProblem(problem);
  note(`No plan was written. ${costOf(run)}`);
  if (problem.code === 'schema') note(`Its answer: fanfold logs ${run.info.id} ${PLANNER_TASK}`);
  else if (problem.code !== 'budget') note(`To go on: fanfold resume ${run.info.id}`);
}

function describeDraft(run: Run, draft: DraftedPlan, path: string, paint: Paint): string {
  const nearby = relative('.', path);
  const file = nearby.startsWith('..') ? path : nearby;
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [paint('bold', title), ...lines] : [];
  const indented = (text: string): string => `  ${paint('plain', text.replaceAll('\n', '\n    '))}`;
  const size = `${plural(draft.tasks.length, 'task')} · a budget of ${formatTokens(draft.maxTokens)} tokens`;
  const rows = draft.tasks.map(({ id, approval, agent = approval ? 'approval' : 'command', role = '', depends_on }) => [
    paint('bold', id),
    paint('dim', agent),
    paint('plain', oneLine(role)),
    paint('dim', depends_on.length > 0 ? `after ${depends_on.join(', ')}` : ''),
  ]);
  const commands = draft.commands.map(({ purpose, command, from }) =>
    indented(`${purpose}${from === 'model' ? ' (written by the model)' : ''}: ${visible(command)}`),
  );
  const elsewhere = relative('.', run.info.folder) === '' ? [] : ['--repo', run.info.folder];
  const start = paint('plain', formatCommand(['fanfold', 'run', file, ...elsewhere]));
  const advice = draft.problems.some(isError) ? 'It cannot run yet. Mend it' : 'None of it has run. Read it';
  return [
    [`${paint('bold', draft.name)}  ${paint('dim', size)}`],
    table(rows, '  '),
    section('The planner notes', draft.notes ? [indented(draft.notes)] : []),
    section('Commands that it would run', commands),
    section('Repairs to the planner’s answer', draft.repairs.map(indented)),
    draft.problems.map((each) => paint(each.severity === 'error' ? 'red' : 'yellow', formatPlanProblem(each, file))),
    [`Wrote ${paint('plain', file)}. ${costOf(run)}`, `${advice}, then: ${start}`],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
