import { join, relative, sep } from 'node:path';
import { withoutEnvValues } from '../../../shared/agents/layer.ts';
import { PLANS_FOLDER } from '../../../shared/plan/stored.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { loadConfig } from '../../project/agents/config.ts';
import { plannedCommands } from '../../project/consent/plan-commands.ts';
import { commandsToGoOn } from '../../project/consent/resume-commands.ts';
import { WAIVER, waiveFence } from '../../project/consent/waive-fence.ts';
import { schemaProblem } from '../../project/plans/answer-schema.ts';
import { acceptCommands, keepUnsaved } from '../../project/plans/editor-state.ts';
import { listPlans, readStoredPlan, savePlan } from '../../project/plans/plan-storage.ts';
import { watchPlans } from '../../project/plans/plan-watch.ts';
import { planPath, projectFile } from '../../project/repository/project-paths.ts';
import { forecastReuse, lastRunOf } from '../../project/runs/forecast.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Handlers } from './desktop.ts';

let watching: AbortController | undefined;

export const planHandlers: Handlers<'plan'> = {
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

  async 'plan.keep'({ file, ...plan }, { engine, project }) {
    keepUnsaved(engine.home, project, file, plan);
  },

  'plan.save': ({ file, ...plan }, { engine, project }) => savePlan(engine.home, project, file, plan),

  async 'plan.watch'({ file }, desktop) {
    watching?.abort();
    watching = new AbortController();
    const signal = AbortSignal.any([watching.signal, desktop.pageSignal]);
    await watchPlans(desktop.project, file, signal, () => desktop.shell.push('plan.changed', undefined));
  },

  'plan.validateSchema': async ({ schema }) => ({ fault: schemaProblem(JSON.parse(schema)) }),

  'plan.commands': ({ file }, { engine, project }) => plannedCommands(engine.home, project, file),

  async 'plan.commandsAgain'({ runId, isRedo }, desktop) {
    return commandsToGoOn(desktop.engine, desktop.project, await readRun(desktop.engine, runId), isRedo);
  },

  async 'plan.lastRun'({ file }, { history, project }) {
    return { runId: await lastRunOf(await history.list(project.top, {}), await planPath(project, file)) };
  },

  async 'plan.forecast'({ file }, desktop) {
    const { engine, history, project } = desktop;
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
};
