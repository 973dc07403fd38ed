import type { Fields } from '../../shared/json.ts';
import type { Problem } from '../../shared/problem.ts';
import type { Lack } from '../../shared/run/model/events.ts';
import type { ModelCost, Payer, Spend } from '../../shared/spend.ts';
import type { TranscriptEntry } from '../../shared/transcript.ts';
import type { FenceRules } from '../process/fence-rules.ts';
import type { CallOutcome, CallPlace } from './call.ts';
import type { Pricer } from './prices.ts';
import type { Reply } from './short-command.ts';

/** How to start a call. */
export interface Launch {
  file: string;
  args: string[];
  stdin: string;
  /** Added to the task's environment. */
  env: Record<string, string>;
  /** Contents by path, to be written first. With any value here, `tempDir` exists for the length of the call. */
  files?: Record<string, string>;
  /** Folders that the CLI makes for itself and leaves behind, empty, when it is killed. */
  litter?: string[];
  interruptFirst?: boolean;
  /** Where that is known beforehand. */
  payer?: Payer;
  /** What this CLI adds to the fence's rules. `state` stays open even inside the repository, and `open` does not. */
  fence?: Pick<FenceRules, 'home'> & { state: string[]; open?: string[]; closed?: string[] };
}

/** What is known of a launch before its command is. */
export interface Surroundings {
  tempDir: string;
  /** The task's environment, with its agent's. */
  env: Record<string, string>;
  isFenced: boolean;
}

export interface Warning {
  kind: 'warning';
  message: string;
  lacks?: Lack;
}

/** What a line of output means, beyond its effect on the parser's progress. */
export type Finding =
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
  /** The CLI is doing something other than what was asked, and must be stopped. */
  astray?: boolean;
}

export type Failure = { problem: Problem } & Pick<
  CallOutcome,
  'retryAt' | 'sessionLost' | 'sessionRefused' | 'isOwnLimit'
>;

/** How a process ended by itself. */
export interface Ending {
  code: number | null;
  signal?: string;
  /** The last of what it printed that was not an event. */
  tail: string;
  stderrTail: string;
  /** Some of its output, from the first line that speaks of an error. */
  firstError?: string;
}

export interface Parser {
  /** Takes a line of stdout for the format `events`, and any piece of it for `text`. */
  parse(text: string): Finding[];
  progress(): Progress;
  /** Judges a process that ended with neither an answer nor a failure. Nothing means success. */
  judge(ending: Ending): Failure | undefined;
  /** Catches up with what the CLI writes elsewhere than to stdout. Called before launch, now and then, and at the end. */
  refresh?(): Promise<Finding[]>;
  /** For a CLI that is talked to while it runs. Resolves when there is no more to say, and the process is then ended. */
  converse?(channel: Channel): Promise<void>;
}

/** The way to a running CLI. What it prints comes through `parse`. */
export interface Channel {
  place: CallPlace;
  /** The program and its arguments. */
  argv: string[];
  /** The call is to stop. The CLI has a moment to end its turn before it is killed. */
  stop: AbortSignal;
  /** All of its output has been parsed. */
  gone: Promise<void>;
  /** Writes a line to its stdin. The transcript and `parse` get it as `{"sent": message}`. */
  send(message: object): void;
  note(finding: Finding): void;
  /** Runs another program to its end, in the same folder and environment. */
  runAside(argv: string[]): Promise<Reply>;
}

/** What a parser knows of its call's surroundings. */
export interface Setting {
  root: string;
  env: Record<string, string>;
  /** Sets this call's entry ids apart from those of earlier attempts in the same transcript. */
  idPrefix: string;
  price: Pricer;
  stateFolder: string;
  /** For a call of the past: when it began, and the length of its prompt. */
  past?: { startedAt: number; promptLength: number };
}

/** An argv builder and a parser for one call. It never spawns, so recorded output tests it. */
export interface Adapter {
  format: 'events' | 'text';
  /** The prompt or the command, for the transcript. */
  prompt: string;
  /** The CLI confines its commands itself, which cannot be done inside every fence. */
  hasSandbox?: boolean;
  /** Where the CLI keeps its sessions. */
  stateFolder?(env: Record<string, string>): string;
  launch(place: CallPlace, surroundings: Surroundings): Launch;
  /** Where an event holds a piece of streamed text. `between`: it can come between two pieces of one text. */
  pieceOf?(event: Fields): { holder: Fields; key: string } | 'between' | undefined;
  /** The cause of a tool's failure, if its output shows that the CLI's own settings were in the way. */
  explain?(output: string): Warning | undefined;
  createParser(setting: Setting): Parser;
}
