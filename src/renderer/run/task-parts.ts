import type { Attempt, Leaf } from '../../shared/run/model/state.ts';

/** One launch of one of a task's leaves. */
interface Part {
  key: string;
  leafId: string;
  attempt: number;
  label: string;
}

const NAMES: Record<Leaf['purpose'], string> = {
  task: 'Attempt',
  repair: 'Schema repair',
  revision: 'After message',
  retry: 'Retry',
  rework: 'After review',
  verify: 'Verify',
  review: 'Review',
  judge: 'Judge',
};

export function partsOf(leaves: readonly Leaf[]): Part[] {
  const counts = new Map<string, number>();
  return leaves.flatMap((leaf) =>
    leaf.attempts.map((attempt, index) => {
      const { id: leafId, purpose, agent } = leaf;
      const name = NAMES[purpose];
      const isAnother = (index === 0 && !leaf.repairs) || purpose === 'task' || purpose === 'repair';
      const count = (counts.get(name) ?? 0) + (isAnother ? 1 : 0);
      counts.set(name, count);
      const isNamed = purpose === 'review' || purpose === 'judge' || leaf.attempts.some((each) => each.agent);
      const by = isNamed ? ` by ${attempt.agent ?? agent}` : '';
      const label = `${name} ${count}${by} (${outcomeOf(leaf, attempt)})`;
      return { key: `${leafId} ${index}`, leafId, attempt: index + 1, label };
    }),
  );
}

function outcomeOf({ purpose, verdict }: Leaf, { endedAt, problem }: Attempt): string {
  if (endedAt === undefined) return 'latest';
  if (problem?.code === 'cancelled') return 'stopped';
  if (purpose === 'verify' && (problem?.code ?? 'command') === 'command') return problem ? 'failed' : 'passed';
  if (problem) return `failed: ${problem.code}`;
  if (verdict) return verdict.accepted ? 'accepted' : 'sent back';
  return 'answered';
}
