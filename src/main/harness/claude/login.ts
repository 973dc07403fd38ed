// Finds out which account pays for Claude Code's requests.

import { type Fields, fieldsOf, listOf, parseFields, textOf } from '../../../shared/json.ts';
import type { Payer } from '../../../shared/spend.ts';
import type { LoginCheck } from '../common/adapter.ts';
import type { Env } from '../common/call.ts';
import { savedState } from './settings.ts';

const CLOUDS = { BEDROCK: 'AWS', VERTEX: 'Google Cloud', FOUNDRY: 'Microsoft Foundry' };
/** Claude Code records an approved or declined key by this many of its last characters. */
const KEY_SUFFIX = 20;

/** `source` is the `apiKeySource` that Claude Code reports. */
export function claudePayer(source: string, env: Env): Payer {
  const cloud = Object.entries(CLOUDS).find(([name]) => /^(1|true)$/i.test(env[`CLAUDE_CODE_USE_${name}`] ?? ''));
  if (cloud) return { name: `your ${cloud[1]} account` };
  if (env.ANTHROPIC_AUTH_TOKEN) return { name: 'the token in ANTHROPIC_AUTH_TOKEN' };
  if (source === '' || source === 'none') return { name: 'your Claude subscription', isSubscription: true };
  return { name: source.startsWith('/login') ? 'the API key of your log-in' : `the API key from ${source}` };
}

/** In a terminal Claude Code asks whether to use a key that it finds. With `-p` it uses even one that was declined. */
export function withoutDeclinedKey(env: Env, ownEnv: Env): Env {
  const key = env.ANTHROPIC_API_KEY?.trim();
  if (!key || ownEnv.ANTHROPIC_API_KEY) return {};
  const { approved, rejected } = fieldsOf(savedState(env).customApiKeyResponses);
  const isAmong = (keys: unknown): boolean => listOf(keys).includes(key.slice(-KEY_SUFFIX));
  return isAmong(rejected) && !isAmong(approved) ? { ANTHROPIC_API_KEY: '' } : {};
}

export const checkClaudeLogin: LoginCheck = async (ask, agent, env) => {
  const status = async (more: Env): Promise<Fields> =>
    parseFields((await ask(['auth', 'status', '--json'], more)).stdout);
  const { loggedIn, apiKeySource } = await status(withoutDeclinedKey(env, agent.env));
  if (!loggedIn) return loggedIn === false ? undefined : {};
  const payer = claudePayer(textOf(apiKeySource), env);
  const hidesSubscription =
    apiKeySource === 'ANTHROPIC_API_KEY' &&
    !agent.env.ANTHROPIC_API_KEY &&
    (await status({ ANTHROPIC_API_KEY: '' })).authMethod === 'claude.ai';
  const warning =
    'ANTHROPIC_API_KEY is billed instead of your Claude subscription. To use that, unset it, or decline it under /config in Claude Code.';
  return { payer, ...(hidesSubscription && { warning }) };
};
