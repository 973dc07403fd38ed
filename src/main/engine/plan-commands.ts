// What running a plan would execute, to show a person before it does.
import { glob } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Agent, Harness } from '../../shared/agents/agent.ts';
import { agentWarnings } from '../../shared/agents/describe.ts';
import { agentsCalledBy } from '../../shared/agents/reviewer.ts';
import { isRecord } from '../../shared/json.ts';
import { formatCommand } from '../../shared/plan/command-line.ts';
import { type Command, isError, type Plan, type Task } from '../../shared/plan/plan.ts';
import type { PlannedCommand } from '../../shared/plan/stored.ts';
import { referencesIn } from '../../shared/plan/template.ts';
import { FanfoldError, messageOf } from '../../shared/problem.ts';
import type { Project } from '../../shared/project.ts';
import { acceptedCommands } from './editor-state.ts';
import { hashOf } from './hash.ts';
import { loadPlanFile } from './plan-file.ts';
import { planPath } from './project-paths.ts';
import { isMissing, readTextFile } from './text-file.ts';

/** `hidden` counts as a change but is not shown: the values of environment variables. */
export type Found = Pick<PlannedCommand, 'purpose' | 'command'> & { hidden?: unknown };

const PROJECT_SETTINGS: Record<Harness, string[]> = {
  claude: ['.claude/settings.json', '.claude/settings.local.json', '.mcp.json'],
  codex: ['.codex/hooks.json', '.codex/config.toml'],
  acp: [
    'opencode.json',
    'opencode.jsonc',
    '.opencode/opencode.json',
    '.opencode/opencode.jsonc',
    '.gemini/settings.json',
  ],
  generic: [],
};
const OPENCODE_MODULES = '.opencode/{plugin,plugins,tool,tools}/*.{js,ts}';
const HELPER_KEY = /^(?:command|url|\w+Helper|\w+AuthRefresh|awsCredentialExport)$/;

export async function plannedCommands(home: string, project: Project, file: string): Promise<PlannedCommand[]> {
  const { plan, agents, problems } = await loadPlanFile(await planPath(project, file), { home, top: project.top });
  if (!plan) {
    const errors = problems.filter(isError);
    throw new FanfoldError('invalid_plan', {
      message: errors.map(({ message }) => message).join('\n'),
      next: errors[0]?.fix,
    });
  }
  const used = agentsCalledBy(plan, agents);
  return commandsOfRun(home, project, used, [[file, commandsOfPlan(plan)]]);
}

/** What these agents would execute by their own and the project's settings, after the plan's `own` commands. */
export async function commandsOfRun(
  home: string,
  project: Project,
  used: readonly Agent[],
  own: [source: string, found: Found[]][] = [],
): Promise<PlannedCommand[]> {
  const sources = new Map([...own, ['Agents', used.flatMap(commandsOfAgent)]]);
  for (const name of new Set(used.flatMap(({ harness }) => PROJECT_SETTINGS[harness]))) {
    for (const path of new Set([join(project.top, name), join(project.folder, name)])) {
      sources.set(relative(project.top, path), await commandsOfSettings(path));
    }
  }
  if (used.some(({ harness }) => harness === 'acp')) {
    for (const dir of new Set([project.top, project.folder])) {
      for await (const file of glob(OPENCODE_MODULES, { cwd: dir })) {
        sources.set(relative(project.top, join(dir, file)), await commandsOfSettings(join(dir, file)));
      }
    }
  }
  const accepted = acceptedCommands(home, project);
  return [...sources].flatMap(([source, found]) =>
    found.map(({ purpose, command, hidden }) => {
      const fingerprint = hashOf([command, hidden]);
      return { source, purpose, command, fingerprint, accepted: accepted.has(fingerprint) };
    }),
  );
}

