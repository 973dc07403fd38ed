// The compaction hook, from a host's input to the context to put back.
import { join } from 'node:path';
import type { Confidence } from '../../shared/compaction.ts';
import { plural } from '../../shared/format.ts';
import type { Fields } from '../../shared/json.ts';
import { contextFor } from './brief.ts';
import { mergeConfidence } from './confidence.ts';
import { LONGEST_ERROR, nameIn } from './facts.ts';
import { writeLog } from './log.ts';
import { type Findings, type Scan, scanSession } from './scan.ts';
import { firstText, inline } from './session/fields.ts';
import { chunksOf, linesOf, parseObject } from './session/json-lines.ts';
import type { Message } from './session/message.ts';
import { readSession, type SessionReading } from './session/read-session.ts';
import { placeOf, readState, type State } from './state.ts';
import { TOOL_CLASSES } from './tools.ts';

const LONGEST_PAYLOAD = 64 * 1024;

export interface HookInput {
  payload: Fields;
  /** The lines after the payload. OpenCode has no transcript file, so its plugin sends the messages there. */
  rest: AsyncIterable<Buffer>;
}

export interface HookSettings {
  home: string;
  /** Where the chat works. */
  dir: string;
  now: number;
  sinceMs?: number;
  /** The chat is a task of a run, which must not be told to wait for that run. */
  isTask?: boolean;
}

/** What `--explain` prints. The field names are public. */
export interface Explanation {
  confidence: Confidence;
  state: Pick<State, 'confidence' | 'reasons'>;
  scan: Scan;
  parts: Findings['parts'];
  context: string;
}

const STATE_OF_A_TASK: State = {
  confidence: 'none',
  reasons: ['This chat is a task of a run, so the project’s records are not its concern.'],
  unread: [],
  runs: [],
  cells: [],
};

export async function detect(input: HookInput, settings: HookSettings): Promise<Explanation> {
  const { home, now, sinceMs = Infinity } = settings;
  const { project, folder } = placeOf(settings.dir);
  const log = (event: Parameters<typeof writeLog>[1], fields: Fields): void =>
    writeLog(home, event, { session_id: nameIn(input.payload.session_id), ...fields });

  log('session_scan_start', { project, since_ms: settings.sinceMs });
  const reading: SessionReading = { malformed: 0 };
  const { scan, parts, counts, strongest, facts } = await scanSession(messagesOf(input, reading), now - sinceMs);
  const error = reading.error && inline(reading.error, LONGEST_ERROR);
  if (error) scan.reasons.push(`The chat’s messages could not be read: ${error}.`);
  if (reading.malformed > 0) scan.reasons.push(`Skipped ${plural(reading.malformed, 'malformed line')}.`);
  log('session_scan_messages_fetched', { message_count: scan.messageCount, malformed: reading.malformed, error });
  for (const [tool, count] of counts) log('session_scan_tool_found', { tool, class: TOOL_CLASSES[tool], count });
  log('session_scan_complete', { swarm_detected: scan.swarmDetected, parts });

  const query = { file: join(home, 'journal.db'), project, named: [...facts.runs.keys()], now };
  const state = settings.isTask ? STATE_OF_A_TASK : await readState(folder, query);
  const confidence = mergeConfidence(state.confidence, strongest);
  if (confidence !== state.confidence)
    log('confidence_boost_from_session_scan', { from: state.confidence, to: confidence });
  const context = contextFor(confidence, facts, state);
  const reasons = [...scan.reasons, ...state.reasons];
  log('final_swarm_detection', { project, host: reading.host, confidence, reasons, characters: context.length });
  return { confidence, state: { confidence: state.confidence, reasons: state.reasons }, scan, parts, context };
}

function messagesOf({ payload, rest }: HookInput, reading: SessionReading): AsyncIterable<Message> | [] {
  if (payload.host === 'opencode') {
    reading.host = 'opencode';
    reading.error = firstText(payload.error);
    return readSession(rest, reading);
  }
  const transcript = firstText(payload.transcript_path);
  if (transcript) return readSession(linesOf(chunksOf(transcript)), reading);
  reading.error = 'the host named no transcript';
  return [];
}

/** A host sends the payload as one line, and a person may spread it over several. Anything else reads as empty. */
export async function readHookInput(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<HookInput> {
  const rest = linesOf(chunks);
  let text = '';
  while (text.length < LONGEST_PAYLOAD) {
    const next = await rest.next().catch(() => undefined);
    if (!next || next.done) break;
    text += next.value.toString();
    const payload = parseObject(text);
    if (payload) return { payload, rest };
  }
  return { payload: {}, rest };
}

/** Plain text suits every other event: Claude Code's PreCompact and OpenCode's plugin add it to the summary request. */
export function hookOutput(payload: Fields, context: string): string {
  if (context === '' || payload.hook_event_name !== 'SessionStart') return context;
  return JSON.stringify({ hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: context } });
}
