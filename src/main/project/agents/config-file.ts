import { readSource, type Source, type SourceNode } from '../../../shared/yaml/source.ts';
import { readTextFileIfAny, type TextFile } from '../../storage/text-file.ts';

/** A missing file reads as an empty one. Undefined if it is too broken to edit. */
export async function openConfig(path: string): Promise<{ file?: TextFile; source: Source } | undefined> {
  const file = await readTextFileIfAny(path).catch(() => 'unreadable' as const);
  if (file === 'unreadable') return undefined;
  const text = file?.text ?? '';
  const source = readSource(path.endsWith('.json') && text.trim() === '' ? '{}\n' : text);
  const isMap = (node: SourceNode | undefined): boolean => !node || node.value === null || node.entries !== undefined;
  const isSound = source.root && source.problems.length === 0 && isMap(source.root) && isMap(agentsOf(source));
  return isSound ? { file, source } : undefined;
}

export function agentsOf({ root }: Source): SourceNode | undefined {
  return root?.entries?.get('agents');
}
