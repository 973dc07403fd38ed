import type { Agent } from '../../../shared/agents/agent.ts';
import type { HarnessSettings } from '../../../shared/agents/harness-info.ts';
import type { Fields } from '../../../shared/json.ts';
import type { Problem } from '../../../shared/problem.ts';
import type { Lack } from '../../../shared/run/model/events.ts';
import type { ModelCost, Payer, Spend } from '../../../shared/spend.ts';
import type { TranscriptEntry } from '../../../shared/transcript.ts';
import type { FenceRules } from '../../process/fence-rules.ts';
import type { AgentCall, CallOutcome, CallPlace, Env } from './call.ts';
import type { CommandResult } from './short-command.ts';

/** How to start a call. */
export interface Launch {
  file: string;
  args: string[];
  stdin: string;
  /** Added to the task's environment. */
  env: Env;
  /** Files to write before the launch, by path. If this is set, even to {}, `tempDir` exists during the call. */
  files?: Record<string, string | Buffer>;
  /** Folders that the CLI makes for itself and leaves behind, empty, when it is killed. */
  leftovers?: string[];
  interruptFirst?: boolean;
  /** Whose account pays, if that is known before the launch. */
  payer?: Payer;
  /** This CLI's own fence rules. `state` is always writable, `open` only outside the repository. */
  fence?: Pick<FenceRules, 'home'> & { state: string[]; open?: string[]; closed?: string[] };
}

/** What an adapter needs to build its command. */
export interface LaunchContext {
  tempDir: string;
  /** The task's environment, with its agent's. */
  env: Env;
  isFenced: boolean;
}

export interface Warning {
  kind: 'warning';
  message: string;
  lacks?: Lack;
}

/** What a parser emits for a line of output. */
export type ParserEvent =
  | TranscriptEntry
  | Warning
  /** What a command printed as it failed, where the CLI has no event for that. */
  | { kind: 'failed_output'; text: string }
  /** The CLI waits out a rate limit or an outage by itself. */
  | { kind: 'wait'; ms: number };

/** What is known of a call at any moment. */
export interface Progress {
  /** The answer, or what has been said so far. */
  text: string;
  /** The CLI has given its successful final result, so how its process ends no longer matters. */
  answered: boolean;
  /** The model has given its answer, though the CLI may not have said so yet. */
  closing: boolean;
  sessionId?: string;
  /** Absent if a model may have been called and no usage is known. */
  spend?: Spend;
  costs?: ModelCost[];
  payer?: Payer;
  /** The CLI has said that it failed. */
  failure?: Failure;
  /** The call has failed while the CLI is still running, so its process must be stopped. */
  mustStop?: boolean;
}

export type Failure = { problem: Problem } & Pick<
  CallOutcome,
  'retryAt' | 'sessionLost' | 'sessionRefused' | 'isOwnLimit'
>;

/** How a process ended by itself. */
export interface ProcessEnd {
  code: number | null;
  signal?: string;
  /** The end of its output, leaving out JSON events. */
  tail: string;
  stderrTail: string;
  /** Some of its output, from the first line that mentions an error. */
  firstError?: string;
}

export interface Parser {
  /** Takes a line of stdout for the format `events`, and any piece of it for `text`. */
  parse(text: string): ParserEvent[];
  progress(): Progress;
  /** Classifies an exit that came with neither an answer nor a reported failure. Undefined means success. */
  classifyExit(ending: ProcessEnd): Failure | undefined;
  /** Reads what the CLI has added to its session files. Called before launch, periodically, and at the end. */
  refresh?(): Promise<ParserEvent[]>;
  /** For a CLI with a two-way protocol. Resolves when the exchange is over, and the process is then ended. */
  converse?(channel: Channel): Promise<void>;
}

/** The connection to a running CLI. What it prints comes through `parse`. */
export interface Channel {
  place: CallPlace;
  /** The program and its arguments. */
  argv: string[];
  /** The call is to stop. The CLI has a moment to end its turn before it is killed. */
  stop: AbortSignal;
  /** Resolves once the process has exited and all of its output has been parsed. */
  closed: Promise<void>;
  /** Writes a line to its stdin. The transcript and `parse` get it as `{"sent": message}`. */
  send(message: object): void;
  note(parsed: ParserEvent): void;
  /** Runs another program to its end, in the same folder and environment. */
  runCommand(argv: string[]): Promise<CommandResult>;
}

/** What affects the price of some tokens, besides their number. */
export interface Use {
  model?: string;
  /** How many of the input tokens were written to the cache. */
  cacheWrites?: number;
  /** The cost that the CLI reported. */
  usd?: number;
  /** The tokens are a sum over several requests, so the higher rate for a long context must not apply. */
  isTotal?: boolean;
}

export type Pricer = (tokens: Spend, use?: Use) => Spend;

/** What a parser needs besides the call itself. */
export interface ParserContext {
  root: string;
  env: Env;
  /** Sets this call's entry ids apart from those of earlier attempts in the same transcript. */
  idPrefix: string;
  price: Pricer;
  stateFolder: string;
  /** Set when replaying a transcript: when the call began, and the length of its prompt. */
  past?: { startedAt: number; promptLength: number };
}

/** An argv builder and a parser for one call. It never spawns, so recorded output tests it. */
export interface Adapter {
  format: 'events' | 'text';
  /** The prompt or the command, for the transcript. */
  prompt: string;
  /** The CLI confines its commands itself, which some fences do not allow inside them. */
  hasSandbox?: boolean;
  /** Where the CLI keeps its sessions. */
  stateFolder?(env: Env): string;
  launch(place: CallPlace, context: LaunchContext): Launch;
  /** Locates the streamed text in an event, for masking. `between`: the event has none and does not end the text. */
  textDeltaOf?(event: Fields): { holder: Fields; key: string } | 'between' | undefined;
  /** The cause of a tool's failure, if its output shows that the CLI's own settings were in the way. */
  explain?(output: string): Warning | undefined;
  createParser(context: ParserContext): Parser;
}

/** Asks a CLI whose account it uses. Undefined means logged out. `ask` runs it with these arguments. */
export type LoginCheck = (
  ask: (args: string[], env?: Env) => Promise<CommandResult>,
  agent: Agent,
  env: Env,
) => Promise<{ payer?: Payer; warning?: string } | undefined>;

/** How to run one harness. What needs no process or file is in its `HarnessInfo`. */
export interface Driver {
  adapter(call: AgentCall): Adapter;
  /** A `LoginCheck` runs once `--version` has worked. */
  healthCheck: 'find-program' | 'open-session' | LoginCheck;
  /** Where the CLI keeps a session, if copying those files to another machine lets it go on there. */
  sessionFiles?(env: Env, id: string): { folder: string; globs: string[] };
  /** Whether an agent that is not read-only lets its model run commands outside any sandbox of the CLI's own. */
  runsUnconfined(agent: HarnessSettings): boolean;
}
