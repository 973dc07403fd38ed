// Nobody is there to ask, so these rules answer an agent's requests for permission.
import { isAbsolute, resolve } from 'node:path';
import type { Agent } from '../../../shared/agents/agent.ts';
import { headOf } from '../common/bounded-text.ts';
import type { CallPlace } from '../common/call.ts';
import { shownPath } from '../common/entries.ts';
import { changesFiles, isUnavailable, type Tool, titleOf } from './tools.ts';

const HARMLESS_KINDS = new Set(['read', 'search', 'think', 'fetch']);

/** The warning with which a tool is refused, or nothing if it may run. */
export function refusalOf(tool: Tool, agent: Agent, { root, cwd, opened = [] }: CallPlace): string | undefined {
  const what = changesFiles(tool) ? 'an edit' : tool.kind === 'execute' ? 'a command' : 'a tool';
  const refused = `Agent "${agent.name}" was refused ${what} (${headOf(titleOf(tool, root), 200)})`;
  if (agent.read_only && !HARMLESS_KINDS.has(tool.kind)) return `${refused}, because it is read-only.`;
  const isOutside = (path: string): boolean =>
    [root, ...opened].every((folder) => isAbsolute(shownPath(resolve(cwd, path), folder)));
  return changesFiles(tool) && tool.paths.some(isOutside) ? `${refused} outside its workspace.` : undefined;
}

/** For a tool that a read-only agent has used without asking. */
export function readOnlyWarning(tool: Tool, agent: Agent, root: string): string | undefined {
  if (!agent.read_only || HARMLESS_KINDS.has(tool.kind)) return undefined;
  if (isUnavailable(tool)) return `Agent "${agent.name}" was refused the tool ${tool.name}, because it is read-only.`;
  if (!changesFiles(tool)) return undefined;
  return `Agent "${agent.name}" is read-only, but edited ${headOf(titleOf(tool, root), 200)} without asking.`;
}
