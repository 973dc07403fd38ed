/**
 * What an agent did, in the same words for every harness. Texts are cut to a size that a pane can
 * hold; `omitted` counts the characters that only the raw record has.
 */
export type TranscriptEntry = { omitted?: number } & (
  | { kind: 'prompt'; text: string }
  /** With `partial`, a piece to append to the message `id`. Without it, that whole message. */
  | { kind: 'message'; id: string; text: string; partial?: true }
  | { kind: 'thinking'; text: string }
  /** `title` is the command, the path or the query. A later entry with the same `id` replaces it. */
  | { kind: 'tool'; id: string; action: ToolAction; name: string; title: string; detail?: string }
  /** `isCutOff`: the call ended first, so the tool may not have run, or only in part. */
  | { kind: 'tool_result'; id: string; ok: boolean; text: string; exitCode?: number; isCutOff?: true }
  /** A piece of what a command or a generic agent printed. Neighbouring pieces join. */
  | { kind: 'output'; stream: 'stdout' | 'stderr'; text: string }
  | { kind: 'notice'; level: 'info' | 'warning' | 'error'; text: string }
);

/** For `edit`, the entry's `detail` is diff lines that begin with `+`, `-`, a space, or `@` for a heading. */
export type ToolAction = 'run' | 'edit' | 'read' | 'search' | 'other';

/** A line of a leaf's transcript file. */
export type TranscriptRecord = { at: number } & (
  | { type: 'attempt'; number: number }
  /** The prompt's has `stateFolder`, where the CLI writes its usage, for recovery to find. */
  | { type: 'entry'; entry: TranscriptEntry; stateFolder?: string }
  /** A line that a CLI printed as an event, exactly. */
  | { type: 'raw'; text: string }
  /** The process ended. `answer` is there if it succeeded. */
  | { type: 'exit'; code: number | null; answer?: string }
);

/** A stretch of a transcript file. Offsets are bytes. */
export interface TranscriptPage {
  records: TranscriptRecord[];
  /** Where each of the records begins. */
  offsets: number[];
  start: number;
  /** Where to read on from. */
  end: number;
  /** The file's size, so `end < size` means that there is more. */
  size: number;
}

/** A place in a transcript: a record, and in printed output a line of that record. */
export interface TranscriptSpot {
  offset: number;
  line: number;
}

export interface TranscriptMatch extends TranscriptSpot {
  leafId: string;
}
