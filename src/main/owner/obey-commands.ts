// What the owner of a run does with the commands that other processes leave in the journal.
import { setTimeout as sleep } from 'node:timers/promises';
import { FanfoldError } from '../../shared/problem.ts';
import type { RunFact } from '../../shared/run/model/events.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { type ApprovalAnswer, answeredFact, answerRefusal } from '../../shared/run/rules/approvals.ts';
import { higherOf } from '../../shared/run/rules/budget.ts';
import { chooseRefusal, chosenFacts } from '../../shared/run/rules/contest.ts';
import { retryRefusal, tasksToRetry } from '../../shared/run/rules/retry.ts';
import { revisedFact, reviseRefusal } from '../../shared/run/rules/revisions.ts';
import { STOPPED } from '../executor/run-attempt.ts';
import { type RunCommand, selectCommands } from '../journal/commands.ts';
import type { RunContext } from '../tasks/context.ts';
import { cancelUnfinished } from './cancel-unfinished.ts';

const COMMAND_POLL_MS = 100;

export type Halt = (outcome: 'cancelled' | 'interrupted') => void;

export function obeyCommands({ engine, recorder, taskStoppers }: RunContext, halt: Halt): AsyncDisposable {
  const done = new AbortController();
  const retries = new Set<string>();
  const answers: ApprovalAnswer[] = [];
  const choices: (RunCommand & { type: 'choose' })[] = [];
  const messages: (RunCommand & { type: 'revise' })[] = [];

  async function obey(command: RunCommand): Promise<void> {
    if (command.type === 'retry') {
      retries.add(command.taskId);
    } else if (command.type === 'revise') {
      messages.push(command);
    } else if (command.type === 'approve') {
      answers.push(command);
    } else if (command.type === 'choose') {
      choices.push(command);
    } else if (command.type === 'raise') {
      await recorder.decide((run) => [{ type: 'run.raised', budget: higherOf(run.budget, command.budget) }]);
      for (const { id, problem } of recorder.run.tasks.values()) if (problem?.code === 'budget') retries.add(id);
    } else if (command.taskId === undefined) {
      halt('cancelled');
    } else {
      retries.delete(command.taskId);
      await recorder.decide((run) => cancelUnfinished(run, command.taskId));
      for (const id of [command.taskId, ...(recorder.run.tasks.get(command.taskId)?.itemIds ?? [])]) {
        taskStoppers.get(id)?.abort(new FanfoldError('cancelled', STOPPED));
      }
    }
  }

  function reopen(run: Run): RunFact[] {
    const tasks = [...run.tasks.values()];
    if (!isAttended(run)) return [];
    const ids = tasks.filter((task) => retries.has(task.id) && !retryRefusal(run, task)).map(({ id }) => id);
    retries.clear();
    return ids.length > 0 ? [{ type: 'tasks.reopened', taskIds: tasksToRetry(run, ids) }] : [];
  }

  function deliver(run: Run): RunFact[] {
    const next = isAttended(run) ? messages.shift() : undefined;
    const task = next && run.tasks.get(next.taskId);
    // The sender watches the run, and sees a refusal for itself.
    return task && !reviseRefusal(run, task) ? [revisedFact(run, task.id, next.message)] : [];
  }

  function takeAnswer(run: Run): RunFact[] {
    const next = isAttended(run) ? answers.shift() : undefined;
    return next && !answerRefusal(run, next) ? [answeredFact(next)] : [];
  }

  function takeChoice(run: Run): RunFact[] {
    const next = isAttended(run) ? choices.shift() : undefined;
    const task = next && run.tasks.get(next.taskId);
    return task && !chooseRefusal(run, task, next.candidate) ? chosenFacts(run, task, next.candidate) : [];
  }

  async function poll(): Promise<void> {
    for (let after = 0; ; ) {
      await sleep(COMMAND_POLL_MS, undefined, { signal: done.signal });
      const { commands, position } = await engine.journal.read((db) => selectCommands(db, recorder.run.info.id, after));
      after = position;
      for (const command of commands) await obey(command);
      if (retries.size > 0) await recorder.decide(reopen);
      if (answers.length > 0) await recorder.decide(takeAnswer);
      if (choices.length > 0) await recorder.decide(takeChoice);
      if (messages.length > 0) await recorder.decide(deliver);
    }
  }
  // A run that can no longer be stopped from outside must not go on.
  const polling = poll().catch(() => done.signal.aborted || halt('interrupted'));
  return {
    async [Symbol.asyncDispose]() {
      done.abort();
      await polling;
    },
  };
}

/** With nothing started, the scheduler may have had its last look. Then the run ends, and the asker resumes it. */
function isAttended(run: Run): boolean {
  return [...run.tasks.values()].some(({ stage }) => stage === 'started');
}
