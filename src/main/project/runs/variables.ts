// Tells whether an agent's `env` has changed since a run, whose journal has only the names.
// A run's folder holds a fingerprint for each agent. It is keyed by a secret that lies outside that folder, so that a
// copy of the run cannot be used to test guesses. Leaf ids know nothing of it: a new token must not make a resume pay again.
import { createHmac, randomBytes } from 'node:crypto';
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import type { Agent } from '../../../shared/agents/agent.ts';
import { hasCode, ignoringErrors } from '../../../shared/problem.ts';
import type { LeafInfo } from '../../../shared/run/model/events.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { finishedAttempt } from '../../../shared/run/rules/past-attempts.ts';
import { runDir } from '../../storage/data-folder.ts';

const Pairs = z.array(z.tuple([z.string(), z.string()]));
/** `leaves` are those that finished before a resume changed their agent's variables. */
const Fingerprints = z.object({ agents: Pairs, leaves: Pairs });

/** Whether a leaf of the earlier run was done with other variables than its agent has now. */
export type VariablesTest = (leaf: Pick<LeafInfo, 'id' | 'agent'>) => boolean;

const NO_VARIABLES = '';

const fileOf = (home: string, runId: string): string => join(runDir(home, runId), 'variables.json');
const hasVariables = ({ env }: Agent): boolean => Object.keys(env).length > 0;

async function secretOf(home: string): Promise<Buffer> {
  const file = join(home, 'variables.key');
  const existing = await readFile(file).catch(() => undefined);
  if (existing) return existing;
  // A link appears whole and replaces nothing, so two processes end up with the same secret.
  const draft = `${file}.${randomBytes(4).toString('hex')}`;
  const secret = randomBytes(32);
  await writeFile(draft, secret, { mode: 0o600 });
  await link(draft, file).catch(async (error: unknown) => {
    // Not every disk has links.
    if (!hasCode(error, 'EEXIST')) await writeFileAtomic(file, secret, { mode: 0o600 });
  });
  await rm(draft);
  return readFile(file);
}

async function fingerprintsOf(home: string, runId: string, agents: readonly Agent[]): Promise<Map<string, string>> {
  const secret = agents.some(hasVariables) ? await secretOf(home) : undefined;
  const fingerprint = (agent: Agent): string => {
    if (!secret || !hasVariables(agent)) return NO_VARIABLES;
    const variables = Object.entries(agent.env).sort(([a], [b]) => (a < b ? -1 : 1));
    return createHmac('sha256', secret)
      .update(JSON.stringify([runId, variables]))
      .digest('hex');
  };
  return new Map(agents.map((agent) => [agent.name, fingerprint(agent)]));
}

async function readFingerprints(home: string, runId: string): Promise<z.output<typeof Fingerprints> | undefined> {
  const text = await readFile(fileOf(home, runId), 'utf8').catch(() => '');
  return ignoringErrors(() => Fingerprints.parse(JSON.parse(text)));
}

/** Notes the variables that a run starts with or, given the run so far, goes on with. */
export async function noteVariables(home: string, runId: string, agents: readonly Agent[], soFar?: Run): Promise<void> {
  const before = soFar && (await readFingerprints(home, runId));
  if (!before && !agents.some(hasVariables)) return;
  const now = await fingerprintsOf(home, runId, agents);
  const [earlier, leaves] = [new Map(before?.agents), new Map(before?.leaves)];
  for (const leaf of soFar?.leaves.values() ?? []) {
    if (leaf.agent === undefined || !finishedAttempt(leaf) || leaves.has(leaf.id)) continue;
    const hadNone = soFar?.info.agents.find(({ name }) => name === leaf.agent)?.env.length === 0;
    const was = hadNone ? NO_VARIABLES : earlier.get(leaf.agent);
    if (was !== undefined && was !== now.get(leaf.agent)) leaves.set(leaf.id, was);
  }
  await mkdir(runDir(home, runId), { recursive: true, mode: 0o700 });
  await writeFileAtomic(fileOf(home, runId), JSON.stringify({ agents: [...now], leaves: [...leaves] }), {
    mode: 0o600,
  });
}

/** Of a run that has no fingerprints, only the names can be compared. */
export async function changedVariables(home: string, { info }: Run, agents: readonly Agent[]): Promise<VariablesTest> {
  const [stored, now] = await Promise.all([readFingerprints(home, info.id), fingerprintsOf(home, info.id, agents)]);
  const [byAgent, byLeaf] = [new Map(stored?.agents), new Map(stored?.leaves)];
  const namesNow = new Map(agents.map(({ name, env }) => [name, Object.keys(env).sort().join('=')]));
  const namesThen = new Map(info.agents.map(({ name, env }) => [name, env.toSorted().join('=')]));
  return ({ id, agent }) => {
    if (agent === undefined || !now.has(agent)) return false;
    const was = byLeaf.get(id) ?? byAgent.get(agent);
    if (was !== undefined) return was !== now.get(agent);
    return namesThen.has(agent) && namesThen.get(agent) !== namesNow.get(agent);
  };
}
