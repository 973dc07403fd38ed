import { AGENT_KEYS } from '../../../shared/agents/layer.ts';
import type { AgentsListing, ConfigListing, Declaration } from '../../../shared/window/agents.ts';
import { isExtensionKey } from '../../../shared/yaml/fields.ts';
import type { SourceNode } from '../../../shared/yaml/source.ts';
import { agentsOf, configPath, loadAgents, openConfig } from './config.ts';

/** Reads the config files, and runs nothing that they name. */
export async function listAgents(home: string, top: string): Promise<AgentsListing> {
  const [{ fence, installed, problems }, user, project, local] = await Promise.all([
    loadAgents(home, top),
    listFile(configPath(home, top, 'user')),
    listFile(configPath(home, top, 'project')),
    listFile(configPath(home, top, 'local')),
  ]);
  return { files: { user, project, local }, fence, installed, problems };
}

async function listFile(path: string): Promise<ConfigListing> {
  const opened = await openConfig(path);
  const entries = (opened && agentsOf(opened.source)?.entries) ?? [];
  return { path, isBroken: !opened, agents: [...entries].map(([name, node]) => declarationOf(name, node)) };
}

function declarationOf(name: string, { entries }: SourceNode): Declaration {
  const written = [...(entries ?? [])].filter(([key]) => key !== 'env');
  const isKnown = (key: string): boolean => Object.hasOwn(AGENT_KEYS, key);
  // In a text or a list of arguments, `1.10` is not `1.1`.
  const isText = (key: string, { items }: SourceNode): boolean =>
    items !== undefined || ['model', 'bin', 'system_prompt', 'fallback'].includes(key);
  // `{ KEY=secret }` is a typo that puts the value in the name.
  const nameOnly = (key: string): string => key.replace(/=.*/s, '');
  const known = written.filter(([key]) => isKnown(key));
  return {
    name,
    keys: Object.fromEntries(known.map(([key, node]) => [key, isText(key, node) ? node.spelled : node.value])),
    env: [...(entries?.get('env')?.entries?.keys() ?? [])].map(nameOnly),
    unknown: written.map(([key]) => key).filter((key) => !isKnown(key) && !isExtensionKey(key)),
  };
}
