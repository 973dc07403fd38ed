// Over the protocol, OpenCode reports the tokens of a turn's last model call alone, and nothing of its subagents. Its
// database has every call.
import { join, resolve } from 'node:path';
import { countOf, fieldsOf, parseFields } from '../../../shared/json.ts';
import { ignoringErrors } from '../../../shared/problem.ts';
import { type Spend, sumSpend, tokensOf } from '../../../shared/spend.ts';
import type { ParserContext } from '../common/adapter.ts';
import type { Env } from '../common/call.ts';
import { homeIn } from '../common/package-caches.ts';

const LOCK_WAIT_MS = 200;
const CALLS = `
  WITH RECURSIVE family(id) AS (VALUES (?) UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
  SELECT session_id AS session, data ->> 'tokens' AS tokens, data ->> 'cost' AS cost,
    (data ->> 'providerID') || '/' || (data ->> 'modelID') AS model,
    EXISTS (SELECT 1 FROM part WHERE message_id = message.id) AS hasBegun
  FROM message WHERE session_id IN family AND time_created >= ? AND data ->> 'role' = 'assistant'
  ORDER BY time_created, id`;

interface Row {
  session: string;
  tokens: string | null;
  cost: number | null;
  model: string | null;
  hasBegun: 0 | 1;
}

export function openCodeFolder(env: Env): string {
  return join(env.XDG_DATA_HOME || join(homeIn(env), '.local', 'share'), 'opencode');
}

/** OpenCode counts the cache apart from the input, and reasoning apart from the output. */
function spendOf({ tokens, cost, model }: Row, price: ParserContext['price']): Spend {
  const { input, output, reasoning, cache } = parseFields(tokens ?? '');
  const [read, cacheWrites] = [countOf(fieldsOf(cache).read), countOf(fieldsOf(cache).write)];
  const counts = {
    input_tokens: countOf(input) + read + cacheWrites,
    cached_input_tokens: read,
    output_tokens: countOf(output) + countOf(reasoning),
    usd: 0,
  };
  return price(counts, { model: model ?? undefined, cacheWrites, usd: countOf(cost) });
}

/**
 * What a session and its subagents have spent since a time. Undefined if no call is on record, or if the database cannot
 * be read, as when OpenCode runs in a container.
 */
export async function openCodeSpend(
  { stateFolder, env, price }: ParserContext,
  sessionId: string,
  since: number,
): Promise<Spend | undefined> {
  const { default: Database } = await import('better-sqlite3');
  const rows = ignoringErrors(() => {
    const file = resolve(stateFolder, env.OPENCODE_DB || 'opencode.db');
    const db = new Database(file, { readonly: true, fileMustExist: true, timeout: LOCK_WAIT_MS });
    using _db = { [Symbol.dispose]: () => db.close() };
    return db.prepare<[string, number], Row>(CALLS).all(sessionId, since);
  });
  const calls = (rows ?? []).map((row) => ({ ...row, spend: spendOf(row, price) }));
  const counted = calls.filter(({ spend }) => tokensOf(spend) > 0);
  const [first] = counted;
  if (!first) return undefined;
  // A call's tokens are written only once its tools have run. Until then, or after a stop, it counts as much as the last.
  const guesses = calls
    .filter(({ spend, hasBegun }) => hasBegun && tokensOf(spend) === 0)
    .map((call): Spend => {
      const { spend } = counted.findLast(({ session }) => session === call.session) ?? first;
      return { ...spend, estimated: true };
    });
  return sumSpend([...counted.map(({ spend }) => spend), ...guesses]);
}
