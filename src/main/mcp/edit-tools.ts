// The tools that change the graph of a run.

import { z } from 'zod';
import type { Run } from '../../shared/run/model/state.ts';
import { effectsOf } from '../../shared/run/rules/edits.ts';
import { describeEffects } from '../../shared/run/views/edit-text.ts';
import { mergeBudget } from '../../shared/spend.ts';
import { send } from '../client/send.ts';
import type { PreparedEdit } from '../project/edits/prepare-edit.ts';
import { prepareAdd } from '../project/edits/prepare-edit.ts';
import { prepareUpdate } from '../project/edits/prepare-update.ts';
import { fromChat, sendEdit } from '../project/edits/send-edit.ts';
import { planPath } from '../project/repository/project-paths.ts';
import { readRun } from '../reading/read-run.ts';
import { LIMITS } from './run-tools.ts';
import { findRun, RUN_ID, RunView, viewRun } from './run-view.ts';
import type { Tool, ToolContext } from './tool.ts';
import { bounded, defineTool, SPENDS } from './tool.ts';

const WAITS =
  'An edit that brings in a command, or removes or gets round an approval or a check, changes nothing until the person has approved it: `waiting_for_person` then says so.';

const EditView = RunView.extend({
  effects: z.array(z.string()).describe('What the edit has done to the tasks, or with `check` would do.'),
});

async function edit(
  call: ToolContext,
  name: string,
  prepare: (run: Run) => Promise<PreparedEdit>,
): Promise<z.infer<typeof EditView>> {
  const { engine, allowCommands } = call;
  const { runId, run, effects, notes } = await sendEdit(engine, (await findRun(call, name)).info.id, prepare, {
    coordinator: { allowCommands },
  });
  return {
    ...viewRun(await readRun(engine, runId)),
    effects: bounded([...describeEffects(run, effects, true), ...notes], 10),
  };
}

const add = defineTool({
  name: 'fanfold_add_task',
  title: 'Add a task to a run',
  description: `Adds one task to a run that is live or has ended, within its budget, and sets the run going. Finished tasks are not paid for again. ${WAITS}`,
  annotations: SPENDS,
  input: z.object({
    run_id: RUN_ID,
    prompt: z.string().optional().describe('What its agent is to do.'),
    run: z.string().optional().describe('A shell command, instead of `prompt`.'),
    id: z.string().optional(),
    after: z.array(z.string()).optional().describe('The tasks whose text and code it receives.'),
    agent: z.string().optional(),
    verify: z.string().optional().describe('A command that must pass afterwards.'),
    ...LIMITS,
  }),
  output: EditView,
  run: ({ run_id, max_tokens, max_usd, ...task }, call) =>
    edit(call, run_id, async (run) => {
      const prepared = await prepareAdd(call.engine.home, run, task);
      return { ...prepared, command: { ...prepared.command, budget: { max_tokens, max_usd } } };
    }),
});

const update = defineTool({
  name: 'fanfold_update_run',
  title: 'Make a run follow a changed plan',
  description: `Makes a run follow a plan file as it is now. A task that has not started takes its new definition. A finished one that changed is paid for again, and those after it only if it comes out differently. A removed one is dropped from the result. ${WAITS}`,
  annotations: SPENDS,
  input: z.object({
    run_id: RUN_ID,
    file: z
      .string()
      .optional()
      .describe('The whole changed plan, as from fanfold_save_plan. Default: the file that the run has.'),
    restart: z
      .boolean()
      .optional()
      .describe('Also restart running tasks that changed. Otherwise they go on as they were.'),
    check: z.boolean().optional().describe('Only say what would happen.'),
    ...LIMITS,
  }),
  output: EditView,
  async run({ run_id, file, restart, check, ...limits }, call) {
    async function prepare(run: Run): Promise<PreparedEdit> {
      const prepared = await prepareUpdate(call.engine.home, run, file && (await planPath(call.project, file)));
      return {
        ...prepared,
        command: { ...prepared.command, restart, budget: mergeBudget(prepared.command.budget ?? {}, limits) },
      };
    }
    if (!check) return edit(call, run_id, prepare);
    const run = await findRun(call, run_id);
    const { command, notes } = await prepare(run);
    return {
      ...viewRun(run),
      effects: bounded([...describeEffects(run, effectsOf(run, command.edit, restart).effects), ...notes], 10),
    };
  },
});

const skip = defineTool({
  name: 'fanfold_skip_task',
  title: 'Skip a task',
  description: `Gives up a pending or failed task or item, so that its dependents go on without it. An approval cannot be skipped. ${WAITS}`,
  annotations: SPENDS,
  input: z.object({ run_id: RUN_ID, task: z.string(), ...LIMITS }),
  output: RunView,
  async run({ run_id, task: taskId, ...budget }, call) {
    const { engine, allowCommands } = call;
    const [run, coordinator] = [await findRun(call, run_id), { allowCommands }];
    await send(engine, run.info.id, await fromChat(engine.home, run, { type: 'skip', taskId, budget }, coordinator), {
      coordinator,
    });
    return viewRun(await readRun(engine, run.info.id));
  },
});

export const editTools: Tool[] = [add, update, skip];
