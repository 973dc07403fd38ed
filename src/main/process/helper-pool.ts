// Long-lived programs that answer one request after another. Node copies its page tables for every child and blocks
// meanwhile, which takes longer than most git commands run.
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { availableParallelism } from 'node:os';
import type { Readable, Writable } from 'node:stream';

/** About what a new helper costs. A request waits this long for a busy one before another is started. */
const PATIENCE_MS = 10;
/** More helpers than cores only help where some are held up. */
const CROWDED_PATIENCE_MS = 50;
const IDLE_MS = 3000;

/** Requests share a helper if all of this is equal. It must end when its input does. */
interface HelperProgram {
  file: string;
  args: string[];
  env: Record<string, string>;
}

/** `text` makes the helper print its output, then `mark`, a report and `end`. No output may hold `mark`. */
interface Request {
  text: string;
  mark: string;
  end: string;
}

/** The output as it comes, then the report, or why the helper is gone. Leaving early ends the helper. */
type Answer = AsyncGenerator<Buffer, { report: string } | { failure: string }>;

class Helper {
  readonly #pool: Pool;
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #chunks: AsyncIterator<Buffer, undefined>;
  #failure = 'The process that ran it was ended.';
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(pool: Pool, { file, args, env }: HelperProgram) {
    this.#pool = pool;
    // Detached, because Ctrl-C goes to the whole process group. It ends with its input, and so with this process.
    this.#child = spawn(file, args, { cwd: '/', env, detached: true, stdio: ['pipe', 'pipe', 'ignore'] });
    this.#child.on('error', (error) => {
      this.#failure = error.message;
    });
    this.#child.on('exit', () => this.#retire()).unref();
    this.#child.stdin.on('error', () => {});
    this.#chunks = this.#child.stdout[Symbol.asyncIterator]();
    pool.helpers.add(this);
    pools.set(pool.key, pool);
  }

  async *ask({ text, mark, end }: Request): Answer {
    let report: string | undefined;
    clearTimeout(this.#idleTimer);
    this.#output.ref();
    this.#child.stdin.write(text);
    try {
      for (let held: Buffer = Buffer.alloc(0); report === undefined; ) {
        const { value: chunk } = await this.#chunks.next().catch(() => ({ value: undefined }));
        if (!chunk) return { failure: this.#failure };
        held = Buffer.concat([held, chunk]);
        // What may be the start of a mark is held back.
        const marked = held.indexOf(mark);
        const output = held.subarray(0, marked === -1 ? Math.max(0, held.length - mark.length) : marked);
        held = held.subarray(output.length);
        if (marked !== -1 && held.includes(end, mark.length)) {
          report = held.toString('utf8', mark.length, held.length - end.length);
          // Before the last output is handed over, since its reader may take long.
          this.#release();
        }
        if (output.length > 0) yield output;
      }
      return { report };
    } finally {
      if (report === undefined) this.#kill();
    }
  }

  get #output(): Socket {
    return this.#child.stdout as Socket;
  }

  #release(): void {
    const { helpers, idle, waiting } = this.#pool;
    if (!helpers.has(this)) return;
    const next = waiting.shift();
    if (next) {
      next.take(this);
      return;
    }
    idle.add(this);
    this.#output.unref();
    this.#idleTimer = setTimeout(() => this.#retire(), IDLE_MS).unref();
  }

  #retire(): void {
    const { key, helpers, idle } = this.#pool;
    idle.delete(this);
    if (helpers.delete(this) && helpers.size === 0) pools.delete(key);
    this.#child.stdin.destroy();
  }

  #kill(): void {
    this.#retire();
    this.#output.destroy();
    try {
      // The minus sign targets the group, which holds what the helper started.
      if (this.#child.pid) process.kill(-this.#child.pid, 'SIGTERM');
    } catch {
      // All have ended already.
    }
  }
}

interface Pool {
  key: string;
  helpers: Set<Helper>;
  idle: Set<Helper>;
  waiting: { since: number; take(helper?: Helper): void }[];
  isGrowing: boolean;
}

const pools = new Map<string, Pool>();

/** A pool has no limit, so a slow answer holds up no other, nor can two that feed each other get stuck. */
function growWhileNeeded(pool: Pool): void {
  if (pool.isGrowing) return;
  pool.isGrowing = true;
  setTimeout(async () => {
    // Lets the helpers that finished meanwhile report first.
    await new Promise(setImmediate);
    pool.isGrowing = false;
    const [first] = pool.waiting;
    const patienceMs = pool.helpers.size < availableParallelism() ? PATIENCE_MS : CROWDED_PATIENCE_MS;
    if (first && performance.now() - first.since >= patienceMs) pool.waiting.shift()?.take();
    if (pool.waiting.length > 0) growWhileNeeded(pool);
  }, PATIENCE_MS);
}

async function takeHelper(program: HelperProgram): Promise<Helper> {
  const key = JSON.stringify(program);
  const pool: Pool = pools.get(key) ?? { key, helpers: new Set(), idle: new Set(), waiting: [], isGrowing: false };
  let helper = [...pool.idle].find((each) => pool.idle.delete(each));
  if (!helper && pool.helpers.size > 0) {
    helper = await new Promise((take) => {
      pool.waiting.push({ since: performance.now(), take });
      growWhileNeeded(pool);
    });
  }
  return helper ?? new Helper(pool, program);
}

export async function* askHelper(program: HelperProgram, request: Request): Answer {
  return yield* (await takeHelper(program)).ask(request);
}
