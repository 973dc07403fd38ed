// Whose account a CLI's calls go to.
import { join } from 'node:path';
import { fieldsOf } from '../../shared/json.ts';
import type { Payer } from '../../shared/spend.ts';
import { codexHome } from './codex-session-file.ts';
import { listOf } from './event-fields.ts';
import { homeIn } from './package-caches.ts';
import { readSettings } from './settings-file.ts';

type Env = Record<string, string>;

const CLOUDS = { BEDROCK: 'AWS', VERTEX: 'Google Cloud', FOUNDRY: 'Microsoft Foundry' };
/** Claude Code remembers a key by its end. */
const REMEMBERED = 20;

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
  const state = readSettings(join(env.CLAUDE_CONFIG_DIR || homeIn(env), '.claude.json'), JSON.parse);
  const { approved, rejected } = fieldsOf(state.customApiKeyResponses);
  const isAmong = (keys: unknown): boolean => listOf(keys).includes(key.slice(-REMEMBERED));
  return isAmong(rejected) && !isAmong(approved) ? { ANTHROPIC_API_KEY: '' } : {};
}

/** Nothing if its log-in is in the system's keyring, or missing. */
export function codexPayer(provider: string, env: Env): Payer | undefined {
  if (provider !== 'openai') return { name: `your account with the model provider "${provider}"` };
  if (env.CODEX_API_KEY) return { name: 'the API key from CODEX_API_KEY' };
  const { auth_mode: mode, OPENAI_API_KEY: key, tokens } = readSettings(join(codexHome(env), 'auth.json'), JSON.parse);
  if (key && mode !== 'chatgpt') return { name: 'the API key of your log-in' };
  return tokens ? { name: 'your ChatGPT subscription', isSubscription: true } : undefined;
}
