import type { View } from '../state/navigation.ts';

export const VIEWS: { value: View; label: string }[] = [
  { value: 'plan', label: 'Plan' },
  { value: 'run', label: 'Run' },
  { value: 'review', label: 'Review' },
  { value: 'agents', label: 'Agents' },
];
