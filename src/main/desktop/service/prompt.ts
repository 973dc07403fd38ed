import { describeAgent } from '../../../shared/agents/describe.ts';
import { takesImages } from '../../../shared/agents/images.ts';
import { prepareOwner } from '../../client/owner-process.ts';
import { loadAgents } from '../../project/agents/config.ts';
import { promptCommands } from '../../project/consent/plan-commands.ts';
import { findFiles } from '../../project/prompts/find-files.ts';
import { saveDefaults } from '../../project/prompts/save-defaults.ts';
import { projectCommands } from '../../project/repository/project-commands.ts';
import { promptsAbout } from '../../pull/topic.ts';
import type { Handlers } from './desktop.ts';
import { topicAsRead } from './pull.ts';
import { reviewWrites } from './review.ts';
import { keepTyped, readTyped } from './typed-text.ts';
export const promptHandlers: Handlers<'prompt'> = {
  async 'prompt.choices'(_args, { engine, project }) {
    const [{ agents, defaults }, guessed] = await Promise.all([
      loadAgents(engine.home, project.top),
      projectCommands(project.folder),
    ]);
    const described = agents.map((agent) => ({
      name: agent.name,
      description: describeAgent(agent),
      takesImages: takesImages(agent),
    }));
    return { agents: described, defaults, guessed };
  },

  'prompt.prepare': async () => prepareOwner('relay'),

  'prompt.files': ({ typed }, { project }) => findFiles(project.folder, typed),

  'prompt.commands': ({ prompt, ...options }, { engine, project }) =>
    promptCommands(engine.home, project, prompt, options),

  async 'prompt.start'({ prompt, topic, ...options }, { project, ownRuns }) {
    const read = topic && topicAsRead(project.top, topic);
    const prompts = read ? promptsAbout(read.shown, [prompt]) : [prompt];
    return ownRuns.start({ kind: 'prompts', folder: project.folder, prompts, origin: read?.origin, ...options });
  },

  async 'prompt.followUp'(asked, { ownRuns }) {
    await reviewWrites();
    return ownRuns.start({ kind: 'follow_up', ...asked });
  },

  'prompt.saveDefaults': ({ changes }, { engine, project }) => saveDefaults(engine.home, project.top, changes),

  'prompt.keep': async ({ box, text }) => keepTyped(box, text),

  'prompt.kept': async () => readTyped(),
};
