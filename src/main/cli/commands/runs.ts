import { formatAge, formatCost, formatSpentTokens, plural } from '../../../shared/format.ts';
import type { RunSummary } from '../../../shared/run/views/summary.ts';
import { byThread } from '../../../shared/run/views/summary.ts';
import { oneLine } from '../../../shared/text.ts';
import { listRuns } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { statusLabel } from '../output/run-text.ts';
import { print, printJson, style, table } from '../output/terminal.ts';
import { projectWithRuns } from './find-run.ts';

export async function runs(options: CommonOptions & { all?: boolean; limit: number }): Promise<number> {
  using engine = await openEngine();
  const project = options.all ? undefined : await projectWithRuns(engine, options);
  const found = await listRuns(engine, { project, limit: options.limit });
  if (options.json) printJson(found.map(toJson));
  else print(...describeRuns(found, project));
  return EXIT.ok;
}

function describeRuns(found: RunSummary[], project: string | undefined): string[] {
  const hint = 'Start one with `fanfold do "PROMPT"`, or try `fanfold demo`.';
  if (found.length === 0) return [`No runs ${project ? 'in this repository ' : ''}yet. ${hint}`];
  const paint = style(process.stdout);
  const heading = ['RUN', 'NAME', 'STATUS', 'DONE', 'SPENT', 'STARTED', 'PATCHES', project ? '' : 'REPOSITORY'];
  const rows = byThread(found).map(({ run, isEarlier }) => [
    run.id,
    paint('plain', `${isEarlier ? '└ ' : ''}${oneLine(run.name)}`),
    statusLabel(run.needsResume ? 'needs a resume' : run.status, paint),
    `${run.done}/${run.tasks}`,
    `${formatSpentTokens(run.spend)}, ${formatCost(run.spend)}`,
    formatAge(Date.now() - run.createdAt),
    isEarlier && found.some(({ replaces }) => replaces === run.id)
      ? 'followed up'
      : run.unapplied > 0
        ? `${plural(run.unapplied, 'patch', 'patches')} to review`
        : run.patches > 0
          ? run.isPushed
            ? 'pushed'
            : 'applied'
          : 'none',
    project ? '' : paint('dim', run.project),
  ]);
  return table([heading.map((cell) => cell && paint('dim', cell)), ...rows]);
}

function toJson({ id, name, project, status, createdAt, tasks, done, unapplied, spend, thread }: RunSummary): object {
  const started_at = new Date(createdAt).toISOString();
  return { run_id: id, name, repo: project, status, started_at, tasks, done, unapplied, spend, thread };
}
