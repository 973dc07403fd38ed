import { access, constants, stat } from 'node:fs/promises';
import { basename, delimiter, isAbsolute, resolve } from 'node:path';
import { askLoginShell } from './login-shell.ts';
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

/** Common names that the user may have set too. They are withheld only if another variable shows that a launcher did. */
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

/** They describe the shell that was asked, and would mislead any other process. */
const SHELL_STATE = /^(SHLVL|PS\d|PROMPT\w*|TERM\w*|COLORTERM|COLUMNS|LINES|GPG_TTY|TTY|BASH_FUNC_.*)$/;
/** All that a program gets as its PATH when the desktop starts it. */
const SYSTEM_FOLDER = /^(\/usr(\/local)?)?\/(s?bin|games)$|^\/snap\/bin$/;

const loginAnswers = new Map<string, Promise<Record<string, string>>>();

function loginVariables(env: Record<string, string>): Promise<Record<string, string>> {
  const shell = loginShell();
  if (!shell) return Promise.resolve({});
  const key = `${shell}\0${env.HOME}`;
  const answer = loginAnswers.get(key) ?? askLoginShell(shell, env);
  loginAnswers.set(key, answer);
  return answer;
}

const foldersOf = (path: string | undefined): string[] => (path ? path.split(delimiter) : []);

/** A terminal's PATH is in the order that the person wants. Any other has the system's tools ahead of theirs. */
function isFromTerminal({ TERM, PATH }: NodeJS.ProcessEnv): boolean {
  return TERM !== undefined && !foldersOf(PATH).every((folder) => SYSTEM_FOLDER.test(folder));
}

/** Those that `gh` reads, and the usual names of Gitea's and Forgejo's. */
const FORGE_TOKENS = /^((GH|GITHUB)(_ENTERPRISE)?|GITEA|FORGEJO)_TOKEN$/;
const tokenLists = new Map<string, () => Promise<string[]>>();

/** Keeps the variables that a data folder's config names from every task. `read` is called for each, as the config may change. */
export function withholdTokens(home: string, read: () => Promise<string[]>): void {
  tokenLists.set(home, read);
}

/** What an agent or a command gets: the user's environment less their forge tokens, with `extra` on top. */
export async function taskEnvironment(extra: Record<string, string> = {}): Promise<Record<string, string>> {
  const [env, ...lists] = await Promise.all([userEnvironment(), ...[...tokenLists.values()].map((read) => read())]);
  const named = new Set(lists.flat().map(variableName));
  const kept = Object.entries(env).filter(([name]) => !FORGE_TOKENS.test(name) && !named.has(name));
  return { ...Object.fromEntries(kept), ...extra };
}

/** What the user's own terminal would give a program. */
export async function userEnvironment(): Promise<Record<string, string>> {
  const env = inheritedEnvironment();
  const login = await loginVariables(env);
  const own = foldersOf(env.PATH);
  const firstOfSystem = isFromTerminal(env) ? -1 : own.findIndex((folder) => SYSTEM_FOLDER.test(folder));
  const added = foldersOf(login.PATH).filter((folder) => isAbsolute(folder));
  const folders = new Set(own.toSpliced(firstOfSystem === -1 ? own.length : firstOfSystem, 0, ...added));
  if (folders.size > 0) env.PATH = [...folders].join(delimiter);
  const missing = Object.entries(login).filter(
    ([name]) => name !== 'PATH' && ![...WITHHELD, SHELL_STATE].some((pattern) => pattern.test(name)),
  );
  return { ...Object.fromEntries(missing), ...env };
}

/** The PATH for Fanfold's own git and its helpers, such as git-lfs. From a terminal, no shell needs to be asked. */
export async function pathForTools(): Promise<string | undefined> {
  return !loginShell() || isFromTerminal(process.env) ? process.env.PATH : (await userEnvironment()).PATH;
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
  const folders = isPath ? ['.'] : ((searchPath ?? (await userEnvironment()).PATH)?.split(delimiter) ?? []);
  for (const folder of folders.filter((folder) => folder !== '')) {
    for (const file of executableNames(name)) {
      const path = resolve(folder, file);
      if (await isExecutable(path)) return path;
    }
  }
  return undefined;
}
