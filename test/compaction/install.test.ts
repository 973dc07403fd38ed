import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { thisFanfold } from '../../src/main/compaction/install/hosts.ts';
import { changeHost, hostState } from '../../src/main/compaction/install/install.ts';
import { sessionStartHook } from '../../src/main/compaction/install/parts.ts';
import { HOSTS } from '../../src/shared/compaction.ts';
import { SCOPES } from '../../src/shared/scope.ts';
import { writeFiles } from '../support/repo.ts';
import { makeScratch } from '../support/scratch.ts';

function openHome(files: Record<string, string> = {}) {
  const scratch = makeScratch('install');
  const data = makeScratch('install-data');
  writeFiles(scratch.dir, files);
  const read = (name: string) => readFileSync(scratch.path(name), 'utf8');
  const names = () => readdirSync(scratch.dir, { recursive: true, encoding: 'utf8' });
  return {
    ...scratch,
    [Symbol.dispose]() {
      scratch[Symbol.dispose]();
      data[Symbol.dispose]();
    },
    setting: { ...thisFanfold(), data: data.dir, env: { HOME: scratch.dir } },
    names,
    read,
    all: () =>
      Object.fromEntries(
        names().flatMap((name) => (statSync(scratch.path(name)).isFile() ? [[name, read(name)]] : [])),
      ),
  };
}

const FILES = {
  claude: { user: ['.claude/settings.json', '.claude.json'], project: ['r/.claude/settings.json', 'r/.mcp.json'] },
  codex: {
    user: ['.codex/hooks.json', '.codex/config.toml'],
    project: ['r/.codex/hooks.json', 'r/.codex/config.toml'],
  },
  opencode: {
    user: ['.config/opencode/plugins/fanfold.js', '.config/opencode/opencode.json'],
    project: ['r/.opencode/plugins/fanfold.js', 'r/opencode.json'],
  },
};

const HOOKS = `{
\t// Mine.
\t"permissions": { "allow": ["Bash(ls)",   "Read"] }, "big": 12345678901234567890,
\t"hooks": {
\t\t"SessionStart": [
\t\t\t{ "matcher": "compact", "hooks": [{ "type": "command", "command": "echo fanfold" }] } // Also mine, with a comma.
\t\t]
\t}
}
`;
const SERVERS = '{\n    "mcpServers": {"other": {"command": "x"}},\n    "theme": "dark", /* last */\n}';
const TOML = `# Mine.
notes = """
[mcp_servers.fanfold]
"""
big = 12345678901234567
when = 2020-01-02T03:04:05Z
list = [
  ["a"], # A comment.
]

[mcp_servers.other]   # Also mine.
command = 'x'
`;

const combinations = HOSTS.flatMap((host) => SCOPES.map((scope) => [host, scope] as const));

test.for(combinations)(
  '%s for the %s: installs once, keeps the rest, and removes to the byte',
  async ([host, scope]) => {
    const [hook, mcp] = FILES[host][scope];
    const own = { ...(host !== 'opencode' && { [hook]: HOOKS }), [mcp]: host === 'codex' ? TOML : SERVERS };
    const onWindows = Object.fromEntries(
      Object.entries(own).map(([name, text]) => [name, `\uFEFF${text.replaceAll('\n', '\r\n')}`]),
    );
    for (const before of [{}, own, onWindows]) {
      using home = openHome(before);
      const setting = { ...home.setting, project: scope === 'project' ? home.path('r') : undefined };
      const changed = async (action: 'install' | 'remove') =>
        (await changeHost(setting, host, action)).files.map((file) => file.changed);
      expect((await hostState(setting, host)).status).toBe('absent');
      expect(await changed('install')).toEqual([true, true]);
      const installed = home.all();
      expect(Object.keys(installed).sort()).toEqual([hook, mcp].sort());
      const text = installed[mcp].replace('\uFEFF', '');
      const settings = host === 'codex' ? parseToml(text, { integersAsBigInt: true }) : parseJsonc(text);
      const { command, args = [] } = (settings.mcp ?? settings.mcpServers ?? settings.mcp_servers).fanfold;
      expect([command, args].flat()).toEqual([setting.runtime, setting.launcher, 'mcp']);
      if (before === onWindows)
        for (const name of Object.keys(before)) expect(installed[name]).not.toMatch(/^[^\uFEFF]|[^\r]\n/);

      expect((await hostState(setting, host)).status).toBe('installed');
      expect(await changed('install')).toEqual([false, false]);
      expect(home.all()).toEqual(installed);
      expect(await changed('remove')).toEqual([true, true]);
      expect(home.all()).toEqual(before);
      expect(await changed('remove')).toEqual([false, false]);
    }
  },
);

