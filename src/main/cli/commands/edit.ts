import { FanfoldError } from '../../../shared/problem.ts';
import type { EditEffects } from '../../../shared/run/model/edits.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { decide } from '../../../shared/run/rules/commands.ts';
import { NO_EFFECTS } from '../../../shared/run/rules/edits.ts';
import { proposalsOf } from '../../../shared/run/rules/proposals.ts';
import { describeEffects, hasEffects, spendOfTasks } from '../../../shared/run/views/edit-text.ts';
import { mergeBudget } from '../../../shared/spend.ts';
import { listNames } from '../../../shared/text.ts';
import { send } from '../../client/send.ts';
import { checkMayAsk } from '../../client/who-may-ask.ts';
import type { NewTask, PreparedEdit } from '../../project/edits/prepare-edit.ts';
import { prepareAccept, prepareAdd } from '../../project/edits/prepare-edit.ts';
import { prepareUpdate } from '../../project/edits/prepare-update.ts';
import type { EditReceipt } from '../../project/edits/send-edit.ts';
import { sendEdit } from '../../project/edits/send-edit.ts';
import { harmless } from '../../reading/harmless-text.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import { note, print, printJson } from '../output/terminal.ts';
import { resolveResult } from './find-run.ts';
import type { LimitOptions } from './limits.ts';
import { budgetOf } from './limits.ts';
import { withStdin } from './prompt-input.ts';
import { follow } from './run-to-end.ts';

interface EditOptions extends LimitOptions {
  detach?: boolean;
}

async function edit(
  engine: Engine,
  name: string,
  options: EditOptions & { restart?: boolean },
  prepare: (run: Run) => Promise<PreparedEdit>,
): Promise<EditReceipt> {
  async function withOptions(run: Run): Promise<PreparedEdit> {
    const { command, ...prepared } = await prepare(run);
    const budget = mergeBudget(command.budget ?? {}, budgetOf(options));
    return { ...prepared, command: { ...command, budget, restart: options.restart } };
  }
  return sendEdit(engine, await resolveResult(engine, name, options), withOptions, { isAttached: !options.detach });
}

function report(engine: Engine, options: EditOptions, receipt: EditReceipt): Promise<number> {
  const { run, effects, notes, isApplied } = receipt;
  const lines = isApplied ? effectLines(run, effects, true) : ['The run has all of that already.'];
  note(harmless(`${[...lines, ...notes].join('\n')}\n`));
  return follow(engine, options, receipt);
}

function effectLines(run: Run, effects: EditEffects, isDone: boolean): string[] {
  if (!hasEffects(effects)) return ['Only keys of the whole plan differ.'];
  return [
    ...describeEffects(run, effects, isDone),
    ...(effects.kept.length > 0
      ? ['--restart gives those their new definitions. So does an update once they have ended.']
      : []),
  ];
}

export async function add(name: string, typed: string | undefined, options: EditOptions & NewTask): Promise<number> {
  const { id, run: line, after, agent, verify } = options;
  using engine = await openEngine();
  const receipt = await withStdin(engine, typed === undefined ? [] : [typed], ([prompt]) =>
    edit(engine, name, options, (run) => prepareAdd(engine.home, run, { id, prompt, run: line, after, agent, verify })),
  );
  return await report(engine, options, receipt);
}

export async function update(
  name: string,
  file: string | undefined,
  options: EditOptions & { check?: boolean; restart?: boolean },
): Promise<number> {
  using engine = await openEngine();
  const prepare = (run: Run): Promise<PreparedEdit> => prepareUpdate(engine.home, run, file);
  if (!options.check) return await report(engine, options, await edit(engine, name, options, prepare));
  const run = await readRun(engine, await resolveResult(engine, name, options));
  const { command, isNews, notes } = await prepare(run);
  const { facts } = decide(run, { ...command, restart: options.restart });
  const effects = facts.find((fact) => fact.type === 'graph.edited')?.effects ?? NO_EFFECTS;
  const spent = {
    paid_again: spendOfTasks(run, [...effects.again, ...effects.restarted]),
    perhaps_paid_again: spendOfTasks(run, effects.after),
  };
  if (options.json) printJson({ run_id: run.info.id, differs: isNews, ...effects, ...spent, notes });
  else
    print(
      ...[...(isNews ? effectLines(run, effects, false) : ['The run follows the plan already.']), ...notes].map(
        harmless,
      ),
    );
  return EXIT.ok;
}

export async function skip(name: string, taskId: string, options: EditOptions & { undo?: boolean }): Promise<number> {
  using engine = await openEngine();
  const command = { type: 'skip', taskId, undo: options.undo, budget: budgetOf(options) } as const;
  const receipt = await send(engine, await resolveResult(engine, name, options), command, {
    isAttached: !options.detach,
  });
  note(
    harmless(
      options.undo ? `${taskId} runs after all.\n` : `Gave up ${taskId}. What depends on it goes on without it.\n`,
    ),
  );
  return await follow(engine, options, receipt);
}

export async function accept(
  name: string,
  ids: string[],
  options: EditOptions & { all?: boolean; decline?: boolean },
): Promise<number> {
  using engine = await openEngine();
  await checkMayAsk(engine, 'accept');
  const run = await readRun(engine, await resolveResult(engine, name, options));
  const runId = run.info.id;
  const open = proposalsOf(run);
  const unknown = ids.find((id) => !open.some((proposal) => proposal.id === id));
  if (open.length === 0 || unknown !== undefined || (ids.length === 0 && !options.all && open.length > 1)) {
    throw new FanfoldError('not_found', {
      message:
        open.length === 0
          ? `Run ${runId} has no proposals.`
          : unknown
            ? `Run ${runId} has no proposal "${unknown}".`
            : 'Name the proposals, or give --all.',
      next: open.length > 0 ? `They are: ${listNames(open.map(({ id }) => id))}.` : undefined,
    });
  }
  const prompts = open.flatMap(({ id, prompt }) => (ids.length === 0 || ids.includes(id) ? prompt : []));
  if (options.decline)
    return await follow(engine, options, await send(engine, runId, { type: 'decline', proposals: prompts }));
  return await report(
    engine,
    options,
    await edit(engine, runId, options, (now) => prepareAccept(engine.home, now, prompts)),
  );
}
