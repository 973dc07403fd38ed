// Validates how tasks refer to each other: dependencies, cycles and templates.
import { ancestorTest, findCycles, formatCycle } from '../graph/relations.ts';
import type { JsonObject } from '../json.ts';
import { messageOf, toProblem } from '../problem.ts';
import { listNames, nearestWord } from '../text.ts';
import type { Report } from '../yaml/fields.ts';
import { type Draft, type DraftTask, lineOf } from './draft.ts';
import { itemsOf, loneTemplate, readCondition } from './fan-out.ts';
import { TEMPLATE_KEYS } from './keys.ts';
import type { Command } from './plan.ts';
import { expandCommand, formatReference, lookUp, type Reference, templatesIn } from './template.ts';

/** A suggestion compares one name with every id, so only the first few faults get one. */
const MOST_SUGGESTIONS = 25;

export function validateDependencies(tasks: readonly DraftTask[], stuck: readonly string[], report: Report): void {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  let suggestions = 0;
  for (const task of tasks) {
    for (const other of task.depends_on.filter((id) => !byId.has(id))) {
      const others = suggestions++ < MOST_SUGGESTIONS ? [...byId.keys()].filter((id) => id !== task.id) : [];
      const nearest = nearestWord(other, others);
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

type Fault = { message: string; fix: string; severity?: 'warning' } | undefined;

const fault = (message: string, fix: string): Fault => ({ message, fix });

const COMMAND_KEYS = ['setup', 'run', 'verify'];
const SUBJECT_KEYS = ['for_each', 'when'];
const RESULT_PARTS = ['text', 'value', 'patch'];

/** Returns the names of the args that the plan uses. */
export function validateTemplates(draft: Draft, args: JsonObject, report: Report): Set<string> {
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
  const scope = { args, tasks: new Map() };

  function faultOf(reference: Reference, user: DraftTask | undefined, key: string, isSpaced = false): Fault {
    const { name, path } = reference;
    const shown = formatReference(reference);
    if (name === 'args') {
      for (const arg of path.length > 0 ? path.slice(0, 1) : Object.keys(args)) usedArgs.add(arg);
      return argFault(reference, args);
    }
    const source = byId.get(name);
    if (name === 'item' && (!source || user?.values.for_each)) return itemFault(reference, user, key);
    if (!source) return SUBJECT_KEYS.includes(key) ? undefined : unknownFault(reference, isSpaced);
    if (!user) {
      return fault(
        `The plan's \`${key}\` cannot use ${shown}: it is the same for every task.`,
        'Use only {{args.…}} there.',
      );
    }
    if (source === user) return fault(`Task "${name}" uses its own result, ${shown}.`, 'Remove the template.');
    if (isAncestor(name, user) === false) {
      const fix = `Add "${name}" to its \`depends_on\`.`;
      return fault(`Task "${user.id}" uses ${shown} but does not depend on "${name}".`, fix);
    }
    return partFault(reference, source);
  }

  let suggestions = 0;
  /** Other template languages have `{{ todo.text }}` too, as a rule with spaces, and a prompt may be about one. */
  function unknownFault(reference: Reference, isSpaced: boolean): Fault {
    if (!RESULT_PARTS.includes(reference.path[0] ?? '')) return undefined;
    const nearest = suggestions++ < MOST_SUGGESTIONS ? nearestWord(reference.name, byId.keys()) : undefined;
    const message = `${formatReference(reference)} names no task`;
    const fix = nearest
      ? `Did you mean "${nearest}"?`
      : 'Name a task that this one depends on, or remove the template.';
    if (isSpaced) return { severity: 'warning', message: `${message}, so it stays as typed.`, fix };
    return fault(`${message}.`, `${fix} To send it as typed, put spaces inside the braces.`);
  }

  function refuse(user: DraftTask | undefined, key: string, found: Fault): void {
    if (found) report({ ...found, line: lineOf((user ?? draft).node, key), ...(user && { task: user.id }) });
  }

  function validate(key: string, body: Command | undefined, user?: DraftTask): void {
    const isCommand = COMMAND_KEYS.includes(key);
    if (body === undefined || (!isCommand && !body.includes('{{'))) return;
    const templates = [body].flat().flatMap(templatesIn);
    const tight = new Set(templates.filter(({ isSpaced }) => !isSpaced).map(formatReference));
    const references = new Map(templates.map((reference) => [formatReference(reference), reference]));
    const faults = [...references].flatMap(
      ([shown, reference]) => faultOf(reference, user, key, !tight.has(shown)) ?? [],
    );
    const unusable =
      faults.every(({ severity }) => severity) && isCommand ? faultIn(() => expandCommand(body, scope)) : undefined;
    for (const each of unusable ? [unusable] : faults) refuse(user, key, each);
  }

  /** What `for_each` and `when` start with must name something: unlike in a prompt, it cannot stay as typed. */
  function validateFanOut(task: DraftTask): void {
    const { for_each, when } = task.values;
    const list = typeof for_each === 'string' ? loneTemplate(for_each) : undefined;
    for (const [key, subject] of Object.entries({ for_each: list, when: when && readCondition(when)?.subject })) {
      if (typeof subject !== 'object' || ['args', 'item'].includes(subject.name) || byId.has(subject.name)) continue;
      const message = `\`${key}\` uses ${formatReference(subject)}, and no task is called "${subject.name}".`;
      refuse(task, key, fault(message, 'Name `args`, or a task that this one depends on.'));
    }
    if (list) refuse(task, 'for_each', faultOf(list, task, 'for_each'));
    const knownNow = list ? list.name === 'args' && !argFault(list, args) : true;
    const unusable = for_each && knownNow ? faultIn(() => itemsOf(for_each, scope)) : undefined;
    refuse(task, 'for_each', unusable);
  }

  for (const key of ['setup', 'verify'] as const) validate(key, draft.settings[key]);
  for (const task of draft.tasks) {
    for (const key of TEMPLATE_KEYS) validate(key, task.values[key], task);
    if (task.values.for_each || task.values.when) validateFanOut(task);
  }
  return usedArgs;
}

function itemFault(reference: Reference, user: DraftTask | undefined, key: string): Fault {
  const shown = formatReference(reference);
  if (key === 'for_each') return fault(`\`for_each\` cannot use ${shown}: it makes the items.`, 'Name a list.');
  if (user?.node.entries?.has('for_each')) return undefined;
  const message = `${shown} has no value outside a task with \`for_each\``;
  // A prompt may be about another template language, where `item` is a common name.
  return key === 'prompt'
    ? { severity: 'warning', message: `${message}, so it stays as typed.`, fix: 'Add `for_each`, if you meant one.' }
    : { message: `${message}.`, fix: 'Add `for_each`, or remove the template.' };
}

function faultIn(expand: () => unknown): Fault {
  try {
    expand();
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
    return fault(`${formatReference(reference)} has no value.`, `Give it one ${give}`);
  } catch (error) {
    const nearest = Object.hasOwn(args, name) ? undefined : nearestWord(name, Object.keys(args).slice(0, 200));
    return { message: messageOf(error), fix: nearest ? `Did you mean {{args.${nearest}}}?` : `Add it ${give}` };
  }
}

function partFault(reference: Reference, { id, kind, values }: DraftTask): Fault {
  const [part, ...rest] = reference.path;
  const shown = formatReference(reference);
  if (kind === 'approval') {
    return fault(`${shown} does not exist: "${id}" is an approval.`, 'Use the result of a task before it.');
  }
  if (part !== 'value' && (rest.length > 0 || (part !== 'text' && part !== 'patch'))) {
    const fix = `Use {{${id}.text}}, {{${id}.value}} or {{${id}.patch}}.`;
    return fault(`${shown} is not a part of a task's result.`, fix);
  }
  const picksAnItem = values.for_each && rest.length === 1 && /^\d+$/.test(rest.join());
  if (rest.length > 0 && !values.schema && !picksAnItem) {
    const fix = `${kind === 'agent' ? `Give "${id}" a \`schema\`, or use` : 'Use'} {{${id}.text}}.`;
    return fault(`${shown} needs a structured answer, and "${id}" gives plain text.`, fix);
  }
  if (part === 'patch' && values.isolation === 'none') {
    const fix = `Let "${id}" run in its own clone.`;
    return fault(`${shown} does not exist: "${id}" runs in place and leaves no patch.`, fix);
  }
  return undefined;
}
