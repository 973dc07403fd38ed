// `do --plan`: the planner's run, a question, and then the run of its plan. The plan stays in the data folder.

import { join } from 'node:path';
import { isReadOnly } from '../../../shared/agents/describe.ts';
import { formatBudget, formatSpentTokens } from '../../../shared/format.ts';
import { fieldsOf, recordsIn, textOf } from '../../../shared/json.ts';
import { formatCommand } from '../../../shared/plan/command-line.ts';
import type { ProjectDefaults } from '../../../shared/plan/defaults.ts';
import { isEmptyCommand } from '../../../shared/plan/defaults.ts';
import type { Plan } from '../../../shared/plan/plan.ts';
import { checkPrompt, hasLimit, PROMPT_RETRIES } from '../../../shared/plan/prompts.ts';
import type { DraftedPlan } from '../../../shared/planner/drafting.ts';
import { PLANNER_AGENT } from '../../../shared/planner/drafting.ts';
import { tidyYaml } from '../../../shared/planner/tidy-yaml.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { goalOf, spendOf } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import type { Budget } from '../../../shared/spend.ts';
import { mergeBudget, tokensOf } from '../../../shared/spend.ts';
import { abbreviate, oneLine, visible } from '../../../shared/text.ts';
import { isError } from '../../../shared/yaml/finding.ts';
import { DEFAULT_MAX_TASKS } from '../../../shared/yaml/limits.ts';
import { readSource } from '../../../shared/yaml/source.ts';
import { start } from '../../client/send.ts';
import { loadConfig } from '../../project/agents/config.ts';
import { commandsOfPlan } from '../../project/consent/plan-commands.ts';
import { readDraftedPlan } from '../../project/planner/read-draft.ts';
import { writeNumbered } from '../../project/plans/new-plan-file.ts';
import { loadPlanFile } from '../../project/plans/plan-file.ts';
import { invalidPlan } from '../../project/plans/plan-problems.ts';
import { loadPrompts } from '../../project/prompts/load-prompts.ts';
import { locateProject } from '../../project/repository/project.ts';
import { harmless } from '../../reading/harmless-text.ts';
import { runDir } from '../../storage/data-folder.ts';
import type { Engine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import { reportDraft } from '../output/report-draft.ts';
import type { Paint } from '../output/terminal.ts';
import { note, printJson, style, table } from '../output/terminal.ts';
import { askYesOrNo, isPersonThere } from './ask-person.ts';
import { budgetOf } from './limits.ts';
import type { DoOptions } from './prompt-input.ts';
import { follow, stayWith } from './run-to-end.ts';

export async function doPlanned(
  engine: Engine,
  folder: string,
  [typed = '', ...others]: string[],
  options: DoOptions,
): Promise<number> {
  if (others.length > 0)
    throw new FanfoldError('bad_input', {
      message: '--plan takes one goal.',
      next: 'Put all of it in one pair of quotes.',
    });
  const [{ home }, { top }] = [engine, await locateProject(folder)];
  const goal = checkPrompt(typed, 'goal');
  // A wrong option is refused before the planner is paid for.
  await loadPrompts(home, top, [goal], { ...options, runs_on: options.on, budget: budgetOf(options) });
  const limit = mergeBudget((await loadConfig(home, top)).defaults.budget ?? {}, budgetOf(options));
  const request = {
    kind: 'planner',
    folder,
    goal,
    agent: PLANNER_AGENT,
    maxTasks: DEFAULT_MAX_TASKS,
    out: 'draft.yaml',
    budget: limit,
  } as const;
  const receipt = await start(engine, request, { isAttached: true });
  const planner = await stayWith(engine, options, receipt);
  if (!planner) return EXIT.waiting;
  const draft = await readDraftedPlan(home, planner);
  if (!draft || draft.problems.some(isError)) return reportDraft(engine, planner, options);

  const text = fittedPlan(draft, planner, limit, options, (await loadConfig(home, top)).defaults);
  const file = await writeNumbered(join(runDir(home, planner.info.id), 'plan.yaml'), text);
  const { plan, problems, waves } = await loadPlanFile(file, { home, top });
  if (!plan) throw invalidPlan(file, problems);
  note(describePlan(plan, waves, draft, planner, style(process.stderr)));
  const isAllowed =
    options.yes ?? (isPersonThere(options) ? await askYesOrNo('Run it? y, n, or Enter to decide later: ') : undefined);
  if (isAllowed) {
    const run = {
      kind: 'plan',
      folder,
      file,
      mender: options.agent,
      concurrency: options.concurrency,
      runs_on: options.on,
    } as const;
    return follow(engine, options, await start(engine, run, { isAttached: !options.detach }));
  }
  note(harmless(`None of it has run. To run it: ${formatCommand(['fanfold', 'run', file, '--repo', folder])}`));
  if (options.json)
    printJson({
      run_id: planner.info.id,
      status: 'waiting',
      spend: spendOf(planner),
      file,
      name: draft.name,
      tasks: draft.tasks,
      waves,
    });
  return isAllowed === false ? EXIT.ok : EXIT.waiting;
}

/** The draft with the command's options, and with what the planner has left of the limit. */
function fittedPlan(
  draft: DraftedPlan,
  planner: Run,
  limit: Budget,
  options: DoOptions,
  defaults: ProjectDefaults,
): string {
  const plan = fieldsOf(readSource(draft.text).root?.value);
  const { agent, review, bestOf = 1, verify = defaults.verify } = options;
  const spent = spendOf(planner);
  const left = {
    max_tokens: limit.max_tokens && Math.max(0, limit.max_tokens - tokensOf(spent)),
    max_usd: limit.max_usd && Math.max(0, Math.floor((limit.max_usd - spent.usd) * 1e4) / 1e4),
  };
  const writers = planner.info.agents.filter((each) => !isReadOnly(each)).map(({ name }) => name);
  const tasks = recordsIn(plan.tasks).map((task) =>
    writers.includes(textOf(task.agent))
      ? { ...task, ...(agent && { agent }), ...(review && { review }), ...(bestOf > 1 && { best_of: bestOf }) }
      : task,
  );
  const budget = hasLimit(limit) ? left : { max_tokens: draft.maxTokens * bestOf * (review ? 2 : 1) };
  const checks = isEmptyCommand(verify) ? { verify: defaults.verify && '' } : { verify, retries: PROMPT_RETRIES };
  const { tasks: _drafted, ...keys } = plan;
  return tidyYaml(
    JSON.parse(JSON.stringify({ ...keys, budget, ...checks, tasks })),
    `Goal: ${abbreviate(goalOf(planner), 2000)}`,
  );
}

function describePlan(plan: Plan, waves: string[][], { notes }: DraftedPlan, planner: Run, paint: Paint): string {
  const byId = new Map(plan.tasks.map((task) => [task.id, task]));
  const rows = waves.flatMap((ids, wave) =>
    ids
      .flatMap((id) => byId.get(id) ?? [])
      .map((task, index) => [
        paint('dim', index === 0 ? `${wave + 1}.` : ''),
        paint('bold', task.id),
        paint('dim', task.kind === 'agent' ? task.agent : task.kind),
        paint('plain', abbreviate(oneLine(task.role ?? (task.kind === 'agent' ? task.prompt : '')), 60)),
        paint('dim', task.depends_on.length > 0 ? `after ${task.depends_on.join(', ')}` : ''),
      ]),
  );
  const commands = commandsOfPlan(plan).map(({ purpose, command }) =>
    paint('plain', `  ${purpose}: ${visible(command).replaceAll('\n', '\n    ')}`),
  );
  return [
    [paint('bold', plan.name ?? ''), ...table(rows, '  ')],
    notes ? [paint('plain', `The planner notes: ${notes}`)] : [],
    commands.length > 0 ? [paint('bold', 'Commands that it would run'), ...commands] : [],
    [`Planning took ${formatSpentTokens(spendOf(planner))}. The plan may spend ${formatBudget(plan.budget)}.\n`],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
