export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Finds paths that match one of the patterns as a whole: /srv/app is not in /srv/app-old or /old/srv/app. */
export function pathFinder(patterns: string[]): RegExp {
  return new RegExp(`(?<![\\p{L}\\p{N}_.~-])(?:${patterns.join('|')})(?!\\.?[\\p{L}\\p{N}_-])`, 'gu');
}

export function namesPath(text: string, path: string): boolean {
  return text.includes(path) && pathFinder([escapeRegExp(path)]).test(text);
}

/** The validator and the engine say it alike, so that a run lists it once. */
export const PATH_REWRITTEN = "The prompt names the repository's own path. The agent gets its clone's path instead.";
