import { access, constants, stat } from 'node:fs/promises';
import { basename, delimiter, isAbsolute, resolve } from 'node:path';
import { askLoginPath } from './login-path.ts';
import { executableNames, loginShell, variableName } from './platform.ts';

const WITHHELD = [
  // These point git at another repository.
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/,
  /^GIT_(NAMESPACE|PREFIX|CONFIG|GRAFT_FILE|SHALLOW_FILE|QUARANTINE_PATH|REPLACE_REF_BASE|NO_REPLACE_OBJECTS)$/,
  // These mark a parent agent.
  /^(CLAUDECODE|CLAUDE_PROJECT_DIR|CLAUDE_ENV_FILE|CLAUDE_PID|AI_AGENT|OPENCODE|GEMINI_CLI|CURSOR_AGENT)$/,
  /^CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|SESSION_ID|CHILD_SESSION|EXECPATH)$/,
  /^CODEX_(SANDBOX|SANDBOX_NETWORK_DISABLED|THREAD_ID|SESSION_ID|CI|MANAGED_BY_\w+)$/,
  /^FANFOLD_(RUN|TASK|SLOT|ATTEMPT|TEST_\w+)$/,
  // These were set for Fanfold's own runtime. Where Electron is downloaded from is the user's setting.
  /^ELECTRON_(?!MIRROR$|CACHE$|CUSTOM_|GET_|BUILDER_|SKIP_BINARY_DOWNLOAD$)/,
  /^(NODE_CHANNEL_\w+|NODE_UNIQUE_ID|CHROME_DESKTOP|CHROME_CRASHPAD_PIPE_NAME|FC_FONTATIONS)$/,
  /^(ORIGINAL_XDG_CURRENT_DESKTOP|PWD|OLDPWD|_)$/,
];

/** Common names, withheld only when the launcher that sets them has left its mark. */
const WITHHELD_UNDER: Record<string, RegExp> = {
  NODE_ENV_ELECTRON_VITE: /^(NODE_ENV\w*|VITE_\w+|REMOTE_DEBUGGING_PORT|V8_INSPECTOR_\w+|NO_SANDBOX)$/,
  CHROME_DESKTOP: /^(GDK_BACKEND|NO_AT_BRIDGE)$/,
  npm_lifecycle_event:
    /^(INIT_CWD|NODE|npm_(?!config_)\w+|npm_config_(\w*prefix|globalconfig|user_agent|npm_version|node_gyp))$/,
};

function inheritedEnvironment(): Record<string, string> {
  const launchers = Object.entries(WITHHELD_UNDER).filter(([mark]) => mark in process.env);
  const patterns = [...WITHHELD, ...launchers.map(([, pattern]) => pattern)];
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && !patterns.some((pattern) => pattern.test(name))) env[variableName(name)] = value;
  }
  // Chromium overwrites the first, and fills in the second where there is no bus.
  if (process.env.ORIGINAL_XDG_CURRENT_DESKTOP) env.XDG_CURRENT_DESKTOP = process.env.ORIGINAL_XDG_CURRENT_DESKTOP;
  if (env.DBUS_SESSION_BUS_ADDRESS === 'disabled:') delete env.DBUS_SESSION_BUS_ADDRESS;
  if (env.PATH !== undefined) env.PATH = withoutNpmFolders(env.PATH.split(delimiter)).join(delimiter);
  return env;
}

// `npm start` puts Fanfold's own tools first on PATH, ending with this folder of npm's.
function withoutNpmFolders(folders: string[]): string[] {
  const end = folders.findIndex((folder) => basename(folder) === 'node-gyp-bin');
  return folders.filter((folder, index) => index > end || (index < end && basename(folder) !== '.bin'));
}

const loginPaths = new Map<string, Promise<string[]>>();

function loginPath(env: Record<string, string>): Promise<string[]> {
  const shell = loginShell();
  if (!shell) return Promise.resolve([]);
  const key = `${shell}\0${env.HOME}`;
  const path = loginPaths.get(key) ?? askLoginPath(shell, env);
  loginPaths.set(key, path);
  return path;
}

/** What an agent or a command gets: the user's environment, with `extra` on top. */
export async function taskEnvironment(extra: Record<string, string> = {}): Promise<Record<string, string>> {
  const env = inheritedEnvironment();
  const added = (await loginPath(env)).filter((folder) => isAbsolute(folder));
  const folders = new Set([...(env.PATH ? env.PATH.split(delimiter) : []), ...added]);
  if (folders.size > 0) env.PATH = [...folders].join(delimiter);
  return { ...env, ...extra };
}

async function isExecutable(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}

/** Where a task would find this program, or this path. `searchPath` replaces the task's PATH. */
export async function findExecutable(name: string, searchPath?: string): Promise<string | undefined> {
  const isPath = basename(name) !== name;
  const folders = isPath ? ['.'] : ((searchPath ?? (await taskEnvironment()).PATH)?.split(delimiter) ?? []);
  for (const folder of folders.filter((folder) => folder !== '')) {
    for (const file of executableNames(name)) {
      const path = resolve(folder, file);
      if (await isExecutable(path)) return path;
    }
  }
  return undefined;
}
