import { HOST_NAMES, type Host } from '../../../shared/compaction.ts';
import type { Scope } from '../../../shared/scope.ts';
import { thisFanfold } from '../../compaction/install/hosts.ts';
import { changeHost } from '../../compaction/install/install.ts';
import { locateProject } from '../../project/repository/project.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { harmless, print, printJson } from '../output/terminal.ts';

const PARTS = { hook: 'compaction hook', mcp: 'MCP server' };

interface Options extends CommonOptions {
  for: Host;
  scope?: Scope;
  remove?: boolean;
}

export async function hookInstall(options: Options): Promise<number> {
  const { for: host, repo, scope = repo === undefined ? 'user' : 'project', remove } = options;
  const project = scope === 'project' ? (await locateProject(repo ?? '.')).top : undefined;
  const change = await changeHost(thisFanfold(project), host, remove ? 'remove' : 'install');
  const lines = change.files.map(({ part, path, changed }) => {
    if (remove) return changed ? `Removed the ${PARTS[part]} from ${path}` : `The ${PARTS[part]} is not in ${path}`;
    return changed ? `Set up the ${PARTS[part]} in ${path}` : `The ${PARTS[part]} is already in ${path}`;
  });
  if (change.files.every(({ changed }) => !changed)) lines.push('Nothing was changed.');
  if (change.next.length > 0)
    lines.push('', `Still to do for ${HOST_NAMES[host]}:`, ...change.next.map((step) => `  - ${step}`));
  if (options.json) printJson(change);
  else print(...lines.map(harmless));
  return EXIT.ok;
}