const BLANK = ['', '\n', ' \r\n\t', '\uFEFF'];
const EMPTY_JSON = [...BLANK, '{}', '{ }\n', '{\n}\n', '{/* none */}', '// None.\n{}\n'];
const emptyMaps = (key: string) => [
  `{"${key}":{}}`,
  `{\r\n  "${key}": {\r\n  }\r\n}\r\n`,
  `{"a": 1, "${key}": { /* none */ }}`,
];
const EMPTY_HOOKS = [...EMPTY_JSON, ...emptyMaps('hooks'), '{"hooks": {"SessionStart": [ ]}}'];
const EMPTY = {
  claude: [EMPTY_HOOKS, [...EMPTY_JSON, ...emptyMaps('mcpServers')]],
  codex: [EMPTY_HOOKS, [...BLANK, '[mcp_servers]', '[mcp_servers]\n', 'a = 1', '# None.', 'a = 1\r\n\r\n']],
  opencode: [
    ['', '\uFEFF'],
    [...EMPTY_JSON, ...emptyMaps('mcp')],
  ],
};

// The scopes differ only in their paths, so one is enough.
test.for(HOSTS)('%s: empty files and maps come back to the byte', async (host) => {
  const [hook, mcp] = FILES[host].project;
  const [hooks, servers] = EMPTY[host];
  for (let i = 0; i < Math.max(hooks.length, servers.length); i++) {
    const before = { [hook]: hooks[i % hooks.length], [mcp]: servers[i % servers.length] };
    using home = openHome(before);
    const setting = { ...home.setting, project: home.path('r') };
    // An install that repairs another must not take that one's work for the person's.
    if (i === 0) await changeHost({ ...setting, launcher: '/old/fanfold.js' }, host, 'install');
    await changeHost(setting, host, 'install');
    await changeHost(setting, host, 'remove');
    expect(home.all()).toEqual(before);
    expect(readdirSync(join(setting.data, 'installs'))).toEqual([]);
  }
});

test.for(combinations)('%s for the %s: a folder goes only if the install made it', async ([host, scope]) => {
  for (const folder of ['r', dirname(FILES[host][scope][0])]) {
    using home = openHome();
    mkdirSync(home.path(folder), { recursive: true });
    const before = home.names();
    const setting = { ...home.setting, project: scope === 'project' ? home.path('r') : undefined };
    await changeHost(setting, host, 'install');
    await changeHost(setting, host, 'remove');
    expect(home.names()).toEqual(before);
  }
});

test('what was added after the install stays, as does an empty map from before, and no setting is copied', async () => {
  using home = openHome({ '.claude.json': '{\n  "key": "secret",\n  "mcpServers": {}\n}\n' });
  await changeHost(home.setting, 'claude', 'install');
  const records = join(home.setting.data, 'installs');
  for (const name of readdirSync(records)) expect(readFileSync(join(records, name), 'utf8')).not.toContain('secret');
  for (const name of FILES.claude.user) writeFiles(home.dir, { [name]: home.read(name).replace('{', '{\n  "a": 1,') });
  await changeHost(home.setting, 'claude', 'remove');
  expect(home.all()).toEqual({
    '.claude.json': '{\n  "a": 1,\n  "key": "secret",\n  "mcpServers": {}\n}\n',
    '.claude/settings.json': '{\n  "a": 1\n}\n',
  });
});

test('a file that replaced the one that an install made survives the next install and removal', async () => {
  using home = openHome();
  await changeHost(home.setting, 'claude', 'install');
  writeFiles(home.dir, { '.claude.json': '{}' });
  await changeHost(home.setting, 'claude', 'install');
  await changeHost(home.setting, 'claude', 'remove');
  expect(home.all()).toEqual({ '.claude.json': '{}' });
});

