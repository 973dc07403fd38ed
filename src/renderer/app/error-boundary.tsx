import { Component, type ReactNode } from 'react';
import { messageOf } from '../../shared/problem.ts';
import { Failure } from '../ui/empty-state.tsx';

/** Keeps a fault in one view from blanking the whole window. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { message?: string }> {
  override state: { message?: string } = {};

  static getDerivedStateFromError(error: unknown): { message: string } {
    return { message: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.message === undefined) return this.props.children;
    const problem = { code: 'internal', message: `${this.state.message}\nYour runs are not affected.` } as const;
    const retry = (): void => this.setState({ message: undefined });
    return <Failure title="This view could not be drawn" problem={problem} onRetry={retry} />;
  }
}
