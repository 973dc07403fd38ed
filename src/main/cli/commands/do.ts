import { resolve } from 'node:path';
import { formatBudget } from '../../../shared/format.ts';
import { formatCommand } from '../../../shared/plan/command-line.ts';
import { hasLimit, looksUnquoted } from '../../../shared/plan/prompts.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { Topic } from '../../../shared/pull.ts';
import { start } from '../../client/send.ts';
import { readRun } from '../../reading/read-run.ts';
import { openEngine } from '../../storage/engine.ts';
import { note } from '../output/terminal.ts';
import { doPlanned } from './do-planned.ts';
import { budgetOf } from './limits.ts';
import { consentTo } from './pool-consent.ts';
import type { DoOptions } from './prompt-input.ts';
import { readImages, withStdin } from './prompt-input.ts';
import { follow } from './run-to-end.ts';

export async function doPrompts(typed: string[], options: DoOptions): Promise<number> {
  const { agent, verify, review, bestOf, concurrency } = options;
  if (typed.length === 0 && options.issue === undefined) {
    throw new FanfoldError('bad_input', {
      message: 'There is no prompt.',
      next: 'Say what you want done: fanfold do "PROMPT"',
    });
  }
  const folder = resolve(options.repo ?? '.');
  using engine = await openEngine();
  await consentTo(engine, options.on, folder);
  if (options.plan) return await withStdin(engine, typed, (goals) => doPlanned(engine, folder, goals, options));
  const topic = topicOf(options);
  const receipt = await withStdin(engine, typed, async (own) => {
    refuseUnquoted(own);
    const { prompts, origin } = topic
      ? await (await import('./do-topic.ts')).topicPrompts(engine, folder, topic, own, options)
      : { prompts: own, origin: undefined };
    const how = {
      agent,
      verify,
      review,
      bestOf,
      concurrency,
      runs_on: options.on,
      budget: budgetOf(options),
      images: await readImages(options.image),
    };
    return start(engine, { kind: 'prompts', folder, prompts, origin, ...how }, { isAttached: !options.detach });
  });
  const { budget } = await readRun(engine, receipt.runId);
  if (!hasLimit(budgetOf(options)))
    note(`It may spend ${formatBudget(budget)}. --max-tokens or --max-usd sets another limit.\n`);
  return await follow(engine, options, receipt);
}

function topicOf({ issue, pr }: DoOptions): Topic | undefined {
  if (issue !== undefined) return { kind: 'issue', number: issue };
  return pr === undefined ? undefined : { kind: 'pull', number: pr };
}

/** `fanfold do fix the typo` would otherwise pay an agent for each word. */
function refuseUnquoted(prompts: string[]): void {
  if (!looksUnquoted(prompts)) return;
  throw new FanfoldError('bad_input', {
    message: `That would be ${prompts.length} tasks of one word each.`,
    next: `Put a prompt in quotes: ${formatCommand(['fanfold', 'do', prompts.join(' ')])}`,
  });
}
