import { join } from 'node:path';
import { type Agent, programOf } from '../../../shared/agents/agent.ts';
import type { Launch } from './adapter.ts';

const PLACEHOLDER = /\{(prompt|prompt_file|instructions|workspace|model)\}/g;

/** Fills in an agent's `cmd_template`. If that has no place for the prompt, the prompt goes to stdin. */
export function templateLaunch(
  agent: Agent,
  given: { prompt: string; instructions: string; workspace: string },
  tempDir: string,
): Launch {
  const template = [programOf(agent), ...(agent.cmd_template?.slice(1) ?? [])];
  const promptFile = join(tempDir, 'prompt.txt');
  const values: Record<string, string> = { ...given, prompt_file: promptFile, model: agent.model ?? '' };
  const uses = (name: string): boolean => template.some((word) => word.includes(`{${name}}`));
  const [file = '', ...args] = template.map((word) => word.replace(PLACEHOLDER, (_, name) => values[name] ?? ''));
  return {
    file,
    args: [...args, ...agent.args],
    stdin: uses('prompt') || uses('prompt_file') ? '' : given.prompt,
    env: agent.env,
    ...(uses('prompt_file') && { files: { [promptFile]: given.prompt } }),
  };
}
