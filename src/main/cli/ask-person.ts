import { createInterface } from 'node:readline';
import type { Run } from '../../shared/run/state.ts';
import type { CommonOptions } from './find-run.ts';
import { note, style } from './terminal.ts';

/** Puts an agent's question to the person at the terminal, if there is a question and a person. */
export async function askPerson(
  run: Run,
  { json }: CommonOptions,
): Promise<{ taskId: string; text: string } | undefined> {
  const task = [...run.tasks.values()].find(({ question, stale }) => question && !stale);
  if (!task?.question || run.status !== 'waiting' || json || !process.stdin.isTTY || !process.stderr.isTTY)
    return undefined;
  const paint = style(process.stderr);
  note(`${paint('yellow', `${task.id} asks:`)} ${paint('plain', task.question)}`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close it, which leaves the question open like an empty answer.
  const text = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve('')).question('Your answer, or Enter to answer later: ', resolve);
  });
  terminal.close();
  note('');
  return text.trim() ? { taskId: task.id, text } : undefined;
}
