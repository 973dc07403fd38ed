import { firstCharacters } from '../text.ts';
import { DEFAULT_CONTEXT_LIMIT } from './plan.ts';

export interface DependencyText {
  id: string;
  text: string;
  /** The task did not finish, so its text is whatever it had said by then. */
  incomplete?: boolean;
  /** A file with the whole text, named to the agent if the text is cut. */
  fullTextPath?: string;
}

const INCOMPLETE = '(INCOMPLETE: this task did not finish, so what follows is partial and its code is absent.)\n';

export function isCut(text: string, limit: number): boolean {
  return firstCharacters(text, limit).length < text.length;
}

/** What a task's dependencies add to its prompt. */
export function buildDepContext(deps: readonly DependencyText[], limit = DEFAULT_CONTEXT_LIMIT): string {
  return deps
    .filter(({ text }) => text.trim() !== '')
    .map(({ id, text, incomplete, fullTextPath }) => {
      const rest =
        fullTextPath && isCut(text, limit) ? `\n(Cut short. Read all of it in this file: ${fullTextPath} )` : '';
      return `\n[${id}]:${incomplete ? INCOMPLETE : ''}${firstCharacters(text, limit)}${rest}`;
    })
    .join('');
}
