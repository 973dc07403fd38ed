import { join } from 'node:path';
import { USER_FILE } from './data-folder.ts';
import { readTextFileIfAny } from './text-file.ts';

/** The variables that the user's `forges` name. A forge with a fault in another key counts too. */
export async function tokenVariablesOf(home: string): Promise<string[]> {
  // A config that cannot be read stops a run before any task starts.
  const { text = '' } = (await readTextFileIfAny(join(home, USER_FILE)).catch(() => undefined)) ?? {};
  if (!text.includes('token_env')) return [];
  const { readSource } = await import('../../shared/yaml/source.ts');
  const forges = readSource(text).root?.entries?.get('forges')?.items ?? [];
  return forges.map(({ entries }) => String(entries?.get('token_env')?.value ?? ''));
}
