// The hook and the MCP server, in each form that a host wants them declared. All are pure edits of a file's text.
import { isDeepStrictEqual } from 'node:util';
import { type Fields, fieldsOf, listOf, parseFields, stringsIn, textOf } from '../../../shared/json.ts';
import { singleQuoted } from '../../../shared/shell-words.ts';
import { depthIn, getJson, type Path, removeJson, setJson } from './edit-json.ts';
import { getTable, setTable } from './edit-toml.ts';
import { Unusable } from './settings-file.ts';

/** How a host starts Fanfold, with no help from PATH. */
export interface Launch {
  runtime: string;
  launcher: string;
  env: Record<string, string>;
}

export interface Part {
  /** Keeps what the person added to an earlier install, such as `--since` or `--allow-commands`. */
  add(text: string, launch: Launch): string;
  /** Of the keys above the entry, the outermost `parents` stay even if they are left empty. */
  remove(text: string, parents?: number): string;
  /** How many of the keys above the entry are there. */
  parentsIn?(text: string): number;
  /** The entry is the file, so only an install can have written it. */
  isWholeFile?: true;
  /** The runtime that an installed server is started with. */
  runtimeIn?(text: string): string | undefined;
}

const SERVER = 'fanfold';

/** Keeps the person's own variables, but not a data folder that the hook no longer shares. */
function mergeEnv(earlier: unknown, env: Launch['env']): Fields {
  const { FANFOLD_HOME: _, ...others } = fieldsOf(earlier);
  return { ...others, ...env };
}

/** A file that is missing or blank starts as an empty object. */
function inJson(part: Part): Part {
  const filled = (text: string): string => (text.trim() === '' ? '{}\n' : text);
  return {
    add: (text, launch) => part.add(filled(text), launch),
    remove: (text, parents) => (text.trim() === '' ? text : part.remove(text, parents)),
    parentsIn: (text) => part.parentsIn?.(filled(text)) ?? 0,
    runtimeIn: (text) => part.runtimeIn?.(filled(text)),
  };
}

/** Also one with "=", which at the start of a command would set a variable. */
function quote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : singleQuoted(word);
}

