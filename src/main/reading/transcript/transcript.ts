// Reads transcript files by page, in bounded memory however long a line or the file is.
import { type FileHandle, open } from 'node:fs/promises';
import { withCommas } from '../../../shared/format.ts';
import { ignoringErrors } from '../../../shared/problem.ts';
import type { TranscriptPage, TranscriptRecord } from '../../../shared/transcript.ts';
import { transcriptFile } from '../../storage/data-folder.ts';
import type { Engine } from '../../storage/engine.ts';

const CHUNK_BYTES = 128 * 1024;
const MAX_LINE_BYTES = 1024 * 1024;
const SHOWN_OF_LONG_LINE = 16 * 1024;
const NEWLINE = 0x0a;
// The writer puts `type` first, so that raw lines can be skipped without being parsed.
const RAW_PREFIX = Buffer.from('{"type":"raw"');
// Within a record's text the quotes are escaped, so no agent can print this.
const ATTEMPT_PREFIX = '{"type":"attempt"';
const LONGEST_HEADING = 100;

/** Forward from an offset or from the start of an attempt, the page that ends at an offset, or the last page. */
type TranscriptCursor = { after: number } | { attempt: number } | { before: number } | 'tail';

export async function readTranscript(
  engine: Engine,
  runId: string,
  leafId: string,
  cursor: TranscriptCursor,
  raw = false,
): Promise<TranscriptPage> {
  await using file = await open(transcriptFile(engine.home, runId, leafId)).catch(() => undefined);
  if (!file) return { records: [], offsets: [], start: 0, end: 0, size: 0 };
  const { size } = await file.stat();
  if (cursor !== 'tail' && !('before' in cursor)) {
    const start = 'after' in cursor ? cursor.after : await attemptStart(file, size, cursor.attempt);
    return { ...(await readLines(file, start, size, CHUNK_BYTES, raw)), start, size };
  }
  const end = await lineStart(file, cursor === 'tail' ? size : Math.min(cursor.before, size));
  const page: TranscriptPage = { records: [], offsets: [], start: end, end, size };
  while (page.records.length === 0 && page.start > 0) {
    const start = await lineStart(file, Math.max(0, page.start - CHUNK_BYTES));
    const { records, offsets } = await readLines(file, start, page.start, Infinity, raw);
    Object.assign(page, { records, offsets, start });
  }
  return page;
}

/** Where an attempt begins. One that recorded nothing begins where the next does, or at the end. */
async function attemptStart(file: FileHandle, size: number, number: number): Promise<number> {
  if (number === 1) return 0;
  // Chunks overlap, so that a heading on a boundary is whole in one of them.
  for (let from = 0; from < size; from += CHUNK_BYTES) {
    const chunk = await readBytes(file, from, Math.min(size, from + CHUNK_BYTES + LONGEST_HEADING));
    for (let at = chunk.indexOf(ATTEMPT_PREFIX); at >= 0; at = chunk.indexOf(ATTEMPT_PREFIX, at + 1)) {
      const heading = parseRecord(chunk.toString('utf8', at, chunk.indexOf(NEWLINE, at)));
      if (heading?.type === 'attempt' && heading.number >= number) return from + at;
    }
  }
  return lineStart(file, size);
}

async function readBytes(file: FileHandle, from: number, to: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(to - from), 0, to - from, from);
  return buffer.subarray(0, bytesRead);
}

/** Where the line that holds `offset` begins. */
async function lineStart(file: FileHandle, offset: number): Promise<number> {
  for (let to = offset; to > 0; to -= CHUNK_BYTES) {
    const from = Math.max(0, to - CHUNK_BYTES);
    const index = (await readBytes(file, from, to)).lastIndexOf(NEWLINE);
    if (index >= 0) return from + index + 1;
  }
  return 0;
}

/** The whole lines from `from`, up to `to` or until `enough` bytes are behind. */
async function readLines(
  file: FileHandle,
  from: number,
  to: number,
  enough: number,
  raw: boolean,
): Promise<Pick<TranscriptPage, 'records' | 'offsets' | 'end'>> {
  const records: TranscriptRecord[] = [];
  const offsets: number[] = [];
  let end = from;
  let head: Buffer[] = [];
  for (let position = from; position < to && end - from < enough; position += CHUNK_BYTES) {
    const chunk = await readBytes(file, position, Math.min(to, position + CHUNK_BYTES));
    let begin = 0;
    for (let index = chunk.indexOf(NEWLINE); index >= 0; index = chunk.indexOf(NEWLINE, begin)) {
      const rest = chunk.subarray(begin, index);
      const record = toRecord(head.length > 0 ? Buffer.concat([...head, rest]) : rest, position + index - end, raw);
      if (record) {
        records.push(record);
        offsets.push(end);
      }
      [head, begin, end] = [[], index + 1, position + index + 1];
    }
    if (position - end < MAX_LINE_BYTES) head.push(chunk.subarray(begin));
  }
  return { records, offsets, end };
}

function toRecord(line: Buffer, length: number, raw: boolean): TranscriptRecord | undefined {
  const isRaw = line.subarray(0, RAW_PREFIX.length).equals(RAW_PREFIX);
  if (isRaw && !raw) return undefined;
  if (length <= MAX_LINE_BYTES) return parseRecord(line.toString());
  if (!isRaw) return undefined;
  const text = `${line.toString('utf8', 0, SHOWN_OF_LONG_LINE)}… (${withCommas(length)} bytes in the file)`;
  return { type: 'raw', at: 0, text };
}

/** Undefined for a line that a crash cut short. */
function parseRecord(line: string): TranscriptRecord | undefined {
  return ignoringErrors(() => JSON.parse(line));
}

/** Everything that one attempt recorded, with lines whole. */
export async function* attemptRecords(path: string, attempt: number): AsyncGenerator<TranscriptRecord> {
  await using file = await open(path).catch(() => undefined);
  let current = 0;
  for await (const line of file?.readLines({ autoClose: false }) ?? []) {
    const record = parseRecord(line);
    if (record?.type === 'attempt') current = record.number;
    else if (record && current === attempt) yield record;
  }
}

/** Every page of a transcript from the offset `from`, as far as it had been written when the first was read. */
export async function* transcriptPages(
  engine: Engine,
  runId: string,
  leafId: string,
  raw: boolean,
  from = 0,
): AsyncGenerator<TranscriptPage> {
  for (let after = from, size = Infinity; after < size; ) {
    const page = await readTranscript(engine, runId, leafId, { after }, raw);
    if (page.end <= after) return;
    yield page;
    [after, size] = [page.end, Math.min(size, page.size)];
  }
}
