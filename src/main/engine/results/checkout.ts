import { mkdir, mkdtemp } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { FanfoldError } from '../../../shared/problem.ts';
import { receiptOf } from '../../../shared/run/report.ts';
import type { Run } from '../../../shared/run/state.ts';
import { listNames } from '../../../shared/text.ts';
import { checkOutTo } from '../../git/checkout.ts';
import { listCopies } from '../../git/copy.ts';
import { startSupervisor } from '../../process/supervisor.ts';
import { runSetup } from '../attempt/run-setup.ts';
import { checkoutsDir } from '../data-folder.ts';
import type { Engine } from '../engine.ts';
import { lockProject } from '../project/project-store.ts';
import { findTask } from '../read/read-run.ts';
import { asSeenWith, combinedRange, readSettledRun, selectTasks } from './results.ts';

export interface Checkout {
  /** The opened folder's counterpart in the new clone. */
  dir: string;
  /** The arguments of a command that resumes the agent's session, to be run in `dir`. */
  resume?: string[];
  warnings: string[];
}

/** Makes a folder that holds a result, with `copy` and `setup` done, to try before applying. */
export async function checkoutRun(
  engine: Engine,
  runId: string,
  taskIds: readonly string[],
  { candidate, onOutput = () => {} }: { candidate?: number; onOutput?: (text: string) => void } = {},
): Promise<Checkout> {
  const run = asSeenWith(await readSettledRun(engine, runId), taskIds, candidate);
  const selection = selectTasks(engine, run, taskIds);
  if (!selection) {
    throw new FanfoldError('refused', {
      message: `There is nothing to try: ${taskIds.length > 0 ? listNames(taskIds) : 'the finished tasks'} changed no file.`,
      next: `\`fanfold status ${runId}\` shows which tasks did.`,
    });
  }
  const { store } = selection;
  const { setup, copy } = run.info.settings;
  const parent = checkoutsDir(engine.home, runId);
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const root = join(await mkdtemp(join(parent, '/')), basename(store.top));
  const warnings: string[] = [];
  {
    using _lock = await lockProject(store);
    const [{ to: commit, conflicts }, { files: copies }] = await Promise.all([
      combinedRange(run, selection),
      listCopies(store, copy),
    ]);
    if (conflicts.length > 0) warnings.push(`The tasks conflict, so there are markers in ${listNames(conflicts)}.`);
    warnings.push(...(await checkOutTo(store, root, { runId, commit, copies })).warnings);
  }
  const dir = join(root, store.top === run.info.project ? relative(store.top, run.info.folder) : '');
  await mkdir(dir, { recursive: true });

  if (setup) {
    await using supervisor = startSupervisor();
    const marker = `${runId}-checkout-${basename(join(root, '..'))}`;
    const place = { root, cwd: dir, marker, env: { FANFOLD_RUN: runId }, timeoutS: 0, isClone: true };
    for await (const event of runSetup(setup, place, supervisor, new AbortController().signal)) {
      for (const record of event.type === 'transcript' ? event.records : []) {
        const entry = record.type === 'entry' ? record.entry : undefined;
        if (entry?.kind === 'output') onOutput(entry.text);
        // The folder is still worth having: a failing setup may be just what the person wants to look into.
        if (entry?.kind === 'notice' && entry.level === 'error') warnings.push(`\`setup\` failed. ${entry.text}`);
      }
    }
  }
  const [only, ...others] = taskIds.length > 0 ? taskIds : selection.tasks.map(({ task }) => task.id);
  return {
    dir,
    resume: only !== undefined && others.length === 0 ? resumeCommand(run, only, dir) : undefined,
    warnings,
  };
}

function resumeCommand(run: Run, taskId: string, dir: string): string[] | undefined {
  const { agent: name, session_id: session } = receiptOf(run, findTask(run, taskId)) ?? {};
  const agent = run.info.agents.find((each) => each.name === name);
  // The protocol does not say how a person opens a session.
  if (!agent || !session || agent.harness === 'acp') return undefined;
  const program = agent.bin ?? agent.harness;
  // Without -C, Codex goes back to the session's first folder, which is another task's clone by now.
  return agent.harness === 'codex' ? [program, 'resume', '-C', dir, session] : [program, '--resume', session];
}
