import { LOCAL } from '../agents/pools.ts';
import { listNames } from '../text.ts';
import type { Report } from '../yaml/fields.ts';
import { MAX_CONCURRENCY } from '../yaml/limits.ts';
import { type Draft, lineOf } from './draft.ts';

/** Validates `runs_on`. `pools` are the user's, if they are known. */
export function validatePlacement({ settings, tasks, node }: Draft, pools: string[] | undefined, report: Report): void {
  const uses = [{ id: undefined, node, values: { runs_on: settings.runs_on, isolation: undefined } }, ...tasks].filter(
    ({ values: { runs_on = LOCAL } }) => runs_on !== LOCAL,
  );
  for (const { id: task, node, values } of uses) {
    const line = lineOf(node, 'runs_on');
    if (values.isolation === 'none') {
      const message = `Task "${task}" runs in place, in your folder, so it cannot run on a pool.`;
      report({ line, task, message, fix: 'Remove `runs_on` or `isolation: none`.' });
    } else if (pools && !pools.includes(values.runs_on ?? '')) {
      // Only a warning: pools are each person's own, and a teammate may have this one.
      const fix = pools.length > 0 ? `Yours are: ${listNames(pools)}.` : 'Add it under `pools` in your config.yaml.';
      report({ severity: 'warning', line, task, message: `You have no pool "${values.runs_on}".`, fix });
    }
  }
  if (uses.length === 0 && (settings.concurrency ?? 0) > MAX_CONCURRENCY)
    report({
      line: lineOf(node, 'concurrency'),
      message: `\`concurrency\` is over one machine's limit of ${MAX_CONCURRENCY}.`,
      fix: 'Lower it, or name a pool with `runs_on`.',
    });
}