const OWN_COMMAND = /(?:^|[\s/\\'"])fanfold(?:\.js)?['"]? hook compact(?<flags>(?: .*)?)$/;
const SESSION_START = ['hooks', 'SessionStart'];

/** Fanfold's handlers, each with the flags that follow its command. */
function handlersIn(text: string): { path: Path; command: string; flags: string }[] {
  return listOf(getJson(text, SESSION_START)).flatMap((group, groupIndex) =>
    listOf(fieldsOf(group).hooks).flatMap((handler, index) => {
      const command = textOf(fieldsOf(handler).command);
      const flags = OWN_COMMAND.exec(command)?.groups?.flags;
      return flags === undefined ? [] : [{ path: [...SESSION_START, groupIndex, 'hooks', index], command, flags }];
    }),
  );
}

/** Claude Code and Codex share this form, and run the command through a shell. */
export const sessionStartHook: Part = inJson({
  add(text, { runtime, launcher, env }) {
    const variables = Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`);
    const command = [...variables, quote(runtime), quote(launcher), 'hook compact'].join(' ');
    const handlers = handlersIn(text);
    if (handlers.length === 0) {
      return setJson(text, [...SESSION_START, Infinity], { matcher: 'compact', hooks: [{ type: 'command', command }] });
    }
    return handlers
      .filter((handler) => handler.command !== command + handler.flags)
      .reduce((edited, { path, flags }) => setJson(edited, [...path, 'command'], command + flags), text);
  },
  remove: (text, parents = 0) =>
    handlersIn(text).reduceRight((edited, { path }) => {
      const isAlone = listOf(getJson(edited, path.slice(0, -1))).length === 1;
      return removeJson(edited, isAlone ? path.slice(0, -2) : path, parents);
    }, text),
  parentsIn: (text) => depthIn(text, SESSION_START),
});

/** How one host spells a server's entry. */
interface ServerForm {
  argvOf(entry: Fields): string[];
  /** The keys that Fanfold sets. */
  keysOf(argv: string[], env: Record<string, string>, entry: Fields): Fields;
}

const commandAndArgs = (entry: Fields): string[] => stringsIn([entry.command, ...stringsIn(entry.args)]);

/** The keys to change in the entry, which is undefined if there is none yet. */
function serverChanges(form: ServerForm, entry: unknown, { runtime, launcher, env }: Launch): Fields {
  const known = fieldsOf(entry);
  const argv = form.argvOf(known);
  if (entry !== undefined && !argv.includes('mcp')) {
    throw new Unusable(`already has an MCP server named "${SERVER}" that does not run \`fanfold mcp\``);
  }
  const flags = entry === undefined ? [] : argv.slice(argv.indexOf('mcp') + 1);
  const wanted = Object.entries(form.keysOf([runtime, launcher, 'mcp', ...flags], env, known));
  return Object.fromEntries(wanted.filter(([key, value]) => !isDeepStrictEqual(known[key], value)));
}

function jsonServer(section: string, form: ServerForm): Part {
  const path = [section, SERVER];
  const argvIn = (text: string): string[] => form.argvOf(fieldsOf(getJson(text, path)));
  return inJson({
    add(text, launch) {
      const entry = getJson(text, path);
      const changes = serverChanges(form, entry, launch);
      if (entry === undefined) return setJson(text, path, changes);
      return Object.entries(changes).reduce((edited, [key, value]) => setJson(edited, [...path, key], value), text);
    },
    remove: (text, parents = 0) => (argvIn(text).includes('mcp') ? removeJson(text, path, parents) : text),
    parentsIn: (text) => depthIn(text, [section]),
    runtimeIn: (text) => argvIn(text)[0],
  });
}

export const claudeServer: Part = jsonServer('mcpServers', {
  argvOf: commandAndArgs,
  keysOf: ([command, ...args], env, entry) => ({ type: 'stdio', command, args, env: mergeEnv(entry.env, env) }),
});

export const opencodeServer: Part = jsonServer('mcp', {
  argvOf: ({ command }) => stringsIn(command),
  keysOf: (command, env, entry) => ({ type: 'local', command, environment: mergeEnv(entry.environment, env) }),
});

/** Codex passes a server almost nothing of its environment unless asked by name. */
const PASSED_BY_CODEX = [
  // These tell the server that it is inside a run, and where the data folder is.
  ...['FANFOLD_RUN', 'FANFOLD_ATTEMPT', 'FANFOLD_HOME', 'XDG_DATA_HOME'],
  // The agents of a run find their settings and log-ins by these.
  ...['CODEX_HOME', 'CODEX_API_KEY', 'OPENAI_API_KEY', 'XDG_CONFIG_HOME'],
  ...[
    'CLAUDE_CONFIG_DIR',
    'CLAUDE_CODE_OAUTH_TOKEN',
    'ANTHROPIC_API_KEY',
    'ANTHROPIC_AUTH_TOKEN',
    'ANTHROPIC_BASE_URL',
  ],
];
const CODEX_TABLE: [string, string] = ['mcp_servers', SERVER];
const codexForm: ServerForm = {
  argvOf: commandAndArgs,
  keysOf: ([command, ...args], env, entry) => ({
    command,
    args,
    // Once written, the list is the person's to shorten or extend.
    env_vars: entry.env_vars ?? PASSED_BY_CODEX,
    env: mergeEnv(entry.env, env),
  }),
};
const codexArgv = (text: string): string[] => commandAndArgs(fieldsOf(getTable(text, CODEX_TABLE)));

export const codexServer: Part = {
  add(text, launch) {
    const entry = getTable(text, CODEX_TABLE);
    const changes = serverChanges(codexForm, entry, launch);
    return Object.keys(changes).length === 0 ? text : setTable(text, CODEX_TABLE, { ...fieldsOf(entry), ...changes });
  },
  remove: (text) => (codexArgv(text).includes('mcp') ? setTable(text, CODEX_TABLE, undefined) : text),
  runtimeIn: (text) => codexArgv(text)[0],
};

const PLUGIN_MARK = "// Fanfold's compaction hook for OpenCode.";
const PLUGIN_LAUNCH = /^const LAUNCH = (.*);(?=\r?$)/m;

export function opencodePlugin(template: string): Part {
  return {
    add(text, { runtime, launcher, env }) {
      if (text !== '' && !text.startsWith(PLUGIN_MARK)) throw new Unusable('is a plugin that Fanfold did not write');
      const earlier = stringsIn(parseFields(PLUGIN_LAUNCH.exec(text)?.[1] ?? '').command);
      const command = [runtime, launcher, 'hook', 'compact', ...earlier.slice(4)];
      return template.replace(PLUGIN_LAUNCH, () => `const LAUNCH = ${JSON.stringify({ command, env })};`);
    },
    remove: (text) => (text.startsWith(PLUGIN_MARK) ? '' : text),
    isWholeFile: true,
  };
}
