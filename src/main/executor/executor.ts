// The interface through which a run's owner gets an attempt run. All that passes through it is JSON. A spec holds no
// secret, and no path but those in what a person or an agent wrote, so it can go to another machine. Code passes as ids
// of commits.

import type { Agent } from '../../shared/agents/agent.ts';
import type { Command } from '../../shared/plan/plan.ts';
import type { Problem } from '../../shared/problem.ts';
import type { Change } from '../../shared/run/model/events.ts';
import type { Capture } from '../git/capture.ts';
import type { AgentCall, CallEvent, CallOutcome, CommandCall } from '../harness/common/call.ts';
import { projectId } from '../storage/data-folder.ts';
import { hashOf } from '../storage/hash.ts';

/** A text that is too long for a prompt. The prompt names it by its `attachmentMark`. */
export interface Attachment {
  /** A file name made from its content. */
  name: string;
  text: string;
}

export function attach(text: string, extension: string): Attachment {
  return { name: `${hashOf(text).slice(0, 12)}.${extension}`, text };
}

/** The executor replaces this with the path of the file that it has written. */
export function attachmentMark({ name }: Attachment): string {
  return `‹attachment ${name}›`;
}

/** An agent less what the executor's machine has to supply: its program, its `env` and what its fence leaves open. */
export type PortableAgent = Omit<Agent, 'bin' | 'env' | 'writable' | 'fenceWaived' | 'identity'>;

export function portable({
  bin: _bin,
  env: _env,
  writable: _paths,
  fenceWaived: _waived,
  identity: _id,
  ...agent
}: Agent): PortableAgent {
  return agent;
}

export type AgentJob<A = Agent> = Omit<AgentCall, 'agent' | 'readable' | 'dryRun'> & {
  agent: A;
  attachments: Attachment[];
};
export type Job<A = Agent> = AgentJob<A> | CommandCall;

export interface InRepository {
  /** From `Repositories.idOf`. */
  repository: string;
  /** Where the call starts, from the top of the repository. */
  folder: string;
}

export interface ClonePlace extends InRepository {
  kind: 'clone';
  /** The run's snapshot, which the user's packages were installed for. */
  base: string;
  /** The commit that the clone holds. */
  from: string;
  /** The work that it goes on with. It gets back what that left beside its files. */
  after?: Pick<Change, 'commit' | 'kept'>;
  copy: string[];
  setup?: Command;
  setupInputs?: string[];
  /** What the call leaves in the clone is not captured. */
  discard?: boolean;
}

export type Place = ClonePlace | ({ kind: 'in_place' } & InRepository) | { kind: 'empty' };

/** The same place, holding what earlier work left, if it left any. */
export function onTopOf(place: Place, change: Change | undefined): Place {
  if (place.kind !== 'clone' || !change) return place;
  return { ...place, from: change.commit, after: { commit: change.commit, kept: change.kept } };
}

export interface AttemptRef {
  /** See `latestAttemptId`. */
  id: string;
  runId: string;
}

export interface AttemptSpec extends AttemptRef {
  /** The task's id, or a script's label. */
  label: string;
  job: Job<PortableAgent>;
  place: Place;
  /** The run's repositories, which the fence keeps it from writing to. */
  guarded: string[];
  timeoutS: number;
  /** Its files are ones that the agent is there to mend or judge, so it starts even if `setup` fails on them. */
  despiteSetup?: boolean;
  /** On a pool: the worker that has its session. */
  worker?: string;
  /** On a pool: the id of the same call, which was lost. If its result has come in before this one begins, that is taken. */
  replaces?: string;
}

/** What an attempt left in its clone. */
export interface Captured extends Pick<Capture, 'kept' | 'conflicts' | 'isGone'> {
  commit?: string;
  /** Why there is no commit, though the call ran in a clone. */
  unsaved?: Problem;
}

export interface AttemptEnd extends Captured {
  outcome: CallOutcome;
  /** Its problem is a worker's and not the task's, so it is to go on at another. */
  isHandedBack?: boolean;
}

/** `ended` or `left` comes last. A transcript holds what the agent printed, its paths included. */
export type AttemptEvent =
  /** `from` is the commit that its clone holds. */
  | { type: 'launching'; workspace: string; from?: string; worker?: string }
  | CallEvent
  /** Its pool cannot go on with it at present or, with no message, now can. */
  | { type: 'waiting'; message?: string }
  /** The run has stopped and its pool does not answer, so a worker may still have it. */
  | { type: 'left' }
  | ({ type: 'ended' } & AttemptEnd);

/** An attempt that its owner lost track of. */
export interface LostAttempt extends AttemptRef {
  /** Absent if it had no clone, or one that is not to be captured. */
  repository?: string;
}

export interface Recovered extends Captured {
  /** Absent if it never was. `from` is the commit that its clone began with. */
  launched?: { slot: number; from?: string };
  warnings: string[];
}

/** Disposal waits until every process that it started is gone. */
export interface Executor extends AsyncDisposable {
  /** One launch, never retried. Its slot stays taken, and its clone as it was left, until `release`. */
  run(spec: AttemptSpec, signal: AbortSignal): AsyncIterable<AttemptEvent>;
  /** Its end is on record, so its clone may be used again. */
  release(attemptId: string): Promise<void>;
  /** For a run with nothing under way: releases all its attempts but those to `keep`, and clears up their clones. */
  tidy(runId: string, keep: string[]): Promise<void>;
}

/** Names repositories without their paths. The local executor shares one with its owner, and so finds them again. */
export class Repositories {
  readonly #tops = new Map<string, string>();

  idOf(top: string): string {
    const id = projectId(top);
    this.#tops.set(id, top);
    return id;
  }

  topOf(id: string): string {
    const top = this.#tops.get(id);
    if (top === undefined) throw new Error(`There is no repository ${id} here.`);
    return top;
  }
}
