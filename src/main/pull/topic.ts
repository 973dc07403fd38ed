// Starting a run from an issue, or on a pull request's branch.

import { checkPrompt } from '../../shared/plan/prompts.ts';
import { fromProblem, refused } from '../../shared/problem.ts';
import type { Topic, TopicText } from '../../shared/pull.ts';
import type { PullLink } from '../../shared/run/model/pull.ts';
import { abbreviate, blockQuote } from '../../shared/text.ts';
import type { Origin } from '../client/requests.ts';
import { checkMayAsk } from '../client/who-may-ask.ts';
import { readConversation, readIssue, readPull } from '../forge/common.ts';
import { repoOfRemote } from '../forge/find-forge.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';
import { fetchTips, notOpen, remotesOf, requireForge } from './destination.ts';
import { trustIn } from './look.ts';

export interface ReadTopic {
  shown: TopicText;
  /** What `start` is given. */
  origin: Origin;
}

export async function readTopic(engine: Engine, top: string, topic: Topic, signal?: AbortSignal): Promise<ReadTopic> {
  await checkMayAsk(engine, 'publish');
  const { kind, number } = topic;
  const { all, baseRemote } = await remotesOf(top);
  const forge = await requireForge(engine, top, baseRemote, signal);
  const isTrusted = trustIn(forge);
  const pull = kind === 'pull' ? await readPull(forge, number) : undefined;
  const { title, body, author } = pull ?? (await readIssue(forge, number));
  const comments = pull ? [] : await readConversation(forge, number);
  const said: string[] = [];
  for (const comment of comments)
    if (await isTrusted(comment.author)) said.push(`${comment.author} added:\n${comment.body.trim()}`);
  const text = [title, body.trim(), ...said].filter(Boolean).join('\n\n').replaceAll('\r\n', '\n');
  const shown = {
    ...topic,
    title,
    author: author || 'a deleted account',
    isTrusted: await isTrusted(author),
    text,
    leftOut: comments.length - said.length,
  };
  if (!pull) return { shown, origin: { issue: { number, repo: forge.repo }, name: title } };

  if (pull.state !== 'open') throw notOpen(pull, 'Or start from your own files, without --pr.');
  const { branch, repo } = pull.head;
  if (repo === undefined)
    throw fromProblem(refused(`The repository that pull request #${number} came from has been deleted.`));
  let link: PullLink = { remote: baseRemote, branch, baseRemote, base: pull.base, fork: repo };
  for (const remote of [baseRemote, ...all]) {
    if (link.fork && (await repoOfRemote(top, remote))?.toLowerCase() === repo.toLowerCase())
      link = { ...link, remote, fork: undefined };
  }
  const { tip } = await fetchTips(storeOf(engine, top), link, signal);
  if (!tip) throw fromProblem(refused(`The branch ${branch} has been deleted from the remote.`, 'Restore it there.'));
  return { shown, origin: { pull: { link, number, url: pull.url, head: tip } } };
}

/** What the agent is asked, of which `typed` are the person's own words. */
export function promptsAbout({ kind, number, text }: TopicText, typed: string[]): string[] {
  if (kind === 'issue') return [[`Resolve issue ${number}.`, blockQuote(text), ...typed].join('\n\n')];
  const about = `Your files are the branch of pull request ${number}, which says:\n\n${blockQuote(abbreviate(text, 8000))}`;
  return typed.map((prompt) => `${checkPrompt(prompt, 'prompt')}\n\n${about}`);
}
