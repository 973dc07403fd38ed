import type { Kept } from '../../shared/run/model/events.ts';
import { readParcels } from '../git/parcel.ts';
import type { Store } from '../git/store.ts';
import { commitTree, editTree, listTree } from '../git/trees.ts';
import type { Env } from '../harness/common/call.ts';
import { Masker, secretsIn } from '../harness/secrets.ts';
import { userEnvironment } from '../process/environment.ts';

/** For all that leaves this machine. */
export async function maskerFor(given: readonly Env[]): Promise<Masker> {
  return new Masker(secretsIn(await userEnvironment(), given));
}

export function maskedJson(value: unknown, masker: Masker): string {
  return JSON.stringify(value, (_key, each) => (typeof each === 'string' ? masker.mask(each) : each));
}

/** What an attempt left beside its patch, less the ignored files that hold a secret, such as a copy of `.env`. */
export async function withoutSecretFiles(
  store: Store,
  kept: Kept | undefined,
  masker: Masker,
): Promise<Kept | undefined> {
  if (!kept?.ignored) return kept;
  const files = [...(await listTree(store, kept.ignored))];
  const texts = (
    await readParcels(
      store,
      files.map(([, { id }]) => id),
    )
  ).map(String);
  const secret = files.filter((_, index) => masker.mask(texts[index] ?? '') !== texts[index]);
  if (secret.length === 0) return kept;
  const tree = await editTree(
    store,
    kept.ignored,
    secret.map(([path]) => [path, undefined]),
  );
  return { ...kept, ignored: await commitTree(store, tree, [], 'Ignored files of a task') };
}