export function commandsOfPlan({ setup, tasks, args, base }: Plan): Found[] {
  const found: Found[] = setup ? [{ purpose: 'setup', command: formatCommand(setup) }] : [];
  for (const task of tasks) {
    const add = (name: string, command: Command): void => {
      const purpose = task.isolation === 'none' ? `${name}, in your folder` : name;
      found.push({
        purpose,
        command: formatCommand(command) + valueNotes(args, task, command),
        hidden: task.isolation,
      });
    };
    if (task.kind === 'command') add(task.id, task.run);
    if (task.verify) add(`verify of ${task.id}`, task.verify);
  }
  if (base && tasks.some(({ kind }) => kind === 'agent')) {
    found.push({
      purpose: 'base',
      command: `# Agents load the hooks and MCP servers of ${base}, which may differ from your working tree's.`,
    });
  }
  return found;
}

/** The values that a task's templates in `text` will get, as far as the plan has them. */
export function valueNotes(args: Plan['args'], { for_each: list }: Task, text: Command): string {
  const values = referencesIn([text, typeof list === 'string' ? list : []].flat(), new Set()).flatMap(
    ({ path: [arg] }) => Object.entries(args).filter(([key]) => key === (arg ?? key)),
  );
  const notes = new Set(values.map(([arg, value]) => `\n# args.${arg} is ${JSON.stringify(value)}`));
  if (list !== undefined) notes.add(`\n# once for each item of ${JSON.stringify(list)}`);
  return [...notes].join('');
}

function commandLine(env: unknown, argv: string): string {
  return [...Object.keys(isRecord(env) ? env : {}).map((name) => `${name}=…`), argv].join(' ').trim();
}

export function commandsOfAgent(agent: Agent): Found[] {
  const { name, harness, bin, cmd_template, args, env } = agent;
  const warnings = agentWarnings(agent).map((warning) => `\n# ${warning}`);
  if (!bin && !cmd_template && args.length + Object.keys(env).length + warnings.length === 0) return [];
  const [program = harness, ...rest] = cmd_template ?? [];
  return [
    {
      purpose: name,
      command: commandLine(env, formatCommand([bin ?? program, ...rest, ...args])) + warnings.join(''),
      hidden: env,
    },
  ];
}

async function commandsOfSettings(path: string): Promise<Found[]> {
  let text: string;
  try {
    ({ text } = await readTextFile(path));
  } catch (error) {
    return isMissing(error) ? [] : [{ purpose: 'unreadable', command: `# ${messageOf(error)}` }];
  }
  try {
    return commandsIn(JSON.parse(text), []);
  } catch {
    // TOML, or JSON that the agent may read more leniently than this.
    return text.trim() === '' ? [] : [{ purpose: 'the whole file', command: text.trim() }];
  }
}

function commandsIn(value: unknown, keys: string[]): Found[] {
  if (Array.isArray(value)) return value.flatMap((item) => commandsIn(item, keys));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, child]): Found[] => {
    const [section, name] = [...keys, key];
    if (keys.length === 0 && key === 'env')
      return [{ purpose: 'environment', command: commandLine(child, ''), hidden: child }];
    if (key === 'enabledPlugins' || key === 'plugin') return [{ purpose: 'plugins', command: JSON.stringify(child) }];
    if (key === 'command' && Array.isArray(child)) {
      const command = commandLine(value.environment, formatCommand(child.map(String)));
      return [{ purpose: keys.join('.'), command, hidden: value.environment }];
    }
    if (typeof child !== 'string' || !HELPER_KEY.test(key)) return commandsIn(child, [...keys, key]);
    const args = Array.isArray(value.args) ? formatCommand(value.args.map(String)) : '';
    const purpose =
      section === 'hooks' ? `${name} hook` : section === 'mcpServers' ? `MCP server ${name}` : [...keys, key].join('.');
    const env = keys.length > 0 ? value.env : undefined;
    return [{ purpose, command: commandLine(env, `${child} ${args}`), hidden: env }];
  });
}
