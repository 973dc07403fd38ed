// Text that has been typed and not sent. It outlasts a change of view, a reload and a quit.

import { create } from 'zustand';
import { request } from './bridge.ts';

const useAllTyped = create<Record<string, string>>(() => ({}));

export async function loadTyped(): Promise<void> {
  const kept = await request('prompt.kept', {});
  useAllTyped.setState((typed) => ({ ...kept, ...typed }));
}

/** `box` names the place where it is typed. */
export function keepTyped(box: string, text: string): void {
  useAllTyped.setState({ [box]: text });
  // It is still in the box, and nothing else depends on this.
  request('prompt.keep', { box, text }).catch(() => undefined);
}

export function typedIn(box: string): string {
  return useAllTyped.getState()[box] ?? '';
}

export function useTyped(box: string): [text: string, setText: (text: string) => void] {
  return [useAllTyped((typed) => typed[box] ?? ''), (text) => keepTyped(box, text)];
}

/** Where the edits of a run's graph are kept until they are applied. */
export function boxOfEdits(runId: string): string {
  return `edits ${runId}`;
}
