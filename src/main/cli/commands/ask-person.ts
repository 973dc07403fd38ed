import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import type { Run } from '../../../shared/run/model/state.ts';
import { questionOf } from '../../../shared/run/model/task.ts';
import { openApprovals } from '../../../shared/run/rules/approvals.ts';
import type { RunCommand } from '../../../shared/run/rules/commands.ts';
import { openQuestions } from '../../../shared/run/views/needs.ts';
import { awaitUpdate, readOn } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import type { CommonOptions } from '../output/options.ts';
import { note, style } from '../output/terminal.ts';

export function isPersonThere({ json }: CommonOptions): boolean {
  return !json && process.stdin.isTTY && process.stderr.isTTY;
}

/** Puts an approval or an agent's question to the person at the terminal, if there is one and a person. */
export async function askPerson(
  engine: Engine,
  run: Run,
  options: CommonOptions,
): Promise<RunCommand | 'answered elsewhere' | undefined> {
  // An approval is worth asking for even if another branch has failed.
  const approval = run.status === 'waiting' || run.status === 'failed' ? openApprovals(run)[0] : undefined;
  const asker = run.status === 'waiting' ? openQuestions(run)[0] : undefined;
  const task = approval ?? asker;
  if (!task || !isPersonThere(options)) return undefined;
  const paint = style(process.stderr);
  note(`${paint('yellow', `${task.id} asks:`)} ${paint('plain', questionOf(task) ?? '')}`);

  const [over, { id: taskId }] = [new AbortController(), task];
  const elsewhere = awaitMove(engine, run.info.id, over.signal).finally(() => over.abort());
  let reply: RunCommand | undefined;
  if (approval) {
    const approved = await askYesOrNo('Approve? y, n, or Enter to answer later: ', over.signal);
    if (approved !== undefined) reply = { type: 'approve', taskId, approved, askedAt: task.endedAt };
  } else {
    const text = await askLine('Your answer, or Enter to answer later: ', over.signal);
    if (text.trim()) reply = { type: 'revise', taskId, message: { id: randomUUID(), text } };
  }
  over.abort();
  note('');
  if (!(await elsewhere)) return reply;
  note('Another process has taken the run from here.\n');
  return 'answered elsewhere';
}

/** Undefined for no answer. */
export async function askYesOrNo(prompt: string, signal?: AbortSignal): Promise<boolean | undefined> {
  for (;;) {
    const typed = (await askLine(prompt, signal)).trim().toLowerCase();
    if (typed === '') return undefined;
    if (/^(?:y|yes|n|no)$/.test(typed)) return typed.startsWith('y');
  }
}

async function askLine(prompt: string, signal?: AbortSignal): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, signal });
  // Ctrl-C and Ctrl-D close it, which leaves the question open like an empty answer.
  const text = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve('')).question(prompt, resolve);
  });
  terminal.close();
  return text;
}

/** Whether another process resumed or stopped the run before the signal aborted. */
async function awaitMove(engine: Engine, runId: string, signal: AbortSignal): Promise<boolean> {
  let known: Parameters<typeof awaitUpdate>[2] = await readOn(engine, runId);
  while (!signal.aborted) {
    const update = await awaitUpdate(engine, runId, known, signal);
    if (update.events.some(({ type }) => type === 'run.resumed' || type === 'run.ended')) return true;
    known = update;
  }
  return false;
}
