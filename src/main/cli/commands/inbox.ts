import { basename } from 'node:path';
import { formatAge, formatCost, formatSpentTokens } from '../../../shared/format.ts';
import type { Inbox, InboxItem } from '../../../shared/run/views/inbox.ts';
import { INBOX_LISTS, INBOX_TITLES, inboxOf, VERIFY_WORDS } from '../../../shared/run/views/inbox.ts';
import { abbreviate, oneLine } from '../../../shared/text.ts';
import { send } from '../../client/send.ts';
import { RunHistory } from '../../reading/run-history.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import type { Paint, Tone } from '../output/terminal.ts';
import { print, printJson, style } from '../output/terminal.ts';
import { projectWithRuns, resolveRun } from './find-run.ts';

const TONES: Record<keyof Inbox, Tone> = { needs_you: 'yellow', running: 'blue', ready: 'green' };

export async function inbox(options: CommonOptions & { dismiss?: string[] }): Promise<number> {
  using engine = await openEngine();
  for (const name of options.dismiss ?? [])
    await send(engine, await resolveRun(engine, name, options), { type: 'dismiss' });
  const only = options.repo === undefined ? undefined : await projectWithRuns(engine, options);
  const runs = (await new RunHistory(engine).all()).filter(({ project }) => project === (only ?? project));
  const lists = inboxOf(runs, Date.now());
  if (options.json) printJson(Object.fromEntries(INBOX_LISTS.map((key) => [key, lists[key].map(toJson)])));
  else print(describeInbox(lists, style(process.stdout)) || 'Nothing needs you, is running or waits for review.');
  return EXIT.ok;
}

function describeInbox(lists: Inbox, paint: Paint): string {
  function describe({
    run_id,
    name,
    repo,
    reason,
    task,
    message,
    verify,
    spend,
    updated_at,
    command,
  }: InboxItem): string[] {
    const age = formatAge(Date.now() - updated_at);
    const verdict = reason === 'review' && verify && VERIFY_WORDS[verify];
    const facts = [basename(repo), verdict, formatSpentTokens(spend), formatCost(spend), age];
    const isPlain = ['running', 'review', 'interrupted', 'pull_request', 'failed'].includes(reason);
    return [
      `  ${run_id}  ${paint('bold', oneLine(name))}  ${paint('dim', facts.filter(Boolean).join(' · '))}`,
      paint(
        'plain',
        `    ${isPlain ? '' : `${reason}${task ? ` (${task})` : ''}: `}${abbreviate(oneLine(message), 200)}`,
      ),
      paint('cyan', `    ${command}`),
    ];
  }
  return INBOX_LISTS.filter((key) => lists[key].length > 0)
    .map((key) =>
      [paint(TONES[key], `${INBOX_TITLES[key]} (${lists[key].length})`), ...lists[key].flatMap(describe)].join('\n'),
    )
    .join('\n\n');
}

function toJson(item: InboxItem): object {
  return { ...item, updated_at: new Date(item.updated_at).toISOString() };
}
