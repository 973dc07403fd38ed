import { LOCAL } from '../../../shared/agents/pools.ts';
import { FanfoldError, toProblem } from '../../../shared/problem.ts';
import { checkMayAsk } from '../../client/who-may-ask.ts';
import { allowPool, isAllowed, sendingTo } from '../../pool/consent.ts';
import { poolNamed } from '../../project/agents/pools.ts';
import { locateProject } from '../../project/repository/project.ts';
import type { Engine } from '../../storage/engine.ts';
import type { CommonOptions } from '../output/options.ts';
import { harmless, note } from '../output/terminal.ts';
import { askYesOrNo, isPersonThere } from './ask-person.ts';

/** Naming a pool on the command line lets the repository go there. The first time, this says what that means. */
export async function consentTo(
  engine: Engine,
  name: string | undefined,
  folder: string,
  isSaid = false,
): Promise<void> {
  if (name === undefined || name === LOCAL) return;
  const [pool, { top }] = await Promise.all([poolNamed(engine.home, name), locateProject(folder)]);
  if (isAllowed(engine.home, top, pool)) return;
  await checkMayAsk(engine, 'allow');
  if (!isSaid) note(harmless(`${sendingTo(pool)}\n`));
  await allowPool(engine.home, top, pool);
}

/** For a plan with `runs_on`: asks the person at the terminal about each pool that it is refused for. */
export async function withConsent<T>(engine: Engine, options: CommonOptions, start: () => Promise<T>): Promise<T> {
  try {
    return await start();
  } catch (error) {
    const { remedy, message } = toProblem(error);
    if (remedy?.kind !== 'allow_pool' || !isPersonThere(options)) throw error;
    note(harmless(message));
    if (!(await askYesOrNo('Allow that for this repository? y or n: ')))
      throw new FanfoldError('refused', { message: 'Nothing was sent.', next: '`--on local` runs the plan here.' });
    await consentTo(engine, remedy.pool, options.repo ?? '.', true);
    return withConsent(engine, options, start);
  }
}
