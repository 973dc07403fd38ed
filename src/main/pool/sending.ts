// What an owner sends to the exchange for an attempt, and what it takes back.

import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Agent } from '../../shared/agents/agent.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { listNames } from '../../shared/text.ts';
import { variablesInCopies } from '../executor/copied-secrets.ts';
import type { AttemptRef, AttemptSpec } from '../executor/executor.ts';
import { listCopies } from '../git/copy.ts';
import { readIfAny } from '../git/disk.ts';
import type { Exchange } from '../git/exchange.ts';
import { layoutOf } from '../git/layout.ts';
import { findLocalFiles } from '../git/local-files.ts';
import { Git } from '../git/run-git.ts';
import { originOfSnapshot } from '../git/snapshot.ts';
import { readSourceNotes, type SourceNotes, sourceNotesPath } from '../git/source-notes.ts';
import type { Store } from '../git/store.ts';
import type { Env } from '../harness/common/call.ts';
import { readSession } from '../harness/sessions.ts';
import { digest } from '../storage/hash.ts';
import { baseRefs, orderRef, writeOrder } from './protocol.ts';
import { maskedJson, maskerFor, withoutSecretFiles } from './secrets.ts';

/** Enough for `git describe`, and for `git diff main`. */
const MOST_REFS = 30;

/** What all the orders of a run have in common, for one repository. */
export interface Source {
  store: Store;
  exchange: Exchange;
  base: string;
  installed: string[];
  notes: SourceNotes;
  /** The snapshot and the tags, until they have been pushed. */
  unsent: string[];
  /** The snapshot of the last run that went to this exchange, if `gc` has not removed that. */
  earlier?: string;
  copied: Env[];
}

const lastSentFile = ({ dir }: Store, { url }: Exchange): string => join(dir, `sent-${digest(url).slice(0, 16)}`);

export async function readSource(
  store: Store,
  exchange: Exchange,
  { runId, base, copy }: { runId: string; base: string; copy: string[] },
): Promise<Source> {
  const [{ packages }, { files }, origin] = await Promise.all([
    findLocalFiles(store, base, new Set()),
    listCopies(store, copy),
    originOfSnapshot(store, base),
  ]);
  await refuseCopiesInSnapshot(store, files, origin);
  const { excludes, refs: all } = readSourceNotes(store, runId);
  const noted = new Set(all.split('\n'));
  const refs = (await refsBehind(store.top, origin.commit)).filter(({ line }) => noted.has(line));
  const [lastRun = '', last] = readIfAny(lastSentFile(store, exchange))?.split(' ') ?? [];
  return {
    store,
    exchange,
    earlier: existsSync(sourceNotesPath(store, lastRun)) ? last : undefined,
    base,
    installed: packages.map(({ path }) => posix.parse(path).dir),
    notes: { excludes, refs: refs.map(({ line }) => `${line}\n`).join('') },
    unsent: [base, ...refs.flatMap(({ tag }) => tag ?? [])],
    copied: variablesInCopies(store.top, files),
  };
}

/** A file that git does not ignore is in the snapshot, whether `copy` names it or not. */
async function refuseCopiesInSnapshot(
  store: Store,
  copies: string[],
  { commit, uncommitted }: { commit?: string; uncommitted: string[] },
): Promise<void> {
  const named = new Set(copies);
  const sent = uncommitted.filter((path) => named.has(path));
  const committed = commit && sent.length > 0 ? (await layoutOf(store, commit)).files : undefined;
  const untracked = sent.filter((path) => !committed?.has(path));
  if (untracked.length === 0) return;
  throw new FanfoldError('refused', {
    message: `Nothing was sent: \`copy\` names ${listNames(untracked)}, which git does not ignore, so it would go to the exchange with the snapshot.`,
    next: 'Add it to .gitignore, and start a new run.',
  });
}

/** The newest branches and tags in the snapshot's own history. Any other would send work that the run has no need of. */
async function refsBehind(top: string, commit: string | undefined): Promise<{ line: string; tag?: string }[]> {
  if (!commit) return [];
  const query = ['for-each-ref', `--merged=${commit}`, '--sort=-creatordate', `--count=${MOST_REFS}`];
  const lists = await Promise.all(
    [['refs/heads', 'refs/remotes'], ['refs/tags']].map((kinds) =>
      Git.user(top).text([...query, '--format=%(objecttype) %(objectname) %(refname)', ...kinds], {
        allow: [128, 129],
      }),
    ),
  );
  return [...lists.join('\n').matchAll(/^(\w+) ((\w+) .+)$/gm)].map(([, type, line = '', id]) => ({
    line,
    tag: type === 'tag' ? id : undefined,
  }));
}

/** Gives a warning if the agent is not told all that it would be told here. */
export async function packOrder(
  source: Source,
  asked: AttemptSpec,
  agents: readonly Agent[],
): Promise<string | undefined> {
  const { store, installed, notes, copied } = source;
  const masker = await maskerFor([...agents.map(({ env }) => env), ...copied]);
  const secretIn = (value: unknown): string | undefined => {
    const masked = maskedJson(value, masker);
    return masked === JSON.stringify(value) ? undefined : /\[([^[]*?) masked]/.exec(masked)?.[1];
  };
  let { job, place } = asked;
  // Masked, it would do something else, and a check could pass that should fail.
  const executed = secretIn([job.kind === 'agent' ? job.agent : job.command, place.kind === 'clone' && place.setup]);
  if (executed)
    throw new FanfoldError('refused', {
      message: `Nothing was sent: its command or its agent's settings hold a secret of this machine (${executed}).`,
      next: 'Use a variable that the worker sets, or give the task `runs_on: local`.',
    });
  const told = secretIn(job);
  if (told) job = JSON.parse(maskedJson(job, masker));
  if (place.kind === 'clone' && place.after)
    place = { ...place, after: { ...place.after, kept: await withoutSecretFiles(store, place.after.kept, masker) } };

  const call = job.kind === 'agent' ? job : undefined;
  const agent = agents.find(({ name }) => name === call?.agent.name);
  const session = agent && call?.session ? await readSession({ agent, id: call.session.id }, masker) : undefined;
  const env = Object.keys(agent?.env ?? {});
  await writeOrder(
    store,
    {
      spec: { ...asked, job, place },
      top: store.top,
      bin: agent?.bin,
      env,
      installed,
      notes,
      session,
    },
    source.earlier,
  );
  return told && `Its prompt holds a secret of this machine (${told}), which is masked for the worker.`;
}

export async function pushOrder(source: Source, attempt: AttemptRef): Promise<void> {
  const bases = source.unsent.map((id): [string, string] => [id, `${baseRefs(attempt.runId)}/${id}`]);
  await source.exchange.push([...bases, [orderRef(attempt), orderRef(attempt)]]);
  if (bases.length === 0) return;
  [source.unsent, source.earlier] = [[], undefined];
  await writeFileAtomic(lastSentFile(source.store, source.exchange), `${attempt.runId} ${source.base}`);
}
