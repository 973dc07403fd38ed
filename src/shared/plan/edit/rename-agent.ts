// Renames an agent in a config file or a plan, and leaves every other byte as it was typed.
import { isRecord, type Json } from '../../json.ts';
import { FanfoldError } from '../../problem.ts';
import type { Source, SourceNode } from '../../yaml/source.ts';
import { changeTasks, renamedIn, tasksOf } from './edits.ts';
import { rewrite } from './rewrite.ts';

/** In the `agents:` section: its entry, and each `fallback` that names it. */
export function renameDeclaration(source: Source, from: string, to: string): Source {
  const whole = source.root?.value;
  const declared = source.root?.entries?.get('agents')?.entries;
  const fallsBack = ({ entries }: SourceNode): boolean => entries?.get('fallback')?.spelled === from;
  if (!isRecord(whole) || !declared || !(declared.has(from) || [...declared.values()].some(fallsBack))) return source;
  if (declared.has(to)) throw new FanfoldError('bad_input', { message: `It has an agent called "${to}" already.` });
  const agents = [...declared].map(([name, node]) => [
    name === from ? to : name,
    fallsBack(node) && isRecord(node.value) ? { ...node.value, fallback: to } : node.value,
  ]);
  return rewrite(source, { ...whole, agents: Object.fromEntries(agents) });
}

/** Wherever a plan names it. */
export function renameAgentInPlan(source: Source, from: string, to: string): Source {
  const changesOf = ({ node }: { node: SourceNode }): Record<string, Json> => {
    const changes: Record<string, Json> = {};
    for (const key of ['agent', 'review', 'best_of', 'judge']) {
      const child = node.entries?.get(key);
      const named = child?.entries?.get('agent') ?? child;
      if (!child || !named || ![named.spelled].flat().includes(from)) continue;
      changes[key] = isRecord(child.value) ? { ...child.value, agent: to } : renamedIn(child, from, to);
    }
    return changes;
  };
  const isNamed = tasksOf(source).some((task) => Object.keys(changesOf(task)).length > 0);
  return renameDeclaration(isNamed ? changeTasks(source, changesOf) : source, from, to);
}
