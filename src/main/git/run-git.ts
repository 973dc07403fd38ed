import { FanfoldError } from '../../shared/problem.ts';
import { pathForTools } from '../process/environment.ts';
import { runProgram } from '../process/run-program.ts';
import { diskFull, isDiskFullError } from './disk.ts';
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

const MOST_OUTPUT_BYTES = 2 ** 30;

export const IDENTITY = { name: 'Fanfold', email: 'fanfold@localhost' };

/** These say where git and the user's settings are. Every other `GIT_*` could point it at another repository. */
const KEPT = new Set(['GIT_EXEC_PATH', 'GIT_CONFIG_GLOBAL', 'GIT_CONFIG_SYSTEM', 'GIT_CONFIG_NOSYSTEM']);

async function inheritedEnv(): Promise<Env> {
  const env: Env = {};
  for (const [name, value] of Object.entries(process.env)) {
    const dropped = name === 'ELECTRON_RUN_AS_NODE' || (name.startsWith('GIT_') && !KEPT.has(name));
    if (value !== undefined && !dropped) env[name] = value;
  }
  const PATH = await pathForTools();
  return {
    ...env,
    ...(PATH && { PATH }),
    LC_ALL: 'C',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_NO_LAZY_FETCH: '1',
    GIT_TERMINAL_PROMPT: '0',
  };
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

/** Else, on a disk that ignores case, git would take `Button.ts` for the `button.ts` that it knows. */
export const EXACT_NAMES = { 'core.ignoreCase': 'false' };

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

/** One way to call git: an environment, a folder and settings. No argument is ever read as shell code. */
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
    return new Git({ cwd: gitDir, env: { ...SEALED, GIT_DIR: gitDir }, config: { ...INERT, ...EXACT_NAMES } });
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

  async env(): Promise<Env> {
    return { ...(await inheritedEnv()), ...this.#options.env, ...configEnv(this.#options.config ?? {}) };
  }

  async run(args: string[], options?: GitOptions): Promise<{ output: Buffer; status: number }> {
    const running = this.stream(args, options);
    const chunks: Buffer[] = [];
    for (let size = 0; size <= MOST_OUTPUT_BYTES; ) {
      const { done, value } = await running.next();
      if (done) return { output: Buffer.concat(chunks), status: value };
      chunks.push(value);
      size += value.length;
    }
    await running.return(0);
    throw new FanfoldError('git', { message: `git ${args[0]} printed more than 1 GiB, which is too much to hold.` });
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

  /** The output as it comes, for what may not fit in memory, and then the exit status. */
  async *stream(args: string[], options: GitOptions = {}): AsyncGenerator<Buffer, number> {
    const { cwd = '.', env, config = {}, input, allow = [] } = this.with(options).#options;
    const { status, stderr } = yield* runProgram({
      file: 'git',
      args,
      cwd,
      inherited: await inheritedEnv(),
      env: { ...env, ...configEnv(config) },
      input: typeof input === 'string' ? Buffer.from(input) : input,
    });
    if (status === 0 || allow.includes(status)) return status;
    const cause = new Error(stderr.trim().slice(-2000) || `exit status ${status}`);
    if (isDiskFullError(stderr, cwd)) throw diskFull(cause);
    if (status === 127 && stderr.includes('git: not found')) {
      const next = 'Install git 2.38 or later, then try again.';
      throw new FanfoldError('git', { message: 'git was not found on PATH.', next, cause });
    }
    throw new FanfoldError('git', {
      message: `git ${args[0]} failed: ${cause.message}`,
      next: 'Fix what git reports, then try again.',
      cause,
    });
  }
}
