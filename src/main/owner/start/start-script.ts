import { basename, extname } from 'node:path';
import { problemsFor, soundAgents } from '../../../shared/agents/faults.ts';
import { BUILT_IN } from '../../../shared/agents/resolve.ts';
import { DEFAULT_CONCURRENCY } from '../../../shared/plan/plan.ts';
import { runWarning } from '../../../shared/run/model/events.ts';
import { mergeBudget } from '../../../shared/spend.ts';
import { isError } from '../../../shared/yaml/finding.ts';
import type { ScriptStart } from '../../client/requests.ts';
import { loadAgents } from '../../project/agents/config.ts';
import { invalidPlan } from '../../project/plans/plan-problems.ts';
import { locateFolder } from '../../project/repository/project.ts';
import { agentsToReuseWith } from '../../project/runs/reusable.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import type { OwnerOptions } from '../context.ts';
import { playerFor, scriptBody } from '../script/run-script.ts';
import type { NewRun } from './create-run.ts';

export async function newScriptRun(engine: Engine, start: ScriptStart, options: OwnerOptions): Promise<NewRun> {
  const { top, folder } = await locateFolder(start.folder);
  const { file, args, reuse, on_rate_limit = 'wait', base } = start;
  const player = await playerFor(file, options);
  const config = await loadAgents(engine.home, top);
  // Only the run shows which agents a script calls, so it goes without those that have errors.
  const problems = problemsFor(config.problems, BUILT_IN, config.agents);
  const { defaults } = config;
  const { concurrency = defaults.concurrency ?? DEFAULT_CONCURRENCY, copy = defaults.copy ?? [] } = start;
  const { setup = defaults.setup, setup_inputs = defaults.setup_inputs } = start;
  const { verify, protect } = defaults;
  const budget = mergeBudget(defaults.budget ?? {}, start.budget);
  if (problems.some(isError)) throw invalidPlan(top, problems);
  const [agents, { fence }] = [soundAgents(config.agents, config.problems), config];
  return {
    info: {
      name: start.name ?? (file ? basename(file, extname(file)) : 'script'),
      project: top,
      folder,
      source: { kind: 'script', file, hash: player.hash },
      args,
      settings: {
        budget,
        concurrency,
        runs_on: start.runs_on,
        on_rate_limit,
        base,
        setup,
        setup_inputs,
        copy,
        verify,
        protect,
        ...fence,
      },
      contextLimit: 0,
    },
    agents: reuse ? agentsToReuseWith(await readRun(engine, reuse.runId), agents) : agents,
    tasks: [],
    facts: config.problems.filter(isError).map(({ message }) => runWarning(message)),
    reuse,
    body: scriptBody(player, player.hash),
  };
}
