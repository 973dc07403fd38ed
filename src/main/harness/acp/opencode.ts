// What OpenCode needs beyond the protocol.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import type { Agent } from '../../../shared/agents/agent.ts';
import { fieldsOf, parseFields } from '../../../shared/json.ts';
import { tempFolder } from '../../process/temp-folder.ts';
import type { Channel } from '../common/adapter.ts';

/** The name in its response to `initialize`. */
export const OPENCODE = 'OpenCode';

/** Every ACP agent gets these, since a wrapper can hide which one it is. */
export function openCodeEnvironment({ env, read_only: isReadOnly }: Agent): Record<string, string> {
  const given = { ...process.env, ...env };
  const own = fieldsOf(parseJsonc(given.OPENCODE_CONFIG_CONTENT ?? '', [], { allowTrailingComma: true }));
  const config = JSON.stringify({
    ...own,
    // Otherwise one refused tool ends its turn, with no answer.
    experimental: { continue_loop_on_deny: true, ...fieldsOf(own.experimental) },
    // Naming the session is a model call whose tokens it records nowhere.
    agent: { title: { disable: true }, ...fieldsOf(own.agent) },
  });
  // By default it asks for nothing. "ask" would hang it, since a subagent's question never reaches the client.
  // The tools of an MCP server are named SERVER_TOOL. So are two of its own permissions, which keep their defaults.
  const denied = { '*_*': 'deny', external_directory: 'ask', doom_loop: 'ask', edit: 'deny', bash: 'deny' };
  const permission = JSON.stringify({ ...parseFields(given.OPENCODE_PERMISSION ?? ''), ...denied });
  return {
    OPENCODE_CONFIG_CONTENT: config,
    ...(isReadOnly && { OPENCODE_PERMISSION: permission }),
  };
}

/**
 * OpenCode ignores the `cwd` of a resume and works in the session's first folder, which is another task's
 * clone by now. Importing a session that it already has moves it here. Returns why that failed, if it did.
 */
export async function moveSessionHere(sessionId: string, { argv, runCommand }: Channel): Promise<string | undefined> {
  if (!argv.includes('acp')) return '`cmd_template` has no word `acp`, so its other commands cannot be run';
  const program = argv.slice(0, argv.lastIndexOf('acp'));
  const exported = await runCommand([...program, 'export', sessionId]);
  // Only the `info` record before the messages is needed, and those can be very long.
  const { info } = parseFields(`${exported.stdout.split(/,\n {2}"messages":/)[0]}}`);
  if (!info) return exported.tail.trim();

  using temp = tempFolder('session');
  const file = join(temp.dir, 'session.json');
  await writeFile(file, JSON.stringify({ info, messages: [] }));
  const imported = await runCommand([...program, 'import', file]);
  return imported.code === 0 ? undefined : imported.tail.trim();
}
