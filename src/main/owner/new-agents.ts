import type { Agent } from '../../shared/agents/agent.ts';
import { reduce } from '../../shared/run/model/reducer.ts';
import type { Run } from '../../shared/run/model/state.ts';
import type { RunCommand } from '../../shared/run/rules/commands.ts';
import { decide } from '../../shared/run/rules/commands.ts';
import { stamp } from '../journal/recorder.ts';
import { settingsToResumeWith } from '../project/runs/resume-agents.ts';
import { noteVariables } from '../project/runs/variables.ts';
import type { Engine } from '../storage/engine.ts';
/** Reads the agents that an edit brings in, with the variables that no command may carry, before any task can ask for them. */
export async function loadNewAgents(engine: Engine, run: Run, command: RunCommand, agents: Agent[]): Promise<void> {
  const asked =
    command.type === 'approve' && command.approved && command.taskId === undefined ? run.held?.command : command;
  const names = asked?.type === 'edit' ? asked.edit.agents.map(({ name }) => name) : [];
  if (names.length === 0) return;
  const edited = reduce(run, stamp(decide(run, command).facts));
  const now = await settingsToResumeWith(engine, edited);
  const others = agents.filter(({ name }) => !names.includes(name));
  agents.splice(0, agents.length, ...others, ...now.agents.filter(({ name }) => names.includes(name)));
  await noteVariables(engine.home, run.info.id, agents, run);
}
