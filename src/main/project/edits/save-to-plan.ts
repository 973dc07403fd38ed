// Writes what has been edited in a run into its plan's file, and leaves the rest of that file as it was typed.

import { relative } from 'node:path';
import type { JsonObject } from '../../../shared/json.ts';
import { fieldsOf } from '../../../shared/json.ts';
import { addTasks, removeTasks, setSectionKeys, setTaskKeys, tasksOf } from '../../../shared/plan/edit/edits.ts';
import { escapeTemplates, writtenTask } from '../../../shared/plan/written-task.ts';
import { fromProblem, refused } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';
import type { TaskSpec } from '../../../shared/run/model/spec.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import type { WantedEdit } from '../../../shared/run/rules/check-edit.ts';
import { editableSpecs } from '../../../shared/run/rules/check-edit.ts';
import type { Source } from '../../../shared/yaml/source.ts';
import { readSource } from '../../../shared/yaml/source.ts';
import { loadPlanText } from '../plans/plan-file.ts';
import { saveAsPlan } from '../plans/plan-of-run.ts';
import { invalidPlan } from '../plans/plan-problems.ts';
import { readStoredPlan, savePlan } from '../plans/plan-storage.ts';
import { planPath } from '../repository/project-paths.ts';
import { asTyped } from '../runs/resume-agents.ts';
import { prepareTasks } from './prepare-edit.ts';

/** `wanted` are edits that the run does not have yet. Gives the file, from the opened folder. */
export async function saveToPlan(home: string, project: Project, run: Run, wanted: WantedEdit): Promise<string> {
  const { edit } = (await prepareTasks(home, run, wanted)).command;
  const { source, follows, carries } = run.info;
  const specs = new Map(
    [...editableSpecs(run), ...edit.tasks]
      .filter(({ id, added }) => !edit.removed.includes(id) && added !== 'fanfold')
      .map((spec) => [spec.id, spec]),
  );
  if (!source.file || follows || carries) {
    const info = { ...run.info, folder: project.folder };
    return relative(project.folder, await saveAsPlan(home, { ...run, info }, undefined, [...specs.values()]));
  }
  const file = relative(project.folder, await planPath(project, source.file));
  const { text: saved, unsaved } = await readStoredPlan(home, project, file);
  if (saved === null) throw fromProblem(refused(`${file} is gone.`, 'Use Save as a plan, once the edits are applied.'));
  if (unsaved)
    throw fromProblem(refused(`${file} has unsaved changes in the Plan view.`, 'Save or discard them first.'));
  const { text } = withEdits(readSource(saved), run.planned ?? [], specs);
  const { plan, problems } = await loadPlanText(text, file, {
    home,
    top: project.top,
    args: run.info.written?.args ?? asTyped(run.info.args),
    maxTokens: Infinity,
  });
  if (!plan) throw invalidPlan(file, problems, 'saved');
  if ((await savePlan(home, project, file, { text, saved })).changed)
    throw fromProblem(refused(`${file} has just changed.`, 'Try again.'));
  return file;
}

/** Only what differs from `planned` is written, so that what the person has changed in the file meanwhile stays. */
function withEdits(source: Source, planned: readonly TaskSpec[], specs: ReadonlyMap<string, TaskSpec>): Source {
  const before = new Map(planned.map((spec) => [spec.id, writtenTask(spec)]));
  const inFile = new Set(tasksOf(source).map(({ id }) => id));
  const args: JsonObject = { ...fieldsOf(source.root?.entries?.get('args')?.value) } as JsonObject;
  const known = Object.keys(args).length;
  let edited = source;
  for (const spec of specs.values()) {
    const { id } = spec;
    const [was = {}, now] = [before.get(id), writtenTask(spec)];
    const keys = Object.keys({ ...was, ...now }).filter((key) => JSON.stringify(was[key]) !== JSON.stringify(now[key]));
    if (keys.length === 0) continue;
    if (spec.kind === 'agent' && spec.literal) now.prompt = escapeTemplates(spec.prompt, args);
    edited = inFile.has(id)
      ? setTaskKeys(edited, id, Object.fromEntries(keys.map((key) => [key, now[key]])))
      : addTasks(edited, [{ ...now, id }]);
  }
  const removed = new Set([...before.keys()].filter((id) => !specs.has(id)));
  if (removed.size > 0) edited = removeTasks(edited, removed);
  return Object.keys(args).length > known ? setSectionKeys(edited, 'args', args) : edited;
}
