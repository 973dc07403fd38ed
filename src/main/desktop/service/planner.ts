import { withFallbacks } from '../../../shared/agents/fallback.ts';
import { commandsOfRun } from '../../project/consent/plan-commands.ts';
import { waiverQuestion } from '../../project/consent/waive-fence.ts';
import { draftingStatus, latestDrafting } from '../../project/planner/drafting-status.ts';
import { findPlanner } from '../../project/planner/find-planner.ts';
import { projectFacts } from '../../project/planner/project-facts.ts';
import type { Handlers } from './desktop.ts';

export const plannerHandlers: Handlers<'planner'> = {
  'planner.facts': (_args, { project }) => projectFacts(project.folder),

  async 'planner.commands'({ agent: name }, { engine, project }) {
    const { agent, agents } = await findPlanner(engine.home, project.top, name);
    const used = withFallbacks([agent], agents);
    return [...(await waiverQuestion(used)), ...(await commandsOfRun(engine.home, project, used))];
  },

  async 'planner.start'(options, { project, ownRuns }) {
    return ownRuns.start({ kind: 'planner', ...options, folder: project.folder });
  },

  async 'planner.status'({ runId }, desktop) {
    if (runId === undefined) return latestDrafting(desktop.engine, desktop.project.top);
    return draftingStatus(desktop.engine, runId);
  },
};
