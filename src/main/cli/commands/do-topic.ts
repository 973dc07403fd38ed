import { plural } from '../../../shared/format.ts';
import { fromProblem, refused } from '../../../shared/problem.ts';
import type { Topic } from '../../../shared/pull.ts';
import { blockQuote, visible } from '../../../shared/text.ts';
import type { Origin } from '../../client/requests.ts';
import { locateProject } from '../../project/repository/project.ts';
import { promptsAbout, readTopic } from '../../pull/topic.ts';
import { harmless } from '../../reading/harmless-text.ts';
import type { Engine } from '../../storage/engine.ts';
import { note } from '../output/terminal.ts';
import { askYesOrNo, isPersonThere } from './ask-person.ts';
import type { DoOptions } from './prompt-input.ts';

/** For `do --issue` and `do --pr`. Text from someone without write access is shown first, and needs a yes. */
export async function topicPrompts(
  engine: Engine,
  folder: string,
  topic: Topic,
  typed: string[],
  options: DoOptions,
): Promise<{ prompts: string[]; origin: Origin }> {
  const { shown, origin } = await readTopic(engine, (await locateProject(folder)).top, topic);
  const { author, number, kind, text, leftOut } = shown;
  if (!shown.isTrusted) {
    const code = kind === 'pull' ? ' Your setup and verify commands would run their code.' : '';
    const warning = `#${number} is by ${author}, who has no write access.${code} An agent would get this text:`;
    note(harmless(`${warning}\n\n${blockQuote(visible(text))}\n`));
    if (!options.yes && !isPersonThere(options))
      throw fromProblem(
        refused(
          `Nothing has run: #${number} is by ${author}, who has no write access.`,
          'Read its text, and add --yes to go on.',
        ),
      );
    if (!options.yes && !(await askYesOrNo('Go on? y or n: '))) throw fromProblem(refused('Nothing has run.'));
  }
  if (leftOut > 0) note(`Not sent: ${plural(leftOut, 'comment')} by people without write access.`);
  return { prompts: promptsAbout(shown, typed), origin };
}
