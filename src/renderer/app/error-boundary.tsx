import { CircleX } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { messageOf } from '../../shared/problem.ts';
import { Button } from '../ui/button.tsx';
import { EmptyState } from '../ui/empty-state.tsx';

/** Keeps a fault in one view from blanking the whole window. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { message?: string }> {
  override state: { message?: string } = {};

  static getDerivedStateFromError(error: unknown): { message: string } {
    return { message: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.message === undefined) return this.props.children;
    const retry = <Button onClick={() => this.setState({ message: undefined })}>Try again</Button>;
    return (
      <EmptyState icon={CircleX} title="This view could not be drawn" action={retry}>
        {`${this.state.message}\nYour runs are not affected.`}
      </EmptyState>
    );
  }
}
