import type { Run } from '../../shared/run/model/state.ts';
import { needsOf } from '../../shared/run/views/needs.ts';
import { refuseTaskOfRun } from '../client/inside-run.ts';
import { insertCommand } from '../journal/commands.ts';
import { takeRun } from '../journal/recorder.ts';
import { findTask, readRun, watchRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import { cancelUnfinished } from './cancel-unfinished.ts';
import { recover } from './recover.ts';
import { tidyWorkspaces } from './tidy-workspaces.ts';

/** Stops a run or one task, whoever owns it, and resolves once its processes are gone. */
export async function stopRun(engine: Engine, runId: string, taskId?: string): Promise<Run> {
  await refuseTaskOfRun(engine, 'stop a run');
  if (taskId !== undefined) findTask(await readRun(engine, runId), taskId);
  for (;;) {
    const taken = await takeRun(engine, runId);
    if (!('ownerPid' in taken)) {
      await using recorder = taken;
      await recover(engine, recorder);
      await tidyWorkspaces(engine, recorder);
      await recorder.decide((run) => {
        // One branch can have failed the run while a task of another still waits for a person.
        const isOpen =
          run.status === 'interrupted' || run.status === 'waiting' || needsOf(run).some(({ task }) => task);
        if (!isOpen) return [];
        const cancelled = cancelUnfinished(run, taskId);
        return taskId === undefined ? [...cancelled, { type: 'run.ended', outcome: 'cancelled' }] : cancelled;
      });
      return recorder.run;
    }
    await engine.journal.write((db) => insertCommand(db, runId, { type: 'stop', taskId }));
    // If the owner ends or dies instead of answering, the next round takes the run over.
    for await (const run of watchRun(engine, runId)) {
      const stage = taskId === undefined ? 'pending' : findTask(run, taskId).stage;
      if (stage !== 'pending' && stage !== 'started' && stage !== 'blocked') return run;
    }
  }
}
