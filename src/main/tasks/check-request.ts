import { BINARY_DATA } from '../../shared/changes.ts';
import type { Json } from '../../shared/json.ts';
import type { Problem } from '../../shared/problem.ts';
import type { Change, LeafInfo } from '../../shared/run/model/events.ts';
import { firstCharacters } from '../../shared/text.ts';
import type { Attachment, Job } from '../executor/executor.ts';
import { attach, attachmentMark } from '../executor/executor.ts';
import { treeOf } from '../git/merge.ts';
import { readPatch } from '../git/patch.ts';
import { storeOf } from '../storage/project-store.ts';
import type { TaskContext } from './context.ts';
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
export interface FailedCheck {
  leafId: string;
  /** What the task fails with, if this was its last try. */
  problem: Problem;
  /** What its agent is told otherwise. */
  feedback(): Promise<string>;
}

interface Check extends Pick<LeafInfo, 'command'> {
  purpose: 'verify' | 'review' | 'judge';
  call: Job;
  /** What goes into the leaf's id instead of its prompt. */
  about: Json[];
}

/** A leaf that runs on the work's files. What it does to them is dropped. */
export async function checkRequest<Kind extends Check>(
  { engine }: TaskContext,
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
    // `continuesLeaf` already ties it to its task.
    label: '',
    call: call.kind === 'agent' ? { ...call, prompt: '' } : call,
    also: [purpose, ...about],
    setup: undefined,
    continuesLeaf: leaf.id,
    startTree:
      place.kind === 'clone' && leaf.start ? await treeOf(storeOf(engine, leaf.start.project), place.from) : undefined,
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

/** The work's patch for a prompt. One longer than `limit` is cut, and attached in full. */
export async function quotePatch(
  { engine }: TaskContext,
  { request: { leaf, place }, change }: Work,
  limit: number,
): Promise<{ text: string; attachments: Attachment[] }> {
  if (place.kind !== 'clone' || !leaf.start) {
    return { text: 'There is no patch: the work was done in place, in the files around you.', attachments: [] };
  }
  if (!change?.patch) return { text: 'No file was changed.', attachments: [] };
  const bytes = await readPatch(storeOf(engine, leaf.start.project), leaf.start.commit, change.commit);
  const patch = new TextDecoder().decode(bytes).replace(BINARY_DATA, 'A binary file changed.\n');
  const shown = firstCharacters(patch, limit);
  if (shown === patch) return { text: tagged('patch', patch), attachments: [] };
  const whole = attach(patch, 'patch');
  return {
    text: `${tagged('patch', shown)}\nThe patch is cut here. Read all of it in ${attachmentMark(whole)}`,
    attachments: [whole],
  };
}

export function tagged(name: string, text: string): string {
  return `<${name}>\n${text.trimEnd()}\n</${name}>`;
}

/** The task's prompt may name files with its dependencies' full text. */
export function attachmentsOf({ request: { call } }: Pick<Work, 'request'>): Attachment[] {
  return call.kind === 'agent' ? call.attachments : [];
}
