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
export async function newPromptsRun(
  engine: Engine,
  { prompts, images = [], origin = {}, ...start }: PromptsStart,
): Promise<NewRun> {
  const { top, folder } = await locateProject(start.folder);
  const { plan, agents, problems } = await loadPrompts(engine.home, top, prompts, start);
  if (images.length > 0) refuseImagesFor(agentNamed(agents, start.agent ?? DEFAULT_AGENT));
  const { issue, name, pull } = origin;
  const tasks = plan.tasks.map((task) => ({
    ...task,
    ...(images.length > 0 && { images: images.map(imageName) }),
    ...(name && { role: name }),
  }));
  const facts = problems.map(({ message, task }): RunFact => ({ type: 'run.warned', message, taskId: task }));
  if (pull)
    facts.push({ type: 'pull.linked', link: pull.link }, { type: 'pull.opened', number: pull.number, url: pull.url });
  return {
    info: {
      name: name ?? plan.name ?? '',
      issue,
      isOnPull: pull && true,
      project: top,
      folder,
      source: { kind: 'plan' },
      args: {},
      settings: { ...settingsOf(plan), base: pull?.head },
      contextLimit: plan.context_limit,
    },
    agents,
    tasks,
    facts,
    images,
  };
}
