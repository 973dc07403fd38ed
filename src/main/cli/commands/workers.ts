import { hostname } from 'node:os';
import { isPoolName, type PoolStatus } from '../../../shared/agents/pools.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { runWorker } from '../../client/worker-process.ts';
import { poolStatuses } from '../../project/agents/pools.ts';
import { dataFolder } from '../../storage/data-folder.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { harmless, note, print, printJson, style, table } from '../output/terminal.ts';
import { currentProject } from './find-run.ts';
import { consentTo } from './pool-consent.ts';

export async function worker(pool: string, options: { slots: number; name?: string }): Promise<number> {
  const {
    slots,
    name = hostname()
      .replace(/[^\w.-]/g, '-')
      .slice(0, 63),
  } = options;
  if (!isPoolName(name))
    throw new FanfoldError('bad_input', {
      message: `"${name}" cannot name a worker.`,
      next: 'Give --name up to 63 letters, digits, ., - and _.',
    });
  await runWorker({ home: dataFolder(), pool, name, slots }, (line) => note(harmless(line)));
  return EXIT.ok;
}

export async function workers(pool: string | undefined, options: CommonOptions & { allow?: boolean }): Promise<number> {
  using engine = await openEngine();
  if (options.allow && pool === undefined)
    throw new FanfoldError('bad_input', {
      message: '--allow needs a pool.',
      next: 'Name it: fanfold workers POOL --allow',
    });
  if (options.allow) await consentTo(engine, pool, options.repo ?? '.');
  const statuses = await poolStatuses(engine.home, await currentProject(options).catch(() => undefined), pool);
  if (options.json) printJson(statuses);
  else if (statuses.length === 0) print('Your config.yaml has no `pools`, so every task runs on this machine.');
  else print(statuses.map((status) => describePool(status).join('\n')).join('\n\n'));
  return options.allow || statuses.every(({ problems }) => problems.length === 0) ? EXIT.ok : EXIT.failed;
}

function describePool({ name, address, exchange, workers, problems }: PoolStatus): string[] {
  const paint = style(process.stdout);
  const rows = workers.map((each) => [
    paint('plain', each.name),
    `${each.busy}/${each.slots}${each.leaving ? ', leaving' : ''}`,
    paint('plain', each.version),
    paint('plain', each.agents.join(', ') || 'none'),
  ]);
  const heading = ['WORKER', 'BUSY', 'VERSION', 'AGENTS'].map((cell) => paint('dim', cell));
  return [
    `${paint('bold', name)}  ${paint('dim', `${address} · ${exchange}`)}`,
    ...(rows.length > 0 ? table([heading, ...rows], '  ') : []),
    ...problems.map((problem) => `  ${paint('red', problem)}`),
  ];
}
