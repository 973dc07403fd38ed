// What running a plan would execute, to show a person before it does.

import { basename } from 'node:path';
import type { Agent, FenceSettings } from '../../../shared/agents/agent.ts';
import { agentWarnings } from '../../../shared/agents/describe.ts';
import { COMMANDS_UNFENCED } from '../../../shared/agents/fence.ts';
import { formatCommand } from '../../../shared/plan/command-line.ts';
import type { Command, Plan, Task } from '../../../shared/plan/plan.ts';
import type { PromptOptions } from '../../../shared/plan/prompts.ts';
import { agentsCalledBy } from '../../../shared/plan/reviewers.ts';
import type { PlannedCommand } from '../../../shared/plan/stored.ts';
import { referencesIn } from '../../../shared/plan/template.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';
import { isError } from '../../../shared/yaml/finding.ts';
import { hashOf } from '../../storage/hash.ts';
import { configPath } from '../agents/config.ts';
import { acceptedCommands } from '../plans/editor-state.ts';
import type { LoadedPlan } from '../plans/plan-file.ts';
import { loadPlanFile } from '../plans/plan-file.ts';
import { loadPrompts } from '../prompts/load-prompts.ts';
import { planPath } from '../repository/project-paths.ts';
import { commandLine, commandsBySettingsFile, type FoundCommand } from './settings-commands.ts';
import { waiverQuestion } from './waive-fence.ts';

const WHOLE_VERIFY = 'verify of the merged result';

export async function plannedCommands(home: string, project: Project, file: string): Promise<PlannedCommand[]> {
  const { plan, agents, problems, inherited } = await loadPlanFile(await planPath(project, file), {
    home,
    top: project.top,
  });
  if (!plan) {
    const errors = problems.filter(isError);
    throw new FanfoldError('invalid_plan', {
      message: errors.map(({ message }) => message).join('\n'),
      next: errors[0]?.fix,
    });
  }
  return commandsToStart(home, project, { plan, agents, inherited }, file);
}

/** The same for prompts. A command that the person has just typed needs no asking. */
export async function promptCommands(
  home: string,
  project: Project,
  prompt: string,
  options: PromptOptions,
): Promise<PlannedCommand[]> {
  return commandsToStart(home, project, await loadPrompts(home, project.top, [prompt], options));
}

async function commandsToStart(
  home: string,
  project: Project,
  { plan, agents, inherited }: Pick<LoadedPlan, 'agents' | 'inherited'> & { plan: Plan },
  file?: string,
): Promise<PlannedCommand[]> {
  const used = agentsCalledBy(plan.tasks, agents, plan);
  const own = commandsBySource(home, project, plan, inherited, file);
  return [...(await waiverQuestion(used)), ...(await commandsOfRun(home, project, used, own))];
}

/** A plan's commands under the file that each is written in. Without `file`, only those of the project's config. */
export function commandsBySource(
  home: string,
  { top }: Pick<Project, 'top'>,
  plan: Plan,
  inherited: LoadedPlan['inherited'],
  file?: string,
): [source: string, found: FoundCommand[]][] {
  const purposes: string[] = inherited.map((key) => (key === 'setup' ? key : WHOLE_VERIFY));
  const all = commandsOfPlan(plan);
  const ofConfig = purposes.flatMap((purpose) => all.find((each) => each.purpose === purpose) ?? []);
  const config = basename(configPath(home, top, 'project'));
  return file === undefined
    ? [[config, ofConfig]]
    : [
        [config, ofConfig],
        [file, all.filter((each) => !ofConfig.includes(each))],
      ];
}

/** What these agents would execute by their own and the project's settings, after the plan's `own` commands. */
export async function commandsOfRun(
  home: string,
  project: Project,
  used: readonly Agent[],
  own: [source: string, found: FoundCommand[]][] = [],
): Promise<PlannedCommand[]> {
  const sources = new Map([
    ...own,
    ['Agents', used.flatMap(commandsOfAgent)],
    ...(await commandsBySettingsFile(project, used)),
  ]);
  const accepted = acceptedCommands(home, project);
  return [...sources].flatMap(([source, found]) =>
    found.map(({ purpose, command, hidden }) => {
      const fingerprint = hashOf([command, hidden]);
      return { source, purpose, command, fingerprint, accepted: accepted.has(fingerprint) };
    }),
  );
}

export function commandsOfFence({ fence, writable }: FenceSettings): FoundCommand[] {
  if (fence === false) return [{ purpose: 'fence', command: `# ${COMMANDS_UNFENCED}` }];
  return writable ? [{ purpose: 'writable', command: `# Commands may also write to ${writable.join(', ')}` }] : [];
}

export function commandsOfPlan({ setup, verify, tasks, args, base, fence, writable }: Plan): FoundCommand[] {
  const found: FoundCommand[] = setup ? [{ purpose: 'setup', command: formatCommand(setup) }] : [];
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
  if (verify) found.push({ purpose: WHOLE_VERIFY, command: formatCommand(verify) });
  if (found.length > 0) found.push(...commandsOfFence({ fence, writable }));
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

export function commandsOfAgent(agent: Agent): FoundCommand[] {
  const { name, harness, bin, cmd_template, args, env } = agent;
  const opened = agent.writable ? [`It may also write to ${agent.writable.join(', ')}`] : [];
  // The person has said that themselves, for every project.
  const shown = agent.fenceWaived ? { ...agent, fence: undefined } : agent;
  const warnings = [...agentWarnings(shown), ...opened].map((warning) => `\n# ${warning}`);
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
