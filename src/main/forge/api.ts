// Calls to one repository's REST API, over either transport: pages, faults and the checking of replies.

import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { FanfoldError, fromProblem, ignoringErrors, STOPPED } from '../../shared/problem.ts';
import { abbreviate, oneLine } from '../../shared/text.ts';

const TRIES = 3;
const PAUSE_MS = 500;
/** A longer rate limit is reported, with its end. */
const LONGEST_WAIT_MS = 10_000;
const MOST_PAGES = 200;

export type Method = 'GET' | 'POST' | 'PATCH';

export interface Reply {
  status: number;
  headers: Headers;
  text: string;
}

export interface Transport {
  host: string;
  /** What to do about a 401. */
  login: string;
  /** Whether each list says that it has a further page. Otherwise it is read until a page has nothing new. */
  hasLinks: boolean;
  pageSize: string;
  /** `path` starts at the API's root. A server that cannot be reached is a `ForgeError` of status 0. */
  send(method: Method, path: string, body?: object): Promise<Reply>;
}

export class ForgeError extends FanfoldError {
  readonly status: number;
  /** Present if the fault should pass by itself: how long to leave it. */
  readonly waitMs: number | undefined;

  constructor(status: number, message: string, next: string, waitMs?: number) {
    super('forge', { message, next });
    this.status = status;
    this.waitMs = waitMs;
  }
}

export function notReached(host: string, reason: string): ForgeError {
  return new ForgeError(
    0,
    `Could not reach ${host}: ${reason}`,
    'Nothing is lost. Check the network, and try again.',
    PAUSE_MS,
  );
}

/** For `.catch`: gives `value` in place of a refusal with one of these statuses. */
export function unless<T>(statuses: number[], value: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof ForgeError && error.waitMs === undefined && statuses.includes(error.status)) return value;
    throw error;
  };
}

const Complaint = z.object({
  message: z.string().optional(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().optional() })])).nullish(),
});

function complaintIn(text: string): string {
  const { message, errors } = ignoringErrors(() => Complaint.parse(JSON.parse(text))) ?? {};
  const details = (errors ?? []).map((each) => (typeof each === 'string' ? each : each.message));
  return abbreviate(oneLine([message, ...details].filter(Boolean).join(': ')), 400);
}

export function rateLimited(host: string, headers: Headers): ForgeError {
  const [after, reset] = [headers.get('retry-after'), headers.get('x-ratelimit-reset')];
  const untilReset = headers.get('x-ratelimit-remaining') === '0' ? Number(reset) * 1000 - Date.now() : Number.NaN;
  const told = after === null ? untilReset : Number(after) * 1000 || Date.parse(after) - Date.now();
  const waitMs = Math.max(Number.isFinite(told) ? told : 60_000, PAUSE_MS);
  const next = `Nothing is lost. Try again after ${new Date(Date.now() + waitMs).toLocaleTimeString()}.`;
  return new ForgeError(429, `${host} has put a rate limit on your requests.`, next, waitMs);
}

function faultOf({ host, login }: Transport, what: string, { status, headers, text }: Reply): ForgeError {
  const said = complaintIn(text);
  const isLimit =
    headers.has('retry-after') || headers.get('x-ratelimit-remaining') === '0' || /rate limit/i.test(said);
  if (status === 429 || (status === 403 && isLimit)) return rateLimited(host, headers);
  const message = `${host} answered ${status} to ${what}${said ? `: ${said}` : '.'}`;
  if (status >= 500)
    return new ForgeError(
      status,
      message,
      'The fault is the server’s, and nothing is lost. Try again later.',
      PAUSE_MS,
    );
  if (status === 401) return new ForgeError(status, message, login);
  const isOfAccess = status === 403 || status === 404;
  return new ForgeError(
    status,
    message,
    isOfAccess
      ? 'Check that your account, and its token, have access to this repository.'
      : 'Nothing is lost. Mend that, and try again.',
  );
}

export class Api {
  readonly #transport: Transport;
  readonly #repo: string;
  readonly #signal: AbortSignal | undefined;

  constructor(transport: Transport, repo: string, signal?: AbortSignal) {
    this.#transport = transport;
    this.#repo = repo.split('/').map(encodeURIComponent).join('/');
    this.#signal = signal;
  }

  get host(): string {
    return this.#transport.host;
  }

  /** A `path` that starts with a slash is under the repository. */
  async call(method: Method, path: string, body?: object): Promise<Reply> {
    const full = path.startsWith('/') ? `repos/${this.#repo}${path}` : path;
    // A second POST could open a second pull request.
    const tries = method === 'POST' && path !== 'graphql' ? 1 : TRIES;
    for (let tried = 1; ; tried += 1) {
      try {
        const reply = await this.#transport.send(method, full, body);
        if (reply.status < 300) return reply;
        throw faultOf(this.#transport, `${method} ${full.split('?', 1)}`, reply);
      } catch (error) {
        const waitMs = error instanceof ForgeError ? error.waitMs : undefined;
        if (this.#signal?.aborted) throw fromProblem(STOPPED);
        if (waitMs === undefined || waitMs > LONGEST_WAIT_MS || tried === tries) throw error;
        await sleep(waitMs * tried);
      }
    }
  }

  parse<T>(schema: z.ZodType<T>, path: string, { text }: Reply): T {
    const parsed = schema.safeParse(ignoringErrors((): unknown => JSON.parse(text)));
    if (parsed.success) return parsed.data;
    const [issue] = parsed.error.issues;
    const message = `${this.host} gave an answer to ${path} that Fanfold cannot read: ${issue?.path.join('.')} ${issue?.message}.`;
    throw new ForgeError(200, message, 'Check `forges` in your config, and any proxy in between.');
  }

  async json<T>(schema: z.ZodType<T>, method: Method, path: string, body?: object): Promise<T> {
    return this.parse(schema, path, await this.call(method, path, body));
  }

  /** Every page. With `key`, each page is an object that has the list under that name. */
  async list<T extends { id: number }>(item: z.ZodType<T>, path: string, key?: string): Promise<T[]> {
    const { hasLinks, pageSize } = this.#transport;
    const items = z.array(item).nullish();
    const schema = key === undefined ? items : z.object({ [key]: items }).transform((page) => page[key]);
    const found = new Map<number, T>();
    for (let page = 1; page <= MOST_PAGES; page += 1) {
      const reply = await this.call('GET', `${path}${path.includes('?') ? '&' : '?'}${pageSize}&page=${page}`);
      const before = found.size;
      for (const each of this.parse(schema, path, reply) ?? []) found.set(each.id, each);
      const hasMore = hasLinks ? /rel="next"/.test(reply.headers.get('link') ?? '') : found.size > before;
      if (!hasMore) return [...found.values()];
    }
    throw new ForgeError(
      200,
      `${path} on ${this.host} has more than ${MOST_PAGES} pages.`,
      'Go on in a new pull request.',
    );
  }
}
