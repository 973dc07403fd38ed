// Says why Claude Code refused a tool, and only gives advice that works.
import type { Agent } from '../../shared/agents/agent.ts';
import { headOf } from './bounded-text.ts';

/** What an agent with no `allowed_tools` edits and runs with. Naming any tool takes all the others away. */
const USUAL_TOOLS = ['Bash', 'Read', 'Edit', 'Write', 'Glob', 'Grep'];
const PROTECTED = /(?<![\w.-])\.(vscode|idea|husky|claude|git|npmrc|gitconfig|gitmodules|mcp\.json)(?![\w.-])/;

/** From its `permission_denied` event. */
export interface Reason {
  type: string;
  text: string;
}

export function describeDenial(agent: Agent, tool: string, title: string, reason: Reason | undefined): string {
  const denied = `Claude Code was denied the tool ${tool}${title && ` (${title})`}.`;
  const granted = agent.allowed_tools ?? USUAL_TOOLS;
  const isByRule = reason?.type === 'rule';
  if (!granted.includes(tool) && !isByRule) {
    const list = [...granted, tool].map((name) => (/^\w+$/.test(name) ? name : JSON.stringify(name))).join(', ');
    return `${denied} To grant it, give the agent \`allowed_tools: [${list}]\`.`;
  }
  const file = reason?.type === 'safetyCheck' ? 'That' : !isByRule && PROTECTED.exec(title)?.[0];
  if (file) return `${denied} ${file} is a protected file, which it changes only with \`skip_permissions: true\`.`;
  return `${denied} ${headOf(reason?.text ?? '', 300)}`.trim();
}
