import { Readable } from 'node:stream';
import { execa } from 'execa';
import { FanfoldError } from '../../shared/problem.ts';
import { diskFull, hasCode } from './disk.ts';
import { splitFields } from './paths.ts';

type Env = Record<string, string>;

export interface GitOptions {
  cwd?: string;
  env?: Env;
  config?: Env;
  input?: string | Buffer | AsyncIterable<Buffer>;
  /** Exit statuses that are answers, besides 0. */
  allow?: number[];
}

export const IDENTITY = { name: 'Fanfold', email: 'fanfold@localhost' };

/** These say where git and the user's settings are. Every other `GIT_*` could point it at another repository. */
const KEPT = new Set(['GIT_EXEC_PATH', 'GIT_CONFIG_GLOBAL', 'GIT_CONFIG_SYSTEM', 'GIT_CONFIG_NOSYSTEM']);

function inheritedEnv(): Env {
  const env: Env = {};
  for (const [name, value] of Object.entries(process.env)) {
    const dropped = name === 'ELECTRON_RUN_AS_NODE' || (name.startsWith('GIT_') && !KEPT.has(name));
    if (value !== undefined && !dropped) env[name] = value;
  }
  return { ...env, LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1', GIT_TERMINAL_PROMPT: '0' };
}

/** Settings as variables, which unlike `-c` can carry any key. */
function configEnv(config: Env): Env {
  const entries = Object.entries(config);
  const env: Env = { GIT_CONFIG_COUNT: String(entries.length) };
  entries.forEach(([key, value], at) => {
    env[`GIT_CONFIG_KEY_${at}`] = key;
    env[`GIT_CONFIG_VALUE_${at}`] = value;
  });
  return env;
}

const INERT = { 'core.fsmonitor': 'false', 'core.hooksPath': '/dev/null' };

const SEALED = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_ATTR_NOSYSTEM: '1',
  GIT_DEFAULT_REF_FORMAT: 'files',
  GIT_AUTHOR_NAME: IDENTITY.name,
  GIT_AUTHOR_EMAIL: IDENTITY.email,
  GIT_COMMITTER_NAME: IDENTITY.name,
  GIT_COMMITTER_EMAIL: IDENTITY.email,
};

export function gitMissing(cause: unknown): FanfoldError {
  return new FanfoldError('git', {
    message: 'git was not found on PATH.',
    next: 'Install git 2.38 or later, then try again.',
    cause,
  });
}

/** One way to call git: an environment, a folder and settings. Never a shell. */
export class Git {
  readonly #options: GitOptions;

  private constructor(options: GitOptions) {
    this.#options = options;
  }

  /** In the user's repository, with their settings, but with no hook, no monitor and no optional write. */
  static user(cwd: string): Git {
    return new Git({ cwd, config: INERT });
  }

  /** In a repository of ours, blind to the user's settings. */
  static sealed(gitDir: string): Git {
    return new Git({ cwd: gitDir, env: { ...SEALED, GIT_DIR: gitDir }, config: INERT });
  }

  with(options: GitOptions): Git {
    const { env, config } = this.#options;
    return new Git({
      ...this.#options,
      ...options,
      env: { ...env, ...options.env },
      config: { ...config, ...options.config },
    });
  }

  withIndex(file: string): Git {
    return this.with({ env: { GIT_INDEX_FILE: file } });
  }

  inFolder(dir: string): Git {
    return this.with({ cwd: dir, env: { GIT_WORK_TREE: dir } });
  }

  get env(): Env {
    return { ...inheritedEnv(), ...this.#options.env, ...configEnv(this.#options.config ?? {}) };
  }

  async run(args: string[], options: GitOptions = {}): Promise<{ output: Buffer; status: number }> {
    const { finished } = this.with(options).#start(args, true);
    const { stdout, exitCode = 0 } = await finished;
    const bytes = stdout ?? new Uint8Array();
    return { output: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), status: exitCode };
  }

  async bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    return (await this.run(args, options)).output;
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  async fields(args: string[], options?: GitOptions): Promise<string[]> {
    return splitFields(await this.bytes(args, options));
  }

  /** The output as it comes, for what may not fit in memory. */
  async *stream(args: string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
    const { child, finished } = this.with(options).#start(args, false);
    const settled = finished.catch(() => undefined);
    try {
      yield* child.stdout;
      await finished;
    } finally {
      child.kill();
      await settled;
    }
  }

  #start(args: string[], buffer: boolean) {
    const { cwd, input, allow = [] } = this.#options;
    const child = execa('git', args, {
      cwd,
      env: this.env,
      extendEnv: false,
      ...(input === undefined
        ? { stdin: 'ignore' }
        : { input: typeof input === 'string' || Buffer.isBuffer(input) ? input : Readable.from(input) }),
      encoding: 'buffer',
      buffer: { stdout: buffer, stderr: true },
      maxBuffer: 2 ** 30,
      stripFinalNewline: false,
      reject: false,
      // Ctrl-C goes to the whole process group, and must not cut short the capture of an agent's work.
      detached: process.platform !== 'win32',
    });
    const finished = child.then((result) => {
      if (!result.failed || allow.includes(result.exitCode ?? -1)) return result;
      const said = Buffer.from(result.stderr ?? []).toString();
      if (/No space left on device|quota exceeded|Out of diskspace/i.test(said)) throw diskFull(result);
      if (hasCode(result.cause, 'ENOENT') && String(result.cause).includes('spawn git')) throw gitMissing(result);
      const reason = result.originalMessage || said.trim().slice(-2000) || result.shortMessage;
      throw new FanfoldError('git', {
        message: `git ${args[0]} failed: ${reason}`,
        next: 'Fix what git reports, then try again.',
        cause: result,
      });
    });
    return { child, finished };
  }
}
