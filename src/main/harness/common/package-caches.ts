import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { ignoringErrors } from '../../../shared/problem.ts';
import { realPathIfAny } from '../../process/fence-rules.ts';

/** Nearly every tool uses one of these, and none could create it inside the fence. */
const MADE_IF_MISSING = ['.cache', '.npm'];
const IN_HOME = [
  ...MADE_IF_MISSING,
  ...['.pnpm-store', '.local/share/pnpm/store', '.local/state/pnpm', '.yarn/berry', '.bun/install/cache', '.node-gyp'],
  ...['.local/share/uv/python', '.local/share/virtualenv', '.cargo/registry', '.cargo/git', 'go/pkg'],
  ...['.cargo/.package-cache', '.cargo/.package-cache-mutate', '.cargo/.global-cache', '.rustup/tmp'],
  ...['.m2/repository', '.m2/wrapper', '.gradle', '.ivy2', '.nuget/packages', '.pub-cache', '.hex/packages'],
  ...['.bundle/cache', '.composer/cache', '.conda/pkgs', 'Library/Caches', 'Library/pnpm/store'],
];
const CACHE_VARIABLES =
  /^(XDG_CACHE_HOME|npm_config_(cache|store_dir)|YARN_CACHE_FOLDER|(PIP|UV|POETRY)_CACHE_DIR|GO(MOD)?CACHE|GRADLE_USER_HOME)$/i;

export function homeIn(env: Record<string, string>): string {
  return env.HOME || homedir();
}

/** If the folder cannot be made, the tool that needs it will report that. */
export function makeIfPossible(folder: string): void {
  ignoringErrors(() => mkdirSync(folder, { recursive: true }));
}

/** The real paths of the places where package managers keep what they download. */
export function packageCaches(env: Record<string, string>): string[] {
  const home = homeIn(env);
  const named = Object.entries(env).flatMap(([name, path]) =>
    CACHE_VARIABLES.test(name) && isAbsolute(path) ? path : [],
  );
  const ofCargo = realPathIfAny(join(home, '.cargo')) ? [join(home, '.cargo', 'registry')] : [];
  for (const folder of [...MADE_IF_MISSING.map((name) => join(home, name)), ...ofCargo]) makeIfPossible(folder);
  return [...IN_HOME.map((name) => join(home, name)), ...named].flatMap((path) => realPathIfAny(path) ?? []);
}
