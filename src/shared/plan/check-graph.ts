// Checks on how tasks refer to each other: dependencies, cycles and templates.
import { ancestorTest, findCycles, formatCycle } from '../graph/relations.ts';
import type { JsonObject } from '../json.ts';
import { messageOf, toProblem } from '../problem.ts';
import { listNames, nearestWord } from '../text.ts';
import { type Draft, type DraftTask, lineOf } from './draft.ts';
import type { Report } from './fields.ts';
import { BODY_KEYS } from './keys.ts';
import type { Command } from './plan.ts';
import { expandCommand, formatReference, lookUp, type Reference, templatesIn } from './template.ts';
import { notAvailable, UNAVAILABLE } from './unavailable.ts';

/** A suggestion compares one name with every id, so only the first few faults get one. */
const MOST_SUGGESTIONS = 25;

export function checkDependencies(tasks: readonly DraftTask[], stuck: readonly string[], report: Report): void {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  let suggestions = 0;
  for (const task of tasks) {
    for (const other of task.depends_on.filter((id) => !byId.has(id))) {
      const nearest =
        suggestions++ < MOST_SUGGESTIONS
          ? nearestWord(
              other,
              [...byId.keys()].filter((id) => id !== task.id),
            )
          : undefined;
      report({
        line: lineOfDependency(task, other),
        task: task.id,
        message: `Task "${task.id}" depends on an unknown task, "${other}".`,
        fix: nearest ? `Did you mean "${nearest}"?` : 'Add a task with that id, or remove the dependency.',
      });
    }
  }
  for (const cycle of stuck.length > 0 ? findCycles(tasks) : []) {
    const task = byId.get(cycle[0] ?? '');
    if (!task) continue;
    const last = cycle.at(-2) ?? task.id;
    report({
      line: lineOfDependency(task, last),
      task: task.id,
      message: `The plan has circular dependencies: ${formatCycle(cycle)}. Stuck: ${listNames(stuck)}.`,
      fix: `Break the cycle, for example by removing the dependency of "${task.id}" on "${last}".`,
    });
  }
}

function lineOfDependency({ node, values }: DraftTask, other: string): number {
  if (values.continue === other) return lineOf(node, 'continue');
  const items = node.entries?.get('depends_on')?.items?.slice(0, 1000);
  return items?.find(({ spelled }) => spelled === other)?.line ?? lineOf(node, 'depends_on');
}

type Fault = { message: string; fix: string } | undefined;

/** Returns the names of the args that the plan uses. */
export function checkTemplates(draft: Draft, args: JsonObject, report: Report): Set<string> {
  const byId = new Map(draft.tasks.map((task) => [task.id, task]));
  let test: ReturnType<typeof ancestorTest> | undefined;
  const isAncestor = (ancestor: string, task: DraftTask): boolean | undefined => {
    if (task.depends_on.includes(ancestor)) return true;
    test ??= ancestorTest(
      draft.tasks.map(({ id, depends_on }) => ({ id, depends_on: depends_on.filter((other) => byId.has(other)) })),
    );
    return test(ancestor, task.id);
  };
  const usedArgs = new Set<string>();

  function faultOf(reference: Reference, user: DraftTask | undefined): Fault {
    const { name, path } = reference;
    const shown = formatReference(reference);
    if (name === 'args') {
      for (const arg of path.length > 0 ? path.slice(0, 1) : Object.keys(args)) usedArgs.add(arg);
      return argFault(reference, args);
    }
    const source = byId.get(name);
    if (!source)
      return UNAVAILABLE.templates.includes(name)
        ? { message: notAvailable(shown), fix: 'Remove the template.' }
        : undefined;
    if (!user)
      return {
        message: `\`setup\` cannot use ${shown}: it is the same for every task.`,
        fix: 'Use only {{args.…}} there.',
      };
    if (source === user)
      return { message: `Task "${name}" uses its own result, ${shown}.`, fix: 'Remove the template.' };
    if (isAncestor(name, user) === false) {
      return {
        message: `Task "${user.id}" uses ${shown} but does not depend on "${name}".`,
        fix: `Add "${name}" to its \`depends_on\`.`,
      };
    }
    return partFault(reference, source);
  }

  function check(body: Command | undefined, line: number, user?: DraftTask, isText = false): void {
    if (isText && !body?.includes('{{')) return;
    const references = new Map(
      [body ?? []]
        .flat()
        .flatMap(templatesIn)
        .map((reference) => [formatReference(reference), reference]),
    );
    const faults = [...references.values()].flatMap((reference) => faultOf(reference, user) ?? []);
    const unusable = faults.length === 0 && !isText ? commandFault(body ?? [], args) : undefined;
    for (const fault of unusable ? [unusable] : faults) report({ ...fault, line, ...(user && { task: user.id }) });
  }

  check(draft.settings.setup, lineOf(draft.node, 'setup'));
  for (const task of draft.tasks) {
    const key = BODY_KEYS[task.kind];
    check(task.values[key], lineOf(task.node, key), task, task.kind !== 'command');
    if (task.values.verify) check(task.values.verify, lineOf(task.node, 'verify'), task);
  }
  return usedArgs;
}

function commandFault(command: Command, args: JsonObject): Fault {
  try {
    expandCommand(command, { args, tasks: new Map() });
    return undefined;
  } catch (error) {
    const { message, next = '' } = toProblem(error);
    return { message, fix: next };
  }
}

function argFault(reference: Reference, args: JsonObject): Fault {
  const [name = ''] = reference.path;
  const give = `under \`args:\`, or pass --arg ${name}=VALUE.`;
  try {
    if (lookUp(reference, { args, tasks: new Map() }) !== null || reference.path.length > 1) return undefined;
    return { message: `${formatReference(reference)} has no value.`, fix: `Give it one ${give}` };
  } catch (error) {
    const nearest = Object.hasOwn(args, name) ? undefined : nearestWord(name, Object.keys(args).slice(0, 200));
    return { message: messageOf(error), fix: nearest ? `Did you mean {{args.${nearest}}}?` : `Add it ${give}` };
  }
}

function partFault(reference: Reference, { id, kind, values }: DraftTask): Fault {
  const [part, ...rest] = reference.path;
  const shown = formatReference(reference);
  if (kind === 'approval') {
    return { message: `${shown} does not exist: "${id}" is an approval.`, fix: 'Use the result of a task before it.' };
  }
  if (part !== 'value' && (rest.length > 0 || (part !== 'text' && part !== 'patch'))) {
    return {
      message: `${shown} is not a part of a task's result.`,
      fix: `Use {{${id}.text}}, {{${id}.value}} or {{${id}.patch}}.`,
    };
  }
  if (rest.length > 0 && !values.schema) {
    const fix = `${kind === 'agent' ? `Give "${id}" a \`schema\`, or use` : 'Use'} {{${id}.text}}.`;
    return { message: `${shown} needs a structured answer, and "${id}" gives plain text.`, fix };
  }
  if (part === 'patch' && values.isolation === 'none') {
    return {
      message: `${shown} does not exist: "${id}" runs in place and leaves no patch.`,
      fix: `Let "${id}" run in its own clone.`,
    };
  }
  return undefined;
}
