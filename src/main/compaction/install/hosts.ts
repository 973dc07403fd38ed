// Where each host keeps its settings, and what it wants of the person afterwards.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Host } from '../../../shared/compaction.ts';
import { ignoringErrors } from '../../../shared/problem.ts';
import { AS_NODE } from '../../process/own-runtime.ts';
import { packageRoot } from '../../process/package-paths.ts';
import { dataFolder } from '../../storage/data-folder.ts';
import { claudeServer, codexServer, opencodePlugin, opencodeServer, type Part, sessionStartHook } from './parts.ts';

export interface Setting {
  runtime: string;
  /** What the runtime needs in order to act as Node. */
  runtimeEnv: Record<string, string>;
  launcher: string;
  pluginSource: string;
  env: NodeJS.ProcessEnv;
  /** Fanfold's data folder. */
  data: string;
  /** The top folder of the repository. Without it, the user's own settings are meant. */
  project?: string;
}

export type HostFiles = Record<'hook' | 'mcp', { path: string; part: Part }>;

export function filesOf(host: Host, { env, project, pluginSource }: Setting): HostFiles {
  const home = env.HOME || homedir();
  switch (host) {
    case 'claude': {
      const dir = project ? join(project, '.claude') : resolve(env.CLAUDE_CONFIG_DIR || join(home, '.claude'));
      const servers = project ? join(project, '.mcp.json') : resolve(env.CLAUDE_CONFIG_DIR || home, '.claude.json');
      return {
        hook: { path: join(dir, 'settings.json'), part: sessionStartHook },
        mcp: { path: servers, part: claudeServer },
      };
    }
    case 'codex': {
      const dir = project ? join(project, '.codex') : resolve(env.CODEX_HOME || join(home, '.codex'));
      return {
        hook: { path: join(dir, 'hooks.json'), part: sessionStartHook },
        mcp: { path: join(dir, 'config.toml'), part: codexServer },
      };
    }
    case 'opencode': {
      const dir = project ?? resolve(env.XDG_CONFIG_HOME || join(home, '.config'), 'opencode');
      const plain = join(dir, 'opencode.json');
      // OpenCode reads both. An earlier install stays where it is.
      const holdsServer = ignoringErrors(() => /"fanfold"\s*:/.test(readFileSync(plain, 'utf8')));
      return {
        hook: {
          path: join(dir, project ? '.opencode' : '', 'plugins', 'fanfold.js'),
          part: opencodePlugin(readFileSync(pluginSource, 'utf8')),
        },
        mcp: { path: existsSync(`${plain}c`) && !holdsServer ? `${plain}c` : plain, part: opencodeServer },
      };
    }
  }
}

const STEPS: Record<Host, string[]> = {
  claude: ['Restart Claude Code. /mcp should then list fanfold.'],
  codex: [
    'Restart Codex, open /hooks and trust Fanfold’s hook. Until then Codex skips it without a word.',
    'Allow the tools that save, start, stop or resume when Codex asks.',
  ],
  opencode: ['Restart OpenCode. There the brief reaches only the summary request, which is asked to repeat it.'],
};

export function stepsAfterInstall(host: Host, isProject: boolean): string[] {
  const steps = [...STEPS[host]];
  if (!isProject) return steps;
  if (host === 'claude') steps.push('Approve the project’s fanfold server when Claude Code asks.');
  if (host === 'codex') steps.push('Trust this project in Codex, or it reads neither file.');
  return [...steps, 'These files now name paths on this machine, so keep the change out of commits.'];
}

/** How a host is to start this Fanfold. The current runtime is known to suit the engine, and needs no PATH. */
export function thisFanfold(project?: string): Setting {
  return {
    runtime: process.execPath,
    runtimeEnv: AS_NODE,
    launcher: join(packageRoot, 'bin', 'fanfold.js'),
    pluginSource: join(packageRoot, 'resources', 'opencode-plugin.js'),
    env: process.env,
    data: dataFolder(),
    project,
  };
}