test('with a damaged record only Fanfold’s own entries go, and with no place for one nothing is installed', async () => {
  const before = { '.config/opencode/opencode.json': '{\n  "mcp": {}\n}\n' };
  using home = openHome(before);
  await changeHost(home.setting, 'opencode', 'install');
  const records = join(home.setting.data, 'installs');
  for (const name of readdirSync(records)) writeFiles(records, { [name]: '{' });
  await changeHost(home.setting, 'opencode', 'remove');
  expect(home.all()).toEqual(before);
  const data = home.path(FILES.opencode.user[1]);
  await expect(changeHost({ ...home.setting, data }, 'opencode', 'install')).rejects.toThrow(/Could not write/);
  expect(home.all()).toEqual(before);
});

test('whatever the layout of a JSON file, the hook goes in, and comes out again', async () => {
  const launch = { runtime: '/n', launcher: '/fanfold.js', env: {} };
  const group = { matcher: 'compact', hooks: [{ type: 'command', command: '/n /fanfold.js hook compact' }] };
  const gaps = fc.array(fc.constantFrom('', '', ' ', '\n', '\n  ', ' // a, }\n', '/* , */'), {
    minLength: 30,
    maxLength: 30,
  });
  const shapes = fc.constantFrom(
    '{ "a" : 1 }',
    '{ "a" : [ ] , }',
    '{ "hooks" : { "Stop" : [ ] } , "b" : 2 }',
    '{ "hooks" : 1 , "hooks" : { "SessionStart" : [ { } , 3 , ] } }',
  );
  await fc.assert(
    fc.asyncProperty(shapes, gaps, async (shape, gap) => {
      const text = shape.split(' ').reduce((start, token, index) => start + gap[index] + token);
      const added = sessionStartHook.add(text, launch);
      const was = parseJsonc(text);
      const SessionStart = [...(was.hooks?.SessionStart ?? []), group];
      expect(parseJsonc(added)).toEqual({ ...was, hooks: { ...was.hooks, SessionStart } });
      expect(sessionStartHook.add(added, launch)).toBe(added);
      expect(sessionStartHook.remove(added)).toBe(text);
    }),
    { seed: 8, numRuns: 300 },
  );
});

