import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { defaultHarnesses, HARNESSES, type Harness, VENDOR_CLIS } from '../../../shared/agents/harnesses.ts';
import { PLANS_FOLDER } from '../../../shared/plan/stored.ts';
import { configPath, loadAgents } from '../agents/config.ts';
import { locateProject } from '../repository/project.ts';
import { projectCommands } from '../repository/project-commands.ts';

interface InitResult {
  created: string[];
  /** Files that were there already. They are never overwritten. */
  kept: string[];
  plan: string;
  setup: string | null;
  notes: string[];
}

/** Writes a starter config and plan that fit the project and the CLIs installed. */
export async function initProject(home: string, dir: string, network: boolean): Promise<InitResult> {
  const { top, folder } = await locateProject(dir);
  const [{ agents, defaults }, { setup, test }] = await Promise.all([loadAgents(home, top), projectCommands(folder)]);
  const coder = agents.find(({ name }) => name === 'coder');
  const harness = coder && VENDOR_CLIS.includes(coder.harness) ? coder.harness : defaultHarnesses({}).writer;
  const { title, keys } = HARNESSES[harness];
  const config = configPath(home, top, 'project');
  const plan = join(top, PLANS_FOLDER, 'starter.yaml');
  const result: InitResult = { created: [], kept: [], plan, setup: setup ?? null, notes: [] };

  // The plan needs its own commands only if the config is the person's, and lacks them.
  const isOurs = !existsSync(config);
  const lacking = isOurs ? {} : { setup: defaults.setup ? undefined : setup, test: defaults.verify ? undefined : test };
  const starters = {
    [config]: starterDefaults(setup, test) + starterConfig(harness, network),
    [plan]: starterPlan(lacking.setup, lacking.test),
  };
  for (const [file, text] of Object.entries(starters)) {
    if (existsSync(file)) {
      result.kept.push(file);
      continue;
    }
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text, { flag: 'wx' });
    result.created.push(file);
  }
  if (setup && (isOurs || (lacking.setup && result.created.includes(plan))))
    result.notes.push(`Each clone is prepared with \`${setup}\`.`);
  if (test && isOurs) result.notes.push(`Each result is tested with \`${test}\`.`);
  if (!isOurs && Object.keys(defaults).length === 0)
    result.notes.push(
      `To give every run these defaults, add them to ${basename(config)}:\n\n${starterDefaults(setup, test).trimEnd()}`,
    );
  const hasNetwork = coder?.network || (network && result.created.includes(config));
  if (coder?.harness === harness && keys.includes('network') && !hasNetwork) {
    result.notes.push(
      `${title}'s sandbox has no network and cannot open ports. To allow both, set \`network: true\` on coder.`,
    );
  }
  return result;
}

function starterDefaults(setup: string | undefined, test: string | undefined): string {
  return `# What every prompt, plan and script of this project starts from.
fanfold:
  ${setup ? `setup: ${setup}` : '# setup: make deps'} # prepares each clone; what it writes is in no patch
  ${test ? `verify: ${test}` : '# verify: make test'} # must pass on the whole result
  budget: { max_tokens: 30M } # for each run; a real task often reads millions of cached tokens

`;
}

function starterConfig(harness: Harness, network: boolean): string {
  const networkLine = `    ${network ? '' : '# '}network: true # lets its sandbox download packages and open ports\n`;
  return `# This project's agents. coder, reviewer and planner are built in; keys here override theirs.
agents:
  coder:
    harness: ${harness}
    reserve_tokens: 40k # held from the budget before each call
${HARNESSES[harness].keys.includes('network') ? networkLine : ''}  # local:
  #   harness: generic
  #   cmd_template: [my-agent, --dir, "{workspace}", "{prompt}"]
`;
}

function starterPlan(setup: string | undefined, test: string | undefined): string {
  const check = test ? `  - id: check\n    depends_on: [code, docs]\n    run: ${test}\n` : '';
  return `version: 1
name: Starter
args:
  goal: Fix one small bug or rough edge # override with --arg goal="…"
budget: { max_tokens: 10M } # a real task often reads millions of cached tokens
context_limit: 20000
${setup ? `setup: ${setup} # prepares each clone; what it writes is in no patch\n` : ''}tasks:
  - id: design
    agent: reviewer
    prompt: "Read the code and plan this change, naming the files to edit: {{args.goal}}"
  - id: code
    depends_on: [design]
    prompt: Make the change that the design describes, with tests. Leave the documentation alone.
  - id: docs
    depends_on: [design]
    prompt: Update the documentation for the change that the design describes. Leave the code alone.
    required: false
${check}`;
}
