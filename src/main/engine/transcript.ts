// Reads transcript files by page, in bounded memory however long a line or the file is.
import { type FileHandle, open } from 'node:fs/promises';
import type { TranscriptPage, TranscriptRecord } from '../../shared/transcript.ts';
import { transcriptFile } from './data-folder.ts';
import type { Engine } from './engine.ts';

const CHUNK_BYTES = 256 * 1024;
const MAX_LINE_BYTES = 1024 * 1024;
const SHOWN_OF_LONG_LINE = 16 * 1024;
const NEWLINE = 0x0a;
// The writer puts `type` first, so that raw lines can be passed over without being parsed.
const RAW_PREFIX = Buffer.from('{"type":"raw"');

/** Forward from an offset, the page that ends at an offset, or the last page. */
export type TranscriptCursor = { after: number } | { before: number } | 'tail';

export async function readTranscript(
  engine: Engine,
  runId: string,
  leafId: string,
  cursor: TranscriptCursor,
  { raw = false }: { raw?: boolean } = {},
): Promise<TranscriptPage> {
  await using file = await open(transcriptFile(engine.home, runId, leafId)).catch(() => undefined);
  if (!file) return { records: [], start: 0, end: 0, size: 0 };
  const { size } = await file.stat();
  if (cursor !== 'tail' && 'after' in cursor) {
    return { ...(await readLines(file, cursor.after, size, CHUNK_BYTES, raw)), start: cursor.after, size };
  }
  const end = await lineStart(file, cursor === 'tail' ? size : Math.min(cursor.before, size));
  let [start, records]: [number, TranscriptRecord[]] = [end, []];
  while (records.length === 0 && start > 0) {
    const stop = start;
    start = await lineStart(file, Math.max(0, stop - CHUNK_BYTES));
    ({ records } = await readLines(file, start, stop, Infinity, raw));
  }
  return { records, start, end, size };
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
): Promise<Pick<TranscriptPage, 'records' | 'end'>> {
  const records: TranscriptRecord[] = [];
  let end = from;
  let head: Buffer[] = [];
  for (let position = from; position < to && end - from < enough; position += CHUNK_BYTES) {
    const chunk = await readBytes(file, position, Math.min(to, position + CHUNK_BYTES));
    let begin = 0;
    for (let index = chunk.indexOf(NEWLINE); index >= 0; index = chunk.indexOf(NEWLINE, begin)) {
      const record = toRecord(Buffer.concat([...head, chunk.subarray(begin, index)]), position + index - end, raw);
      if (record) records.push(record);
      [head, begin, end] = [[], index + 1, position + index + 1];
    }
    if (position - end < MAX_LINE_BYTES) head.push(chunk.subarray(begin));
  }
  return { records, end };
}

function toRecord(line: Buffer, length: number, raw: boolean): TranscriptRecord | undefined {
  const isRaw = line.subarray(0, RAW_PREFIX.length).equals(RAW_PREFIX);
  if (isRaw && !raw) return undefined;
  if (length <= MAX_LINE_BYTES) return parseRecord(line.toString());
  if (!isRaw) return undefined;
  const text = `${line.toString('utf8', 0, SHOWN_OF_LONG_LINE)}… (${length.toLocaleString('en-US')} bytes in the file)`;
  return { type: 'raw', at: 0, text };
}

function parseRecord(line: string): TranscriptRecord | undefined {
  try {
    return JSON.parse(line);
  } catch {
    // A crash cut this line short.
    return undefined;
  }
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
