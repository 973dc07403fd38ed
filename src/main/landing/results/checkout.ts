import { existsSync } from 'node:fs';
import { HARNESSES } from '../../../shared/agents/harnesses.ts';
import type { Cautions } from '../../../shared/landing.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { remedy } from '../../../shared/remedy.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { changeOf, startOf } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { receiptOf } from '../../../shared/run/views/report.ts';
import { listNames } from '../../../shared/text.ts';
import { changedManifests } from '../../executor/changed-manifests.ts';
import { restoreIgnoredFiles } from '../../git/ignored-files.ts';
import { keepTree } from '../../git/merge.ts';
import type { Engine } from '../../storage/engine.ts';
import { makeResultFolder, scratchOfRun } from '../folder/result-folder.ts';
import type { Wanted } from './selection.ts';
import { cautionsOf, openSelection, readSettledRun } from './selection.ts';

export interface Checkout {
  /** The opened folder's counterpart in the new clone. */
  dir: string;
  /** The arguments of a command that resumes the agent's session, to be run in `dir`. */
  resume?: string[];
  warnings: string[];
  cautions: Cautions;
}

interface CheckoutOptions extends Wanted {
  onOutput?: (text: string) => void;
  /** Folders made earlier, by what they hold. One that is still there is given again, and a new one is added. */
  made?: Map<string, Checkout>;
}

/** Makes a folder that holds the selection, with the packages, `copy` and `setup` of a task's clone, to try before applying. */
export async function checkoutRun(engine: Engine, runId: string, options: CheckoutOptions): Promise<Checkout> {
  const { taskIds = [], onOutput, made } = options;
  const journaled = await readSettledRun(engine, runId);
  using selection = await openSelection(engine, journaled, options);
  const ignored = (selection?.tasks ?? []).flatMap((task) =>
    selection && startOf(selection.run, task)?.project === selection.store.top
      ? (changeOf(selection.run, task)?.kept?.ignored ?? [])
      : [],
  );
  if (!selection || selection.codes.length + ignored.length === 0) {
    throw new FanfoldError('refused', {
      message: `There is nothing to try: ${taskIds.length > 0 ? listNames(taskIds) : 'the selected tasks'} changed no file.`,
      ...remedy({ kind: 'see_tasks', runId }),
    });
  }
  const { run, store, base, merged, tree, conflicts } = selection;
  const [only, ...others] = taskIds.length > 0 ? taskIds : selection.codes.map(({ task }) => task.id);
  const key = [runId, tree, ...ignored, others.length === 0 && only].join();
  const known = made?.get(key);
  if (known && existsSync(known.dir)) return known;

  const [commit, cautions] = [await keepTree(store, runId, tree, merged), await cautionsOf(selection, journaled)];
  const folder = await makeResultFolder(engine, run, store, commit, scratchOfRun(engine, run).dir);
  const { dir, warnings } = folder;
  if (conflicts.length > 0) warnings.push(`The tasks conflict, so there are markers in ${listNames(conflicts)}.`);
  // A later task's file wins over an earlier one's.
  for (const each of ignored.toReversed()) await restoreIgnoredFiles(store, folder.root, each);
  selection[Symbol.dispose]();

  const { setup } = run.info.settings;
  const changed = (await folder.copyPackages()).length > 0 && !setup ? await changedManifests(store, base, commit) : [];
  if (changed.length > 0)
    warnings.push(`${listNames(changed)} changed, and this folder has copies of your packages. Install in it first.`);
  // The folder is still worth having: a failing setup may be just what the person wants to look into.
  const failure = setup && (await folder.setUp(setup, { onOutput }));
  if (failure) warnings.push(`\`setup\` failed. ${failure.message.split('\n', 1)}`);

  const resume = only !== undefined && others.length === 0 ? resumeCommand(run, only, dir) : undefined;
  made?.set(key, { dir, resume, warnings, cautions });
  return { dir, resume, warnings, cautions };
}

function resumeCommand(run: Run, taskId: string, dir: string): string[] | undefined {
  const { agent: name, session_id: session } = receiptOf(run, findTask(run, taskId)) ?? {};
  const agent = run.info.agents.find((each) => each.name === name);
  const args = agent && session && HARNESSES[agent.harness].resumeArgs?.(session, dir);
  return args ? [agent.bin ?? agent.harness, ...args] : undefined;
}
