import { join } from 'node:path';
import type { Agent } from '../../shared/agents/agent.ts';
import { instructionsFor } from '../../shared/agents/instructions.ts';
import type { Adapter } from './adapter.ts';
import type { AgentCall, CallPlace } from './call.ts';
import { CodexParser } from './codex-parser.ts';
import { programOf } from './generic.ts';
import { codexSchema, withSchema } from './schema.ts';

// Longer instructions go before the prompt, since an argument cannot hold them everywhere.
const MAX_INSTRUCTIONS = 16_000;
/** Codex's sandbox mounts over these in each writable folder, and makes them where they are missing. */
const MOUNT_POINTS = ['.agents', '.aws', '.codex', '.git'];

/** A config override. JSON's strings are TOML's, except for DEL and lone surrogates. */
function setting(key: string, value: string | boolean): string[] {
  const literal = JSON.stringify(typeof value === 'string' ? value.toWellFormed() : value);
  return ['-c', `${key}=${literal.replaceAll('\x7f', '\\u007f')}`];
}

function writeAccess({ network = false }: Agent, { root, cwd, isClone }: CallPlace): string[] {
  const folders = [...(cwd === root ? [] : [root]), ...(isClone ? [join(root, '.git')] : [])];
  return [
    ...folders.flatMap((folder) => ['--add-dir', folder]),
    ...setting('sandbox_workspace_write.network_access', network),
    // The user's repository and other clones may lie in /tmp. The call gets a TMPDIR of its own instead.
    ...setting('sandbox_workspace_write.exclude_slash_tmp', true),
  ];
}

export function codexAdapter(call: AgentCall): Adapter {
  const { agent, session } = call;
  const schema = call.schema && codexSchema(call.schema);
  const instructions = instructionsFor(agent);
  const fits = instructions.length <= MAX_INSTRUCTIONS;
  const asked = schema ? call.prompt : withSchema(call.prompt, call.schema);
  const prompt = fits ? asked : `${instructions}\n\n${asked}`;
  return {
    format: 'events',
    prompt,
    launch(place, tempDir) {
      const sandbox = agent.sandbox ?? 'workspace-write';
      const schemaFile = join(tempDir, 'schema.json');
      return {
        file: programOf(agent),
        args: [
          ...['exec', '--json', '--skip-git-repo-check', '-s', sandbox, '-C', place.cwd],
          ...setting('approval_policy', 'never'),
          // Not --disable, which a version without this feature would refuse.
          ...setting('features.unbounded_connection_retries', false),
          ...(sandbox === 'workspace-write' ? writeAccess(agent, place) : []),
          ...(fits ? setting('developer_instructions', instructions) : []),
          ...(agent.model ? ['-m', agent.model] : []),
          ...(schema ? ['--output-schema', schemaFile] : []),
          ...agent.args,
          // `resume` accepts few of the options, so they all come before it.
          ...(session ? ['resume', session.id] : []),
          '-',
        ],
        stdin: prompt,
        env: { ...(sandbox === 'workspace-write' && { TMPDIR: tempDir }), ...agent.env },
        files: schema ? { [schemaFile]: schema } : {},
        litter: [place.root, place.cwd].flatMap((folder) => MOUNT_POINTS.map((name) => join(folder, name))),
      };
    },
    createParser: (setting) => new CodexParser(call, setting),
  };
}
