import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { EmptyState } from '../ui/empty-state.tsx';

export function PlanView(): ReactNode {
  return <EmptyState icon={Workflow} title="No plan is open" />;
}
