// fanfold run examples/fan-out-and-review.ts --arg 'features=["dark mode", "CSV export"]' --max-tokens 10M
import type { Workflow } from 'fanfold';

interface Args {
  features: string[];
}

interface Review {
  verdict: 'pass' | 'fail';
  reasons: string[];
}

const reviewSchema = {
  type: 'object',
  additionalProperties: false,
  required: ['verdict', 'reasons'],
  properties: {
    verdict: { enum: ['pass', 'fail'], type: 'string' },
    reasons: { type: 'array', items: { type: 'string' } },
  },
};

export default async function run(wf: Workflow, { features }: Args) {
  wf.phase('implement');
  const results = await wf.parallel(
    features.map(
      (feature) => () =>
        // With `required: false`, one failure gives null and the other features go on.
        wf.code(`Implement ${feature}, with tests.`, { label: feature, isolation: 'worktree', required: false }),
    ),
  );
  const files = results.flatMap((receipt) => receipt?.patch?.files ?? []);

  wf.phase('review');
  const review = await wf.code<Review>(`Review the new features in these files:\n${files.join('\n')}`, {
    agent: 'reviewer',
    label: 'review',
    isolation: 'worktree',
    // The reviewer's clone holds all the features at once.
    after: results,
    schema: reviewSchema,
  });
  return { built: features.filter((_, index) => results[index]), ...review.value };
}
