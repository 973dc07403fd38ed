// Sends an edit, and asks again if another came first.

import type { Task } from '../../../shared/plan/plan.ts';
import type { PlannedCommand } from '../../../shared/plan/stored.ts';
import { fromProblem, toProblem } from '../../../shared/problem.ts';
import type { EditCommand, EditEffects, RunEdit, SkipCommand } from '../../../shared/run/model/edits.ts';
import { specsOf } from '../../../shared/run/model/graph.ts';
import type { RunInfo } from '../../../shared/run/model/spec.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { heldRefusal } from '../../../shared/run/rules/approvals.ts';
import { bypassesOf } from '../../../shared/run/rules/chat-edits.ts';
import type { RunCommand } from '../../../shared/run/rules/commands.ts';
import { NO_EFFECTS } from '../../../shared/run/rules/edits.ts';
import type { Coordinator } from '../../client/requests.ts';
import type { SendOptions, SendReceipt } from '../../client/send.ts';
import { send } from '../../client/send.ts';
import { checkForCoordinator, checkMayAsk } from '../../client/who-may-ask.ts';
import { readOn, runOf } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { definitionOf, promptsInPlace } from '../chat/guards.ts';
import { commandsOfFence, commandsOfPlan, commandsOfRun } from '../consent/plan-commands.ts';
import type { FoundCommand } from '../consent/settings-commands.ts';
import { waiverQuestion } from '../consent/waive-fence.ts';
import { describeProject } from '../repository/project.ts';
import type { PreparedEdit } from './prepare-edit.ts';

export interface EditReceipt extends SendReceipt {
  /** As it was before. */
  run: Run;
  effects: EditEffects;
  notes: string[];
  /** False if the run had it all already, or if it waits for a person. */
  isApplied: boolean;
}

/** `prepare` validates against the run as it stands. Nothing is sent if that throws. */
export async function sendEdit(
  engine: Engine,
  runId: string,
  prepare: (run: Run) => Promise<PreparedEdit>,
  options: SendOptions = {},
): Promise<EditReceipt> {
  await checkMayAsk(engine, 'edit', options.coordinator);
  for (let reading = await readOn(engine, runId); ; ) {
    const run = runOf(reading);
    const edit = await prepare(run);
    const { command, notes } = edit;
    const unchanged = { run, notes, effects: NO_EFFECTS, isApplied: false };
    if (!edit.isNews) return { ...unchanged, runId, hasStarted: false };
    const asked = options.coordinator ? await fromChat(engine.home, run, command, options.coordinator, edit) : command;
    const sent = await send(engine, runId, asked, options).catch(toProblem);
    reading = await readOn(engine, runId, reading);
    const { edits } = reading.journaled;
    const effects = edits.find(({ id }) => id === command.edit.id)?.effects;
    if ('runId' in sent) return { ...sent, ...unchanged, ...(effects && { effects, isApplied: true }) };
    if (sent.code !== 'conflict' || edits.length === command.edit.version) throw fromProblem(sent);
  }
}

/** What the edit would execute that the run does not yet, as a person is shown it before a start. */
export async function commandsOfEdit(
  home: string,
  run: Run,
  { command: { edit }, agents, loaded }: PreparedEdit,
): Promise<PlannedCommand[]> {
  const project = await describeProject(run.info.folder);
  const names = [...edit.agents.map(({ name }) => name), ...(loaded?.ownAgents ?? [])];
  const used = agents.filter(({ name }) => names.includes(name));
  const own = await commandsOfRun(home, project, used, [['The edit', newCommands(run, edit)]]);
  return [...(await waiverQuestion(used)), ...own];
}

function newCommands(run: Run, { tasks, plan }: RunEdit): FoundCommand[] {
  const commandsOf = (specs: Task[], { args, settings }: Pick<RunInfo, 'args' | 'settings'>): FoundCommand[] => {
    const whole = { ...settings, args, tasks: specs, context_limit: 0, layout: {} };
    return [...commandsOfPlan(whole), ...promptsInPlace(whole)];
  };
  const known = new Set(commandsOf(specsOf(run), run.info).map((each) => JSON.stringify(each)));
  const staying = specsOf(run).filter(({ id }) => !tasks.some((spec) => spec.id === id));
  return commandsOf([...staying, ...tasks], plan ?? run.info).filter((each) => !known.has(JSON.stringify(each)));
}

/** The command itself, or one that holds it for a person. */
export async function fromChat(
  home: string,
  run: Run,
  command: EditCommand | SkipCommand,
  { allowCommands }: Coordinator,
  edit?: PreparedEdit,
): Promise<RunCommand> {
  const refusal = heldRefusal(run);
  if (refusal) throw fromProblem(refusal);
  checkForCoordinator(run, command, { allowCommands });
  const reasons = bypassesOf(run, command);
  const found = edit ? newCommands(run, edit.command.edit) : [];
  const { ownAgents = [], opensFence = false, agents = [], plan } = edit?.loaded ?? {};
  if (!allowCommands && found.length > 0) reasons.push('It brings in commands, or tasks that run in place.');
  if (!allowCommands && (ownAgents.length > 0 || opensFence))
    reasons.push('Its file has agents or a fence of its own.');
  if (reasons.length === 0) return command;
  const source = 'The edit';
  const definitions = agents
    .filter(({ name }) => ownAgents.includes(name))
    .map((each) => ({
      purpose: `the agent ${each.name}`,
      command: definitionOf(each, edit?.command.edit.plan?.file ?? ''),
    }));
  const ofFile = [...definitions, ...(plan && opensFence ? commandsOfFence(plan) : [])].map((each) => ({
    source,
    ...each,
  }));
  const commands = [...(edit ? await commandsOfEdit(home, run, edit) : []), ...ofFile];
  return {
    type: 'hold',
    held: {
      command,
      reasons,
      commands: commands.map(({ source, purpose, command }) => ({ source, purpose, command })),
    },
  };
}
