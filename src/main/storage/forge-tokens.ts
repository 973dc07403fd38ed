import { join } from 'node:path';
import { readSource } from '../../shared/yaml/source.ts';
import { USER_FILE } from './data-folder.ts';
import { readTextFileIfAny } from './text-file.ts';

/** The variables that the user's `forges` and `pools` name. One with a fault in another key counts too. */
export async function tokenVariablesOf(home: string): Promise<string[]> {
  // A config that cannot be read stops a run before any task starts.
  const { text = '' } = (await readTextFileIfAny(join(home, USER_FILE)).catch(() => undefined)) ?? {};
  if (!/token_env|api_key_env/.test(text)) return [];
  const sections = readSource(text).root?.entries;
  const users = [...(sections?.get('forges')?.items ?? []), ...(sections?.get('pools')?.entries?.values() ?? [])];
  return users.map(({ entries }) => String((entries?.get('token_env') ?? entries?.get('api_key_env'))?.value ?? ''));
}
