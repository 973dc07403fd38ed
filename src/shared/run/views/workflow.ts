// The types that a script is written against.
import type { Json, JsonObject } from '../../json.ts';
import type { Receipt } from './report.ts';

export interface CodeOptions {
  /** Default: `coder`, or with `continue_id` the agent whose session it is. */
  agent?: string;
  /** The task's name in the window and in reports. Default: made from the call itself. */
  label?: string;
  /** The folder to work in. Default: the folder that the run was started in. */
  workspace?: string;
  /** `worktree` gives the call its own clone and a patch. Default: in place. */
  isolation?: 'worktree' | 'none';
  /** JSON Schema for the answer, which becomes the receipt's `value`. */
  schema?: object;
  /** The `session_id` of an earlier receipt, to go on in that session. */
  continue_id?: string | null;
  reserve_tokens?: number;
  /** In seconds. */
  timeout?: number;
  /** With false, a failure gives `null` and a warning instead of a throw. */
  required?: boolean;
  /** Receipts whose code the call starts from. A `null` among them is passed over. */
  after?: Receipt<unknown> | null | readonly (Receipt<unknown> | null)[];
}

export interface Workflow {
  readonly runId: string;
  /** One agent call. On resume, a call that has finished gives its receipt again at no cost. */
  code<Value = Json>(prompt: string, options?: CodeOptions & { required?: true }): Promise<Receipt<Value>>;
  code<Value = Json>(prompt: string, options: CodeOptions): Promise<Receipt<Value> | null>;
  /** Runs the steps side by side and keeps their order. If one throws, the others finish first. */
  parallel<const Steps extends readonly (() => unknown)[]>(
    steps: Steps,
  ): Promise<{ -readonly [Index in keyof Steps]: Awaited<ReturnType<Steps[Index]>> }>;
  /** Names the group that the following calls are shown in. */
  phase(name: string): void;
}

/** A script's default export. What it returns, as JSON, is the run's `result`. */
export type Script<Args = JsonObject> = (wf: Workflow, args: Args) => unknown;
