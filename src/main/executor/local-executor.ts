// The executor of this machine. It keeps its slots in the journal of its own data folder, so that they outlast a crash.

import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Agent, FenceSettings } from '../../shared/agents/agent.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';
import { foldersOfRepository } from '../git/repository.ts';
import { changedSoFar } from '../git/scan.ts';
import { workspaceDir } from '../git/slot.ts';
import type { Store } from '../git/store.ts';
import type { Call, CallOutcome, Env } from '../harness/common/call.ts';
import { replayCall } from '../harness/replay-call.ts';
import { claimLowestSlot, markLaunched, releaseSlotOf, selectSlotOf } from '../journal/slots.ts';
import { startSupervisor } from '../process/supervisor.ts';
import { sweepMarker } from '../process/sweep.ts';
import { runDir } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';
import type { InRepository, Job, LostAttempt, Recovered } from './executor.ts';
import {
  type AttemptSpec,
  attachmentMark,
  type Executor,
  type Place,
  type PortableAgent,
  type Repositories,
} from './executor.ts';
import { type LocalProject, readLocalProject } from './local-project.ts';
import type { LocalPlace } from './open-workspace.ts';
import { remembered } from './remembered.ts';
import { capture, runAttempt, settleOutcome } from './run-attempt.ts';
import { afterSetup } from './run-setup.ts';
import { tidyClones } from './tidy-clones.ts';

/** What this machine supplies to a spec. */
export interface Machine {
  engine: Engine;
  repositories: Repositories;
  /** With their programs and the values of their `env`. */
  agents: readonly Agent[];
  /** The fence for commands and `setup`. An agent has its own. */
  commands: FenceSettings;
  /** For a worker: further folders to keep tasks out of, and further variables to mask. */
  closed?: string[];
  secrets?: readonly Env[];
  /** For a worker: a repository's folder holds neither its files nor its packages. */
  hasNoCheckout?: boolean;
}

export interface LocalExecutor extends Executor {
  /** Ends what is left of its processes, and captures its clone. */
  recover(attempt: LostAttempt): Promise<Recovered>;
  /** What a lost call had said and spent, from its transcript and the records of its CLI. */
  replay(job: Job<PortableAgent>, transcript: AsyncIterable<TranscriptRecord>): Promise<CallOutcome>;
  /** The files that it has changed so far. Undefined if it is not at work in a clone. */
  changedFiles(attempt: Required<LostAttempt>): Promise<string[] | undefined>;
  /** Where it runs, for a person to read. */
  describe(place: { kind: 'empty' } | ({ kind: 'clone' | 'in_place' } & InRepository), slot: number): string;
}

export function localExecutor(machine: Machine): LocalExecutor {
  const { engine, repositories, agents } = machine;
  const { journal } = engine;
  const supervisor = startSupervisor();
  const storeNamed = (repository: string): Store => storeOf(engine, repositories.topOf(repository));
  // The user's folder is looked at once for each executor, so a resume finds what is new there.
  const [locals, folders] = [new Map<string, Promise<LocalProject>>(), new Map<string, Promise<string[]>>()];

  async function closedFolders({ guarded }: AttemptSpec): Promise<string[]> {
    const each = guarded.map((id) => remembered(folders, id, () => foldersToClose(repositories.topOf(id))));
    return [engine.home, engine.work, ...(machine.closed ?? []), ...(await Promise.all(each)).flat()];
  }

  async function locate(place: Place): Promise<LocalPlace> {
    if (place.kind === 'empty') return place;
    const store = storeNamed(place.repository);
    if (place.kind === 'in_place') return { ...place, root: store.top };
    const local = await remembered(locals, place.repository, () => readLocalProject(engine, store, place.base, place));
    return { ...place, store, local, hasNoCheckout: machine.hasNoCheckout };
  }

  function completed(agent: PortableAgent): Agent {
    const { bin, env = {}, writable, fenceWaived } = agents.find(({ name }) => name === agent.name) ?? {};
    return { ...agent, bin, env, writable, fenceWaived };
  }

  async function callFor({ job, runId }: AttemptSpec): Promise<Call> {
    if (job.kind === 'command') return job;
    const { attachments, ...call } = job;
    const dir = join(runDir(engine.home, runId), 'texts');
    let { prompt } = call;
    for (const attachment of attachments) {
      const file = join(dir, attachment.name);
      await mkdir(dir, { recursive: true, mode: 0o700 });
      // Atomic, since another task's agent may be reading the same file.
      await writeFileAtomic(file, attachment.text);
      prompt = prompt.replaceAll(attachmentMark(attachment), () => file);
    }
    return { ...call, agent: completed(call.agent), prompt, readable: attachments.length > 0 ? [dir] : [] };
  }

  return {
    async *run(spec, signal) {
      // These writes need not wait for the disk: the owner's record of the launch does, and takes them along.
      const slot = await journal.writeUnsynced((db) => claimLowestSlot(db, spec.runId, spec.id));
      const [call, place, closed] = await Promise.all([callFor(spec), locate(spec.place), closedFolders(spec)]);
      const secretsOf = [
        ...agents.map(({ env }) => env),
        ...(machine.secrets ?? []),
        ...(place.kind === 'clone' ? place.local.secrets : []),
      ];
      const host = { supervisor, slot, closed, commands: machine.commands, secretsOf };
      for await (const event of runAttempt({ ...spec, call, place }, host, signal)) {
        if (event.type === 'launching')
          await journal.writeUnsynced((db) => markLaunched(db, spec.id, place.kind === 'clone' ? place.from : ''));
        yield event;
      }
    },

    async recover({ id, runId, repository }) {
      await sweepMarker(id);
      const held = await journal.read((db) => selectSlotOf(db, id));
      if (!held || held.launchedFrom === null) return { warnings: [] };
      const launched = { slot: held.number, from: held.launchedFrom || undefined };
      if (!repository || !launched.from) return { launched, warnings: [] };
      const captured = await capture(storeNamed(repository), String(held.number), { runId, start: launched.from });
      return { ...captured, launched };
    },

    async replay(job, transcript) {
      const call: Call = job.kind === 'agent' ? { ...job, agent: completed(job.agent), readable: [] } : job;
      return settleOutcome(await replayCall(call, afterSetup(transcript)));
    },

    async changedFiles({ id, repository }) {
      const held = await journal.read((db) => selectSlotOf(db, id));
      if (!held?.launchedFrom) return undefined;
      // The clone can be taken away at any moment, and the task's own end reports any real fault.
      return changedSoFar(storeNamed(repository), String(held.number)).catch(() => undefined);
    },

    describe(place, slot) {
      if (place.kind === 'empty') return '';
      const store = storeNamed(place.repository);
      return join(place.kind === 'clone' ? workspaceDir(store, String(slot)) : store.top, place.folder);
    },

    release: (id) => journal.writeUnsynced((db) => releaseSlotOf(db, id)),
    tidy: (runId, keep) => tidyClones(engine, runId, keep),
    [Symbol.asyncDispose]: () => supervisor[Symbol.asyncDispose](),
  };
}

async function foldersToClose(top: string): Promise<string[]> {
  // A script's folder need not be a repository.
  if (!existsSync(join(top, '.git'))) return [top];
  const { commonDir, worktrees } = await foldersOfRepository(top);
  return [commonDir, ...worktrees];
}
