// What the leaves that verify, review and judge have in common.
import { dirname, join } from 'node:path';
import { BINARY_DATA } from '../../shared/changes.ts';
import type { Json } from '../../shared/json.ts';
import type { Problem } from '../../shared/problem.ts';
import type { Change, LeafInfo } from '../../shared/run/model/events.ts';
import { firstCharacters } from '../../shared/text.ts';
import { treeOf } from '../git/merge.ts';
import { readPatch } from '../git/patch.ts';
import type { Call } from '../harness/common/call.ts';
import { runDir } from '../storage/data-folder.ts';
import type { RunContext } from './context.ts';
import { type LeafRequest, leafIdentity } from './leaf-request.ts';

/** A result to be checked, and the leaf that gave it. */
export interface Work {
  request: LeafRequest;
  text: string;
  sessionId?: string;
  /** Absent in place. */
  change?: Change;
}

/** A check that the work did not pass. */
export interface Setback {
  leafId: string;
  /** What the task fails with, if this was its last try. */
  problem: Problem;
  /** What its agent is told otherwise. */
  feedback(): Promise<string>;
}

interface Check extends Pick<LeafInfo, 'command'> {
  purpose: 'verify' | 'review' | 'judge';
  call: Call;
  /** For its identity, in place of a prompt, which may name files of this run. */
  about: Json[];
}

/** A leaf that runs on the work's files. What it does to them is dropped. */
export async function checkRequest<Kind extends Check>(
  { request, change }: Pick<Work, 'request' | 'change'>,
  { purpose, call, about, command }: Kind,
): Promise<LeafRequest & Pick<Kind, 'call'>> {
  const { leaf, label } = request;
  const place =
    request.place.kind === 'clone'
      ? { ...request.place, from: change?.commit ?? request.place.from, after: undefined, discard: true }
      : request.place;
  const agent = call.kind === 'agent' ? call.agent : undefined;
  const id = leafIdentity({
    // The work's own leaf says whose it is.
    label: '',
    call: call.kind === 'agent' ? { ...call, prompt: '' } : call,
    also: [purpose, ...about],
    setup: undefined,
    continuesLeaf: leaf.id,
    startTree: place.kind === 'clone' ? await treeOf(place.store, place.from) : undefined,
  });
  const { taskId, start, candidate, messageId, origin = leaf.id } = leaf;
  return {
    leaf: { id, taskId, purpose, origin, checks: leaf.id, candidate, messageId, agent: agent?.name, start, command },
    label,
    call,
    place,
    reserveTokens: agent?.reserve_tokens ?? 0,
    timeoutS: agent?.timeout_s ?? request.timeoutS,
  };
}

/** The work's patch for a prompt. One longer than `limit` is cut, and its file is named. */
export async function quotePatch(
  { engine, recorder }: RunContext,
  { request: { leaf, place }, change }: Work,
  limit: number,
): Promise<{ text: string; readable: string[] }> {
  if (place.kind !== 'clone' || !leaf.start) {
    return { text: 'There is no patch: the work was done in place, in the files around you.', readable: [] };
  }
  if (!change?.patch) return { text: 'No file was changed.', readable: [] };
  const bytes = await readPatch(place.store, leaf.start.commit, change.commit);
  const patch = new TextDecoder().decode(bytes).replace(BINARY_DATA, 'A binary file changed.\n');
  const shown = firstCharacters(patch, limit);
  if (shown === patch) return { text: tagged('patch', patch), readable: [] };
  const file = join(runDir(engine.home, recorder.run.info.id), change.patch);
  return {
    text: `${tagged('patch', shown)}\nThe patch is cut here. Read all of it in ${file}`,
    readable: [dirname(file)],
  };
}

export function tagged(name: string, text: string): string {
  return `<${name}>\n${text.trimEnd()}\n</${name}>`;
}

/** The task's prompt may name files with its dependencies' full text. */
export function readableBy({ request: { call } }: Pick<Work, 'request'>): string[] {
  return call.kind === 'agent' ? call.readable : [];
}
