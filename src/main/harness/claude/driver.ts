import { join } from 'node:path';
import { type Agent, programOf } from '../../../shared/agents/agent.ts';
import type { PromptImage } from '../../../shared/agents/images.ts';
import { instructionsFor } from '../../../shared/agents/instructions.ts';
import { fieldsOf } from '../../../shared/json.ts';
import type { Adapter, Driver } from '../common/adapter.ts';
import type { AgentCall } from '../common/call.ts';
import { portableSchema, withSchema } from '../common/schema.ts';
import { checkClaudeLogin, withoutDeclinedKey } from './login.ts';
import { ClaudeParser } from './parser.ts';
import { claudeFence, configFolder, denyRulesForClone, instructionsAbove, localMcpServers } from './settings.ts';

const RUNS_COMMANDS = /^(Bash|PowerShell|Monitor|default)\b/;
/** Changes made in a separate worktree would be missing from the task's patch. */
const DISABLED_TOOLS = ['EnterWorktree', 'ExitWorktree'];
/** A background task or a timer would keep the process alive after its answer, and then produce a second answer. */
const DISABLED_FEATURES = { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1', CLAUDE_CODE_DISABLE_CRON: '1' };

/** --tools does not limit an MCP server's tools, which the user's settings may allow. */
function disablesMcpServers({ allowed_tools: allowed }: Agent): boolean {
  return allowed !== undefined && !allowed.some((rule) => rule.startsWith('mcp__'));
}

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

/** A line of `--input-format stream-json`, the only way to give it an image with its prompt. */
function messageWith(text: string, images: PromptImage[]): string {
  const blocks = images.map(({ type, data }) => ({
    type: 'image',
    source: { type: 'base64', media_type: `image/${type}`, data },
  }));
  return `${JSON.stringify({ type: 'user', message: { role: 'user', content: [...blocks, { type: 'text', text }] } })}\n`;
}

function claudeAdapter(call: AgentCall): Adapter {
  const { agent, session, maxUsd, images = [] } = call;
  const schema = call.schema && portableSchema(call.schema);
  const asked = schema ? call.prompt : withSchema(call.prompt, call.schema);
  // Claude Code would run "/cost …" as one of its own commands and report success.
  const prompt = /^\s*\//.test(asked) ? `Task:\n${asked}` : asked;
  return {
    format: 'events',
    prompt,
    stateFolder: configFolder,
    launch(place, { tempDir, env, isFenced }) {
      const { root, cwd, opened = [] } = place;
      const [instructions, servers] = [join(tempDir, 'instructions.txt'), join(tempDir, 'mcp.json')];
      const folders = [...(cwd === root ? [] : [root]), ...call.readable, ...opened];
      const hasNoServers = disablesMcpServers(agent);
      const mcpServers = hasNoServers ? {} : localMcpServers(place, env);
      return {
        file: programOf(agent),
        args: [
          ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
          ...(images.length > 0 ? ['--input-format', 'stream-json'] : []),
          ...permissionArgs(agent),
          ...[...DISABLED_TOOLS, ...denyRulesForClone(place, env)].flatMap((rule) => ['--disallowedTools', rule]),
          ...(hasNoServers ? ['--strict-mcp-config'] : []),
          ...(Object.keys(mcpServers).length > 0 ? ['--mcp-config', servers] : []),
          ...folders.flatMap((folder) => ['--add-dir', folder]),
          ...['--append-system-prompt-file', instructions],
          ...(agent.model ? ['--model', agent.model] : []),
          ...(schema ? ['--json-schema', schema] : []),
          // With a `price`, Claude Code's own cost figure differs from the run's.
          ...(maxUsd && !agent.price ? ['--max-budget-usd', String(maxUsd)] : []),
          ...(session ? ['--resume', session.id] : []),
          ...agent.args,
        ],
        stdin: images.length > 0 ? messageWith(prompt, images) : prompt,
        // Auto memory is stored by folder, and clone folders are reused, so it would leak between runs.
        env: {
          ...DISABLED_FEATURES,
          ...(place.source && { CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1' }),
          ...withoutDeclinedKey(env, agent.env),
          ...agent.env,
        },
        files: {
          [instructions]: [...instructionsAbove(place), instructionsFor(agent)].join('\n\n'),
          [servers]: JSON.stringify({ mcpServers }),
        },
        interruptFirst: true,
        fence: isFenced ? claudeFence(env) : undefined,
      };
    },
    textDeltaOf({ type, event }) {
      const holder = fieldsOf(fieldsOf(event).delta);
      const key = ['text', 'thinking', 'partial_json'].find((name) => name in holder);
      if (key) return { holder, key };
      const isStatus = type === 'system' || type === 'rate_limit_event' || fieldsOf(event).type === 'ping';
      return isStatus ? 'between' : undefined;
    },
    createParser: (context) => new ClaudeParser(call, context, schema !== undefined),
  };
}

export const claude: Driver = {
  adapter: claudeAdapter,
  healthCheck: checkClaudeLogin,
  sessionFiles: (env, id) => ({
    folder: configFolder(env),
    globs: [`projects/*/${id}.jsonl`, `projects/*/${id}/**/*.{jsonl,json,txt}`],
  }),
  runsUnconfined: ({ allowed_tools: rules }) => !rules || rules.some((rule) => RUNS_COMMANDS.test(rule)),
};
