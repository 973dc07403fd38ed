import { join } from 'node:path';
import type { Agent } from '../../shared/agents/agent.ts';
import { instructionsFor } from '../../shared/agents/instructions.ts';
import type { Adapter } from './adapter.ts';
import type { AgentCall } from './call.ts';
import { ClaudeParser } from './claude-parser.ts';
import { programOf } from './generic.ts';
import { claudeSchema, withSchema } from './schema.ts';

function permissionArgs({ allowed_tools: allowed, skip_permissions: skip }: Agent): string[] {
  const skipping = ['--dangerously-skip-permissions'];
  if (!allowed) return skip ? skipping : ['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'];
  // --allowedTools only approves. --tools restricts, and takes bare names of built-in tools.
  const names = allowed.map((rule) => rule.replace(/\(.*/s, '')).filter((name) => !name.startsWith('mcp__'));
  const tools = ['--tools', [...new Set(names)].join(',')];
  if (skip) return [...tools, ...skipping];
  // The mode is named so that a laxer default in the user's settings does not apply.
  return [...tools, '--permission-mode', 'dontAsk', ...allowed.flatMap((rule) => ['--allowedTools', rule])];
}

export function claudeAdapter(call: AgentCall): Adapter {
  const { agent, session, maxUsd } = call;
  const schema = call.schema && claudeSchema(call.schema);
  const asked = schema ? call.prompt : withSchema(call.prompt, call.schema);
  // Claude Code would run "/cost …" as one of its own commands and report success.
  const prompt = /^\s*\//.test(asked) ? `Task:\n${asked}` : asked;
  return {
    format: 'events',
    prompt,
    launch({ root, cwd }, tempDir) {
      const instructions = join(tempDir, 'instructions.txt');
      const folders = [...(cwd === root ? [] : [root]), ...call.readable];
      return {
        file: programOf(agent),
        args: [
          ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
          ...permissionArgs(agent),
          ...folders.flatMap((folder) => ['--add-dir', folder]),
          ...['--append-system-prompt-file', instructions],
          ...(agent.model ? ['--model', agent.model] : []),
          ...(schema ? ['--json-schema', schema] : []),
          ...(maxUsd ? ['--max-budget-usd', String(maxUsd)] : []),
          ...(session ? ['--resume', session.id] : []),
          ...agent.args,
        ],
        stdin: prompt,
        // A background task would keep the process alive after its answer, and then give another.
        env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1', ...agent.env },
        files: { [instructions]: instructionsFor(agent) },
        interruptFirst: true,
      };
    },
    createParser: (setting) => new ClaudeParser(call, setting, schema !== undefined),
  };
}
