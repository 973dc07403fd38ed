import { posix } from 'node:path';
import { formatCommand } from '../../../shared/plan/command-line.ts';
import type { ProjectFacts } from '../../../shared/planner/plan-templates.ts';
import { listFiles } from '../../git/repository.ts';
import { loadConfig } from '../agents/config.ts';
import type { ProjectCommands } from '../repository/project-commands.ts';
import { projectCommands } from '../repository/project-commands.ts';

const MANIFEST =
  /\/(?:package\.json|Cargo\.toml|go\.mod|pyproject\.toml|setup\.py|pom\.xml|build\.gradle(?:\.kts)?|composer\.json|mix\.exs|[^/]+\.(?:csproj|gemspec))$/;
const NOT_OURS = /(?:^|\/)(?:\.[^/]*|node_modules|vendor|third_party|(?:__)?fixtures(?:__)?|testdata|tests?|docs?)\//;
/** Beyond this, a plan would cost too much. Its last task covers the rest. */
const MOST_PACKAGES = 40;

export async function projectFacts(folder: string): Promise<ProjectFacts> {
  const [commands, listed] = await Promise.all([projectCommands(folder), listFiles(folder)]);
  const files = listed.filter((file) => !NOT_OURS.test(file));
  const declared = new Set(files.filter((file) => MANIFEST.test(file)).map((file) => posix.dirname(file)));
  // Two tasks must not share files, so a package inside another goes with it.
  const isNested = (path: string): boolean =>
    path.split('/').some((_, depth, parts) => depth > 0 && declared.has(parts.slice(0, depth).join('/')));
  const packages = [...declared].filter((path) => !isNested(path));
  return {
    ...commands,
    packages: (packages.length > 1 ? packages : mainFolders(files)).sort().slice(0, MOST_PACKAGES),
  };
}

/** The top folders. A container such as `src` stands for the folders in it, if it has several. */
function mainFolders(files: readonly string[]): string[] {
  function foldersIn(prefix: string): string[] {
    const nested = files.filter((file) => file.startsWith(prefix) && file.includes('/', prefix.length));
    return [...new Set(nested.map((file) => file.slice(0, file.indexOf('/', prefix.length))))];
  }
  return foldersIn('').flatMap((top) => {
    const inner = /^(?:src|lib|app|apps|packages|pkg|internal|cmd)$/.test(top) ? foldersIn(`${top}/`) : [];
    return inner.length > 1 ? inner : [top];
  });
}

/** How the project installs and tests: as its config says, or else by a guess. */
export async function usualCommands(home: string, top: string, folder: string): Promise<ProjectCommands> {
  const [guessed, { defaults }] = await Promise.all([projectCommands(folder), loadConfig(home, top)]);
  const { setup = guessed.setup, verify = guessed.test } = defaults;
  return { setup: setup && formatCommand(setup), test: verify && formatCommand(verify) };
}
