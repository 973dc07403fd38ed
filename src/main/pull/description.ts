// The title and the body of a pull request.

import { defused } from '../../shared/pull.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { abbreviate, oneLine } from '../../shared/text.ts';
import { summaryOf } from '../landing/results/summary.ts';
import { readThread } from '../reading/thread.ts';
import type { Engine } from '../storage/engine.ts';
import { digest } from '../storage/hash.ts';
import type { Holder } from './holder.ts';
import { isPushed } from './holder.ts';

/** GitHub takes 65,536 characters. */
const LONGEST_BODY = 64_000;

/** The forge may have changed the ends of its lines. */
export function digestOfBody(body: string): string {
  return digest(body.replaceAll('\r\n', '\n').trim());
}

export function titleOf(run: Run): string {
  return abbreviate(defused(oneLine(run.info.name)), 200) || `Fanfold run ${run.info.id}`;
}

/** The summary of the run that opened it, and then of each that has added to it, for as long as they fit. */
export async function bodyOf(engine: Engine, holder: Holder, repo: string): Promise<string> {
  const thread = await readThread(engine, holder);
  const later = thread.filter((run) => run.info.id !== holder.info.id && isPushed(holder, run));
  const parts: string[] = [];
  for (const run of [holder, ...later]) {
    const part = defused(await summaryOf(engine, run));
    if (parts.join('').length + part.length <= LONGEST_BODY) parts.push(part);
    else parts.push(`\`fanfold status ${run.info.id} --markdown\` prints a summary that is too long to show here.`);
  }
  const issue = thread.findLast(({ info }) => info.issue)?.info.issue;
  const closes =
    issue && `Closes ${issue.repo.toLowerCase() === repo.toLowerCase() ? '' : issue.repo}#${issue.number}\n\n`;
  return (closes ?? '') + parts.join('\n\n---\n\n');
}
