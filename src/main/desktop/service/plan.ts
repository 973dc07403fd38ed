import { join, relative, sep } from 'node:path';
import { withFallbacks } from '../../../shared/agents/fallback.ts';
import { withoutEnvValues } from '../../../shared/agents/layer.ts';
import { PLANS_FOLDER } from '../../../shared/plan/stored.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { loadConfig } from '../../project/agents/config.ts';
import { commandsOfRun, plannedCommands } from '../../project/consent/plan-commands.ts';
import { commandsToGoOn } from '../../project/consent/resume-commands.ts';
import { WAIVER, waiveFence, waiverQuestion } from '../../project/consent/waive-fence.ts';
import { draftingStatus, latestDrafting } from '../../project/planner/drafting-status.ts';
import { findPlanner } from '../../project/planner/find-planner.ts';
import { projectFacts } from '../../project/planner/project-facts.ts';
import { schemaProblem } from '../../project/plans/answer-schema.ts';
import { acceptCommands, keepUnsaved } from '../../project/plans/editor-state.ts';
import { removePlan, renamePlan } from '../../project/plans/move-plan.ts';
import { listPlans, readStoredPlan, savePlan } from '../../project/plans/plan-storage.ts';
import { watchPlans } from '../../project/plans/plan-watch.ts';
import { planPath, projectFile } from '../../project/repository/project-paths.ts';
import { forecastReuse, lastRunOf } from '../../project/runs/forecast.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Handlers } from './desktop.ts';

let watching: AbortController | undefined;

export const planHandlers: Handlers<'plan' | 'planner'> = {
  async 'plan.list'(_args, { engine, project }) {
    const [plans, config] = await Promise.all([listPlans(engine.home, project), loadConfig(engine.home, project.top)]);
    return { plans, config: { ...config, layers: config.layers.map(withoutEnvValues) } };
  },

  async 'plan.browse'(_args, { shell, project }) {
    const chosen = await shell.chooseToOpen({
      title: 'Open a plan',
      defaultPath: join(project.folder, PLANS_FOLDER),
      filters: [{ name: 'Plans', extensions: ['yaml', 'yml', 'json'] }],
      properties: ['openFile', 'showHiddenFiles'],
    });
    if (!chosen) return {};
    return { file: relative(project.folder, await planPath(project, chosen)).replaceAll(sep, '/') };
  },

  'plan.read': ({ file }, { engine, project }) => readStoredPlan(engine.home, project, file),

  'plan.keep': async ({ file, ...plan }, { engine, project }) => keepUnsaved(engine.home, project, file, plan),

  'plan.save': ({ file, ...plan }, { engine, project }) => savePlan(engine.home, project, file, plan),

  'plan.remove': ({ file }, { engine, project }) => removePlan(engine.home, project, file),

  'plan.rename': async ({ file, name }, { engine, project }) => ({
    file: await renamePlan(engine.home, project, file, name),
  }),

  async 'plan.watch'({ file }, desktop) {
    watching?.abort();
    watching = new AbortController();
    const signal = AbortSignal.any([watching.signal, desktop.pageSignal]);
    await watchPlans(desktop.project, file, signal, () => desktop.shell.push('plan.changed', undefined));
  },

  'plan.validateSchema': async ({ schema }) => ({ fault: schemaProblem(JSON.parse(schema)) }),

  'plan.commands': ({ file }, { engine, project }) => plannedCommands(engine.home, project, file),

  'plan.commandsAgain': async ({ runId, isRedo }, { engine, project }) =>
    commandsToGoOn(engine, project, await readRun(engine, runId), isRedo),

  async 'plan.lastRun'({ file }, { history, project }) {
    return { runId: await lastRunOf(await history.list(project.top, {}), await planPath(project, file)) };
  },

  async 'plan.forecast'({ file }, { engine, history, project }) {
    const path = await projectFile(project, file);
    const runId = await lastRunOf(await history.list(project.top, {}), path);
    if (runId !== undefined) return forecastReuse(engine, await readRun(engine, runId), path);
    throw new FanfoldError('not_found', {
      message: `No run of ${file} is left to reuse.`,
      next: 'Run the whole plan.',
    });
  },

  async 'plan.accept'({ fingerprints }, { engine, project }) {
    if (fingerprints.includes(WAIVER)) await waiveFence(engine.home, project.top);
    acceptCommands(engine.home, project, fingerprints);
  },

  'planner.facts': (_args, { project }) => projectFacts(project.folder),

  async 'planner.commands'({ agent: name }, { engine, project }) {
    const { agent, agents } = await findPlanner(engine.home, project.top, name);
    const used = withFallbacks([agent], agents);
    return [...(await waiverQuestion(used)), ...(await commandsOfRun(engine.home, project, used))];
  },

  'planner.start': (options, { project, ownRuns }) =>
    ownRuns.start({ kind: 'planner', ...options, folder: project.folder }),

  async 'planner.status'({ runId }, desktop) {
    if (runId === undefined) return latestDrafting(desktop.engine, desktop.project.top);
    return draftingStatus(desktop.engine, runId);
  },
};
