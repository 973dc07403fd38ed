import { agentNamed } from '../../../shared/agents/agent.ts';
import { refuseImagesFor } from '../../../shared/agents/images.ts';
import { DEFAULT_AGENT, settingsOf } from '../../../shared/plan/plan.ts';
import type { RunFact } from '../../../shared/run/model/events.ts';
import type { PromptsStart } from '../../client/requests.ts';
import { loadPrompts } from '../../project/prompts/load-prompts.ts';
import { locateProject } from '../../project/repository/project.ts';
import type { Engine } from '../../storage/engine.ts';
import { imageName } from '../../storage/images.ts';
import type { NewRun } from './create-run.ts';
/** A task for each prompt, side by side. */
export async function newPromptsRun(engine: Engine, { prompts, images = [], ...start }: PromptsStart): Promise<NewRun> {
  const { top, folder } = await locateProject(start.folder);
  const { plan, agents, problems } = await loadPrompts(engine.home, top, prompts, start);
  if (images.length > 0) refuseImagesFor(agentNamed(agents, start.agent ?? DEFAULT_AGENT));
  return {
    info: {
      name: plan.name ?? '',
      project: top,
      folder,
      source: { kind: 'plan' },
      args: {},
      settings: settingsOf(plan),
      contextLimit: plan.context_limit,
    },
    agents,
    tasks: images.length > 0 ? plan.tasks.map((task) => ({ ...task, images: images.map(imageName) })) : plan.tasks,
    facts: problems.map(({ message, task }): RunFact => ({ type: 'run.warned', message, taskId: task })),
    images,
  };
}
