// What an owner and its supervisor process say to each other.

export interface SpawnRequest {
  file: string;
  args: string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  /** Written to the child's stdin, which is then closed. */
  stdin?: string;
  /** Leaves stdin open for `write`. */
  keepStdinOpen?: boolean;
  /** Unique among live children: every process that has it in its environment is ended with this child. */
  marker: string;
  /** A stop begins with SIGINT to the child alone, for a program that reports its spend only then. */
  interruptFirst?: boolean;
  /** `file` only starts the real child and waits for it, so that SIGINT is for the child of `file`. */
  isWrapper?: boolean;
  /** A folder that the owner removes afterwards. If the owner dies first, the supervisor does. */
  tempDir?: string;
}

export type StreamName = 'stdout' | 'stderr';

export interface Exit {
  /** Null if a signal ended the child, or if there is a `failure`. */
  code: number | null;
  signal?: string;
  /** The child could not start (`code` is the system's, such as ENOENT), or `SUPERVISOR_LOST`. */
  failure?: { code: string; message: string };
  /** A stop reached the child before it ended by itself. */
  stopped: boolean;
  /** Processes that could not be ended, such as those of another user. */
  survivors: number[];
}

export const SUPERVISOR_LOST = 'SUPERVISOR_LOST';

export type SupervisorRequest = { id: number } & (
  | { type: 'spawn'; request: SpawnRequest }
  /** A child to start only if the owner dies, and to stop after that time. */
  | { type: 'spawn-if-orphaned'; request: SpawnRequest; timeoutMs: number }
  | { type: 'write'; text: string }
  | { type: 'end-input' }
  /** The owner has taken this much output, so as much again may be sent. */
  | { type: 'taken'; length: number }
  | { type: 'stop' }
);

export type Report = { id: number } & (
  | { type: 'started'; pid: number }
  | { type: 'output'; stream: StreamName; text: string }
  /** The child has exited with 0, but processes that it started are still being ended. */
  | { type: 'succeeded' }
  | { type: 'ended'; exit: Exit }
);
