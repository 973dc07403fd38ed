/** Parts of the plan language that this version refuses, so that none is ever silently ignored. */
export const UNAVAILABLE: Record<'taskKeys' | 'harnesses', readonly string[]> = {
  taskKeys: [],
  harnesses: ['acp'],
};

export function notAvailable(what: string): string {
  return `${what} is not available in this version of Fanfold.`;
}
