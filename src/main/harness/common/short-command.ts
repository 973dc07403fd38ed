import type { Exit, SpawnRequest } from '../../process/protocol.ts';
import type { Supervisor } from '../../process/supervisor.ts';
import { headOf, tailOf } from './bounded-text.ts';

/** `stdout` is the start of that stream, and `tail` the end of both. */
export type CommandResult = Exit & { stdout: string; tail: string };

/** Runs one of a CLI's own commands, which calls no model. */
export async function runShortCommand(
  supervisor: Supervisor,
  request: Pick<SpawnRequest, 'file' | 'args' | 'cwd' | 'env'>,
  signal: AbortSignal,
): Promise<CommandResult> {
  await using child = supervisor.spawn({ ...request, marker: crypto.randomUUID() }, signal);
  let [stdout, tail] = ['', ''];
  for await (const { stream, text } of child) {
    if (stream === 'stdout') stdout = headOf(stdout + text, 100_000);
    tail = tailOf(tail + text, 1000);
  }
  return { ...(await child.exit), stdout, tail };
}