test.for([
  [
    'claude',
    '.claude/settings.json',
    '{\n  "a": 1\n  "b": 2\n}',
    /settings.json is not valid JSON \(line 3: comma expected\)/,
  ],
  ['claude', '.claude.json', '[]', /does not hold a JSON object/],
  ['claude', '.claude/settings.json', '{"hooks": {"SessionStart": {}}}', /"hooks.SessionStart" that is not an array/],
  ['claude', '.claude.json', '{"mcpServers": {"fanfold": {"command": "other"}}}', /already has an MCP server named/],
  ['codex', '.codex/config.toml', 'a = 1\nb = \n', /config.toml is not valid TOML \(line 2: /],
  ['codex', '.codex/config.toml', 'mcp_servers = { a = { command = "x" } }\n', /cannot be extended/],
  ['opencode', '.config/opencode/opencode.jsonc', '{ "mcp": ', /opencode.jsonc is not valid JSON/],
  ['opencode', '.config/opencode/plugins/fanfold.js', 'export {};', /a plugin that Fanfold did not write/],
] as const)('%s: %s that holds %j is left alone, and so is the other file', async ([host, name, text, message]) => {
  using home = openHome({ [name]: text });
  await expect(changeHost(home.setting, host, 'install')).rejects.toThrow(message);
  expect(home.all()).toEqual({ [name]: text });
  expect(await hostState(home.setting, host)).toMatchObject({ status: 'unreadable', problem: { code: 'refused' } });
});

test('a link stays a link, also one that leads nowhere yet, and a file keeps its mode', async () => {
  using home = openHome({ 'dotfiles/settings.json': '{}\n' });
  chmodSync(home.path('dotfiles/settings.json'), 0o640);
  mkdirSync(home.path('.claude'));
  symlinkSync('../dotfiles/settings.json', home.path('.claude/settings.json'));
  symlinkSync('dotfiles/new.json', home.path('.claude.json'));
  await changeHost(home.setting, 'claude', 'install');
  const targets = ['dotfiles/settings.json', 'dotfiles/new.json'];
  for (const name of targets) expect(home.read(name)).toContain('fanfold.js');
  expect(targets.map((name) => statSync(home.path(name)).mode & 0o777)).toEqual([0o640, 0o600]);
  await changeHost(home.setting, 'claude', 'remove');
  expect(home.read(targets[0])).toBe('{}\n');
  expect(readdirSync(home.path('dotfiles'))).toEqual(['settings.json']);
  for (const name of FILES.claude.user) expect(lstatSync(home.path(name)).isSymbolicLink()).toBe(true);
});

test('a repository’s link makes no file outside it', async () => {
  using home = openHome({ 'r/a.txt': '' });
  symlinkSync('../.profile', home.path('r/.mcp.json'));
  await expect(changeHost({ ...home.setting, project: home.path('r') }, 'claude', 'install')).rejects.toThrow(
    /is a link to/,
  );
  expect(readdirSync(home.dir)).toEqual(['r']);
});

test.for(HOSTS)('%s: a Fanfold that moved is repaired, and the flags that the person added stay', async (host) => {
  using home = openHome();
  const [hook, mcp] = FILES[host].user;
  const old = { runtime: '/old/node', launcher: '/old/bin/fanfold.js', data: join(home.setting.data, 'old') };
  await changeHost({ ...home.setting, ...old, env: { ...home.setting.env, FANFOLD_HOME: old.data } }, host, 'install');
  writeFiles(home.dir, {
    [hook]: home
      .read(hook)
      .replace('hook compact"', 'hook compact --since 2h"')
      .replace('"compact"]', '"compact","--since","2h"]'),
    [mcp]:
      home.read(mcp).replace(/"mcp"(?!:)/, '"mcp", "--allow-commands"') +
      (host === 'codex' ? '\n# Later.\n[later]\n' : ''),
  });
  expect((await hostState(home.setting, host)).status).toBe('stale');
  await changeHost(home.setting, host, 'install');
  expect(home.read(hook) + home.read(mcp)).not.toContain('/old');
  expect(home.read(hook).match(/--since.{1,3}2h/g)).toHaveLength(1);
  expect(home.read(mcp)).toMatch(
    host === 'codex' ? /--allow-commands.*\n\n# Later.\n\[later\]\n$/s : /--allow-commands/,
  );
  // The window has another runtime than the command.
  expect((await hostState({ ...home.setting, runtime: '/bin/sh' }, host)).status).toBe('installed');
  rmSync(home.path(hook));
  expect((await hostState(home.setting, host)).status).toBe('stale');
});

test('entries written by hand are recognised, and their neighbours stay', async () => {
  const handlers = '{"command": "fanfold hook compact"}, /* mine */ {"command": "true"}';
  using home = openHome({
    '.codex/hooks.json': `{"hooks": {"SessionStart": [{"hooks": [${handlers}]}]}}`,
    '.codex/config.toml':
      '[mcp_servers]\nfanfold = { command = "fanfold", args = ["mcp"], tool_timeout_sec = 90 }\nb.command = "b"\n',
  });
  await changeHost(home.setting, 'codex', 'install');
  expect(home.read('.codex/hooks.json').match(/hook compact/g)).toHaveLength(1);
  expect(parseToml(home.read('.codex/config.toml')).mcp_servers).toMatchObject({
    fanfold: { command: home.setting.runtime, tool_timeout_sec: 90, env_vars: expect.arrayContaining(['FANFOLD_RUN']) },
  });
  await changeHost(home.setting, 'codex', 'remove');
  expect(home.all()).toEqual({
    '.codex/hooks.json': '{"hooks": {"SessionStart": [{"hooks": [ /* mine */ {"command": "true"}]}]}}',
    '.codex/config.toml': '[mcp_servers]\nb.command = "b"\n',
  });
});

test('each host’s own variable moves its settings', async () => {
  using home = openHome();
  const env = {
    ...home.setting.env,
    CLAUDE_CONFIG_DIR: home.path('a'),
    CODEX_HOME: home.path('b'),
    XDG_CONFIG_HOME: home.path('c'),
  };
  for (const host of HOSTS) await changeHost({ ...home.setting, env }, host, 'install');
  expect(readdirSync(home.dir)).toEqual(['a', 'b', 'c']);
  expect(existsSync(join(env.CLAUDE_CONFIG_DIR, '.claude.json'))).toBe(true);
});
