// What the engine has to know of the agent CLIs, so that it names none of them itself.
import type { Agent } from '../../shared/agents/agent.ts';
import { isReadOnly } from '../../shared/agents/describe.ts';
import { CLAUDE_SETTINGS, mayRunCommands } from './claude-settings.ts';
import { CODEX_SETTINGS } from './codex-settings.ts';

/** Files and folders in a project that hold instructions or settings. People often keep their own out of git. */
export const SETTINGS_NAMES: ReadonlySet<string> = new Set([
  ...CLAUDE_SETTINGS,
  ...CODEX_SETTINGS,
  ...['opencode.json', 'opencode.jsonc', '.opencode', 'GEMINI.md', '.gemini', '.cursor', '.cursorrules'],
]);

/** They name the folder in which a CLI keeps its log-in and its sessions. */
export const STATE_VARIABLES = ['CLAUDE_CONFIG_DIR', 'CLAUDE_CODE_TMPDIR', 'CODEX_HOME'];

/** Whether a model may run any command that it likes, with nothing but the fence in the way. */
export function needsFence(agent: Omit<Agent, 'env'>): boolean {
  if (agent.harness === 'claude') return mayRunCommands(agent);
  return agent.harness === 'acp' && !isReadOnly(agent);
}
