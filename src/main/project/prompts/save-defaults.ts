import type { JsonObject } from '../../../shared/json.ts';
import { isRecord } from '../../../shared/json.ts';
import { DEFAULTS_SECTION, readDefaults } from '../../../shared/plan/defaults.ts';
import { rewrite } from '../../../shared/plan/edit/rewrite.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { prepareEdit } from '../agents/edit-agent.ts';
/** Changes the keys that it names in the project's config, and leaves every other byte. Null removes one. */
export async function saveDefaults(home: string, top: string, changes: JsonObject): Promise<void> {
  const { edited, write } = await prepareEdit(home, top, 'project', (source) => {
    const root: JsonObject = isRecord(source.root?.value) ? source.root.value : {};
    const { [DEFAULTS_SECTION]: before, ...others } = root;
    const keys = Object.entries({ ...(isRecord(before) && before), ...changes }).filter(
      ([key, value]) => value !== null || !(key in changes),
    );
    return rewrite(source, keys.length > 0 ? { ...root, [DEFAULTS_SECTION]: Object.fromEntries(keys) } : others);
  });
  readDefaults(edited.root?.entries?.get(DEFAULTS_SECTION), ({ message, fix }) => {
    throw new FanfoldError('bad_input', { message, next: fix });
  });
  await write();
}
