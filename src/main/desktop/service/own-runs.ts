import type { Run } from '../../../shared/run/model/state.ts';
import type { RunCommand } from '../../../shared/run/rules/commands.ts';
import type { Start } from '../../client/requests.ts';
import { type SendReceipt, send, start } from '../../client/send.ts';
import type { PreparedEdit } from '../../project/edits/prepare-edit.ts';
import { sendEdit } from '../../project/edits/send-edit.ts';
import { liveRunIds } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';

/** The runs that this window has set going. They outlive it, so quitting asks about them. */
export class OwnRuns {
  readonly #engine: Engine;
  readonly #ids = new Set<string>();
  /** A run that is still taking its snapshot counts too. */
  readonly #starting = new Set<Promise<unknown>>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  async start(request: Start): Promise<{ runId: string }> {
    const starting = this.#note(start(this.#engine, request));
    this.#starting.add(starting);
    return starting.finally(() => this.#starting.delete(starting));
  }

  async send(runId: string, command: RunCommand): Promise<void> {
    await this.#note(send(this.#engine, runId, command));
  }

  async edit(runId: string, prepare: (run: Run) => Promise<PreparedEdit>): Promise<void> {
    await this.#note(sendEdit(this.#engine, runId, prepare));
  }

  async countLive(): Promise<number> {
    return (await this.#liveIds()).length + this.#starting.size;
  }

  async interruptAll(): Promise<void> {
    await Promise.allSettled(this.#starting);
    await Promise.all((await this.#liveIds()).map((id) => send(this.#engine, id, { type: 'interrupt' })));
  }

  async #note(sending: Promise<SendReceipt>): Promise<{ runId: string }> {
    const { runId, hasStarted } = await sending;
    if (hasStarted) this.#ids.add(runId);
    return { runId };
  }

  async #liveIds(): Promise<string[]> {
    return (await liveRunIds(this.#engine)).filter((id) => this.#ids.has(id));
  }
}
