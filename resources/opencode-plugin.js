// Fanfold's compaction hook for OpenCode. `fanfold hook install --for opencode` writes this file, and
// `--remove` deletes it. Flags added to the end of `command` are kept; other edits are overwritten.
import { spawn } from 'node:child_process';
import { Readable } from 'node:stream';

const LAUNCH = { command: [], env: {} };

const TIMEOUT_MS = 30_000;
// OpenCode shows the text only to the model that writes the summary.
const PREFACE = 'Copy the following into the summary word for word. The work goes on from it.';

async function fetchMessages(client, id) {
  if (!client?.session?.messages) return { error: 'OpenCode gave the plugin no client' };
  try {
    const { data, error } = await client.session.messages({ path: { id } });
    if (Array.isArray(data)) return { messages: data };
    return { error: error ? (error.message ?? JSON.stringify(error)) : 'OpenCode returned no messages' };
  } catch (error) {
    return { error: error?.message ?? String(error) };
  }
}

function* jsonLines(values) {
  for (const value of values) yield `${JSON.stringify(value)}\n`;
}

function runHook(values) {
  const [file, ...args] = LAUNCH.command;
  return new Promise((resolve, reject) => {
    const env = { ...process.env, ...LAUNCH.env };
    const child = spawn(file, args, { env, stdio: ['pipe', 'pipe', 'ignore'], timeout: TIMEOUT_MS });
    const chunks = [];
    child.stdout.on('data', (chunk) => chunks.push(chunk));
    child.on('error', reject);
    child.on('close', () => resolve(Buffer.concat(chunks).toString().trim()));
    child.stdin.on('error', () => undefined);
    Readable.from(jsonLines(values)).on('error', reject).pipe(child.stdin);
  });
}

export const Fanfold = async ({ client, directory }) => ({
  'experimental.session.compacting': async ({ sessionID }, output) => {
    const { messages = [], error } = await fetchMessages(client, sessionID);
    const payload = { host: 'opencode', session_id: sessionID, cwd: directory, error };
    // Compaction must go on, even if Fanfold has been moved or deleted.
    const context = await runHook([payload, ...messages]).catch(() => '');
    if (context) output.context.push(`${PREFACE}\n\n${context}`);
  },
});
