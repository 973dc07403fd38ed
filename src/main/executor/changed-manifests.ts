import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse as parseToml } from 'smol-toml';
import { fieldsOf } from '../../shared/json.ts';
import { layoutOf } from '../git/layout.ts';
import { holds } from '../git/obstacles.ts';
import type { Store } from '../git/store.ts';
import { readBlob } from '../git/trees.ts';

const OF_PACKAGE_JSON = /^(name|bin|workspaces|overrides|resolutions|pnpm|\w*[dD]ependencies\w*)$/;

/** The part of a manifest that an install goes by. A new script or lint rule needs none. */
function installedPart(path: string, bytes: Buffer): unknown {
  const text = new TextDecoder().decode(bytes);
  try {
    if (posix.basename(path) === 'package.json') {
      const entries = Object.entries(fieldsOf(JSON.parse(text)));
      return Object.fromEntries(entries.filter(([key]) => OF_PACKAGE_JSON.test(key)));
    }
    if (posix.basename(path) !== 'pyproject.toml') return text;
    const { project, tool, 'build-system': build, 'dependency-groups': groups } = parseToml(text);
    const { description: _, classifiers: _classifiers, ...needs } = fieldsOf(project);
    return [needs, build, groups, fieldsOf(tool).poetry, fieldsOf(tool).uv];
  } catch {
    // The install will say what is wrong with it.
    return text;
  }
}

/**
 * The manifests and lock files of `commit` that differ from the snapshot `base` or from the working tree. The user's
 * packages may have been installed from either of those.
 */
export async function changedManifests(store: Store, base: string, commit: string): Promise<string[]> {
  const [before, now] = await Promise.all([layoutOf(store, base), layoutOf(store, commit)]);
  const changed: string[] = [];
  for (const [path, blob] of now.manifests) {
    const old = before.files.get(path);
    if (old?.id === blob.id && (await holds(store.top, path, blob))) continue;
    const inBase = old && (await readBlob(store, old.id));
    const others = [inBase, await readFile(join(store.top, path)).catch(() => undefined)];
    const own = installedPart(path, await readBlob(store, blob.id));
    if (others.some((bytes) => !bytes || !isDeepStrictEqual(installedPart(path, bytes), own))) changed.push(path);
  }
  return changed;
}
