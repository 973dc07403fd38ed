import type { Json, JsonObject } from '../../shared/json.ts';
import type { Command } from '../../shared/plan/plan.ts';
import type { LeafInfo } from '../../shared/run/model/events.ts';
import type { Job, Place } from '../executor/executor.ts';
import { agentIdentity } from '../project/runs/agent-identity.ts';
import { hashOf } from '../storage/hash.ts';

/** All that is needed to run one leaf, whichever kind of task it is for. */
export interface LeafRequest {
  leaf: LeafInfo;
  /** The task's id, or a script's label. */
  label: string;
  call: Job;
  /** The prompt to use if the session is lost. It repeats what the session would have known. */
  promptWithoutSession?: string;
  place: Place;
  /** What an answer must fit, where that is less than the call's schema asks for. */
  accepts?: JsonObject;
  reserveTokens: number;
  timeoutS: number;
}

interface LeafInputs {
  label: string;
  /** Its prompt must hold nothing that differs from run to run. */
  call: Job;
  /** Whatever else it can read: texts that the prompt has only in part, the folder that it starts in. */
  also: Json[];
  setup: Command | undefined;
  continuesLeaf: string | undefined;
  /** Absent in place. A tree rather than a commit, since equal files are equal work. */
  startTree: string | undefined;
}

/** A leaf's id. Stored runs depend on this recipe: add to it only what is absent by default. */
export function leafIdentity({ label, call, also, setup, continuesLeaf, startTree }: LeafInputs): string {
  const surroundings = { label, also, setup, continuesLeaf, startTree };
  if (call.kind === 'command') return hashOf({ ...surroundings, command: call.command });
  return hashOf({ ...surroundings, agent: agentIdentity(call.agent), prompt: call.prompt, schema: call.schema });
}
