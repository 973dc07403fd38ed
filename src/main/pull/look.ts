// Reads how a pull request stands, and journals that for the window and the inbox.

import { isDeepStrictEqual } from 'node:util';
import { fromProblem, refused } from '../../shared/problem.ts';
import { QUOTED_LENGTH } from '../../shared/pull.ts';
import type { PullCheck, PullComment, PullSeen } from '../../shared/run/model/pull.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { abbreviate } from '../../shared/text.ts';
import { readConversation, readPull } from '../forge/common.ts';
import type { Forge, ForgeCheck } from '../forge/forge.ts';
import { blameLine } from '../git/ancestry.ts';
import { mergePair } from '../git/merge.ts';
import { record } from '../landing/apply/settle.ts';
import { readRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';
import { fetchTips, requireForge } from './destination.ts';
import type { Holder } from './holder.ts';
import { lockPull, readHandled, readHolder, readRounds, settlePush } from './holder.ts';

/** A check that an earlier commit had counts as pending for this long. A filter on paths may keep it from ever coming. */
const AWAITED_MS = 5 * 60_000;
const LONGEST_SHOWN = 4000;

export const checkKey = (head: string, name: string): string => `check ${head} ${name}`;
export const conflictKey = (head: string): string => `conflict ${head}`;

export interface Look {
  holder: Holder;
  rounds: Run[];
  seen: PullSeen;
  /** What no round has had, from people who may steer one. `commit` wrote the line that a comment is on. */
  comments: (PullComment & { commit?: string })[];
  checks: ForgeCheck[];
  /** The base's tip, if it conflicts. */
  base?: { commit: string; name: string };
}

/** Asks once for each person. */
export function trustIn(forge: Forge): (user: string) => Promise<boolean> {
  const answers = new Map<string, boolean>([['', false]]);
  return async (user) => {
    const answer = answers.get(user) ?? (await forge.mayWrite(user));
    answers.set(user, answer);
    return answer;
  };
}

export async function look(engine: Engine, runId: string, signal?: AbortSignal): Promise<Look> {
  using _lock = await lockPull(engine, await readRun(engine, runId));
  const found = await readHolder(engine, runId);
  const { number, baseRemote } = found.pull;
  const store = storeOf(engine, found.info.project);
  const forge = await requireForge(engine, store.top, baseRemote, signal);
  if (number === undefined)
    throw fromProblem(
      refused(`The pull request of run ${runId} is not open yet.`, `Open it with \`fanfold pr ${runId}\`.`),
    );
  const { state, base } = await readPull(forge, number);
  // The forge learns of a push a moment after git does.
  const { tip, baseTip } = state === 'open' ? await fetchTips(store, { ...found.pull, base }, signal) : {};
  const holder = await settlePush(engine, store, found, tip);
  const rounds = await readRounds(engine, holder);
  const before = holder.pull.seen;
  async function note(seen: PullSeen): Promise<Pick<Look, 'holder' | 'rounds' | 'seen'>> {
    if (!isDeepStrictEqual(JSON.parse(JSON.stringify(seen)), before))
      await record(engine, holder.info.id, [{ type: 'pull.seen', seen }]);
    return { holder, rounds, seen };
  }
  if (state !== 'open')
    return {
      ...(await note({ head: '', since: 0, checks: [], comments: [], ...before, state })),
      comments: [],
      checks: [],
    };
  if (!tip)
    throw fromProblem(
      refused(`The branch ${holder.pull.branch} has been deleted from the remote.`, 'Restore it there.'),
    );

  const { sent, answered } = await readHandled(engine, holder);
  const isTrusted = trustIn(forge);
  const comments: Look['comments'] = [];
  for (const { place, isResolved, ...comment } of await forge.reviewComments(number)) {
    const { path = '', line, isOld, commit = tip } = place ?? {};
    const ours = answered.has(comment.id) ? 'answered' : sent.has(comment.id) ? 'sent' : undefined;
    const state = isResolved ? 'resolved' : (ours ?? ((await isTrusted(comment.author)) ? 'open' : 'outside'));
    const known = state === 'open' ? undefined : before?.comments.find(({ id }) => id === comment.id)?.place;
    const blamed = !known && line && !isOld ? await blameLine(store, commit, path, line) : undefined;
    const text = blamed && abbreviate(blamed.text, QUOTED_LENGTH);
    comments.push({
      ...comment,
      state,
      commit: blamed?.commit,
      place: known ?? (place && { path, line, isOld, text }),
    });
  }
  for (const comment of await readConversation(forge, number)) comments.push({ ...comment, state: 'talk' });

  const checks = (await forge.checks(tip)).map((check) => ({
    ...check,
    isHandled: sent.has(checkKey(tip, check.name)),
  }));
  const since = before?.head === tip ? before.since : Date.now();
  const awaited = (Date.now() - since < AWAITED_MS ? (before?.checks ?? []) : [])
    .filter(({ name }) => !checks.some((check) => check.name === name))
    .map(({ name }): PullCheck => ({ name, state: 'pending', summary: '' }));
  const files = baseTip ? (await mergePair(store, tip, baseTip)).conflicts : [];
  const conflict = files.length > 0 ? { files, isHandled: sent.has(conflictKey(tip)) } : undefined;
  const seen: PullSeen = {
    state,
    head: tip,
    since,
    checks: [
      ...checks.map(({ readLog: _, summary, ...check }) => ({ ...check, summary: abbreviate(summary, 300) })),
      ...awaited,
    ],
    comments: comments.map(({ commit: _, body, ...comment }) => ({
      ...comment,
      body: abbreviate(body, LONGEST_SHOWN),
    })),
    conflict,
  };
  return {
    ...(await note(seen)),
    comments: comments.filter((comment) => comment.state === 'open'),
    checks: checks.filter((check) => check.state === 'failed' && !check.isHandled),
    base: baseTip && conflict?.isHandled === false ? { commit: baseTip, name: base } : undefined,
  };
}
