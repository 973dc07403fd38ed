// The `pools` of the user's config: other machines that run tasks, reached through Temporal.

import { z } from 'zod';
import { type Field, field, flag, map, type Report, readFields, word } from '../yaml/fields.ts';
import type { SourceNode } from '../yaml/source.ts';

/** What `runs_on` and `--on` call the machine that owns the run. */
export const LOCAL = 'local';

const NAME = /^[A-Za-z\d][\w.-]{0,62}$/;
const ADDRESS = /^(\[[\da-f:]+\]|[\w.-]+)(:\d{1,5})?$/i;
const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;
const DEFAULT_PORT = 7233;
const DEFAULT_TIMEOUT_S = 60;

export const isPoolName = (name: string): boolean => NAME.test(name);

export const poolName: Field<string> = {
  schema: word.schema.refine(isPoolName),
  expects: `the name of a pool in your config, or ${LOCAL}`,
};

const TLS_KEYS = {
  ca: field(word, 'The file of the authority that signed the server’s certificate. Default: the public ones.'),
  cert: field(word, 'The file of this machine’s certificate.'),
  key: field(word, 'The file of its private key.'),
  server_name: field(word, 'The name in the server’s certificate, if it is not the address.'),
};

const POOL_KEYS = {
  address: field(
    { schema: z.string().regex(ADDRESS), expects: 'a host and a port, such as temporal.example.com:7233' },
    'Temporal’s address.',
  ),
  namespace: field(word, 'Temporal’s namespace.'),
  queue: field(
    { schema: word.schema.refine(isPoolName), expects: 'a name of letters, digits, ., - and _' },
    'Sets this pool apart from others in the namespace.',
  ),
  exchange: field(someText('the URL or the path of a git repository'), 'A git repository that both sides can push to.'),
  tls: field({ schema: z.union([flag.schema, map.schema]), expects: 'true, or a map of files' }, 'Turns TLS on.'),
  api_key_env: field(someText('the name of a variable'), 'The variable that holds an API key. It implies TLS.'),
  insecure: field(flag, 'Allows an address that is not loopback without TLS.'),
  timeout_s: field(
    { schema: z.number().min(3).max(3600), expects: 'a number of seconds from 3 to 3,600' },
    'How long a silent worker keeps its tasks.',
  ),
};

function someText(expects: string): Field<string> {
  return { schema: z.string().trim().min(1), expects };
}

export const POOLS_KEY: Field = field(map, 'Other machines that can run tasks, by the name of their pool.');

export interface Pool {
  name: string;
  address: string;
  namespace: string;
  queue: string;
  exchange: string;
  tls?: { ca?: string; cert?: string; key?: string; server_name?: string };
  api_key_env?: string;
  timeout_s: number;
}

/** What a worker says of itself. */
export interface WorkerInfo {
  name: string;
  version: string;
  slots: number;
  busy: number;
  /** Those of its config whose program it has. */
  agents: string[];
  /** It finishes what it has, and takes no more. */
  leaving: boolean;
}

export interface PoolStatus {
  name: string;
  address: string;
  /** Without its password. */
  exchange: string;
  /** The repository in question may be sent there. */
  allowed: boolean;
  workers: WorkerInfo[];
  /** What keeps it from running a task of this machine's. */
  problems: string[];
}

export function describeSending(pool: string, exchange: string): string {
  return `A run on "${pool}" pushes this repository's history and its snapshot, uncommitted work included, to ${exchange}. Prompts, transcripts and sessions go there too. Copied files, variables and keys stay here.`;
}

export function readPools(section: SourceNode | undefined, report: Report): Pool[] {
  return [...(section?.entries ?? [])].flatMap(([name, node]) => {
    let isSound = true;
    const refuse: Report = (problem) => {
      isSound = false;
      report(problem);
    };
    const pool = readPool(name, node, refuse);
    return isSound ? pool : [];
  });
}

function readPool(name: string, node: SourceNode, report: Report): Pool {
  const refuse = (key: string, message: string, fix: string): void =>
    report({ line: (node.entries?.get(key) ?? node).line, message, fix });
  if (!isPoolName(name) || name === LOCAL)
    refuse('', `"${name}" cannot name a pool.`, `Use letters, digits, ., - and _, and not ${LOCAL}.`);
  const values = readFields(node, POOL_KEYS, `the pool "${name}"`, report);
  const { address = '', exchange = '', namespace = 'default', queue = 'fanfold', api_key_env, insecure } = values;
  for (const key of ['address', 'exchange'].filter((each) => (node.entries?.get(each)?.value ?? null) === null))
    refuse(key, `The pool "${name}" has no \`${key}\`.`, 'Give `address` and `exchange`.');
  // Not quoted, since it may be the key itself.
  if (api_key_env !== undefined && !/^[A-Za-z_]\w{0,63}$/.test(api_key_env))
    refuse('api_key_env', '`api_key_env` must be the name of a variable.', 'Set that variable to the key.');

  const hasTls = Boolean(values.tls ?? api_key_env);
  const tls = hasTls ? readFields(node.entries?.get('tls'), TLS_KEYS, '`tls`', report) : undefined;
  if (tls && !tls.cert !== !tls.key) refuse('tls', '`cert` and `key` go together.', 'Give both, or neither.');
  if (address && !tls && !insecure && !LOOPBACK.test(address))
    refuse(
      'address',
      `The pool "${name}" is not on loopback and has no TLS. Whoever can reach ${address} could run commands on its workers.`,
      'Add `tls` or `api_key_env`. On a network that you trust, `insecure: true` allows it.',
    );
  return {
    name,
    address: /:\d+$/.test(address) ? address : `${address}:${DEFAULT_PORT}`,
    namespace,
    queue,
    exchange,
    tls,
    api_key_env,
    timeout_s: values.timeout_s ?? DEFAULT_TIMEOUT_S,
  };
}
