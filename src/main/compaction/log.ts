// logs/compaction.log: JSON lines that say what the hook saw. They hold no argument or output of any call.
import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CONFIDENCES, type Detection, HOSTS } from '../../shared/compaction.ts';
import { type Fields, fieldsOf, stringsIn } from '../../shared/json.ts';
import { hasCode } from '../../shared/problem.ts';
import { timeOf } from './session/fields.ts';
import { chunksOf, linesOf, parseObject } from './session/json-lines.ts';

/** A full log becomes compaction.log.1, in place of the one before. */
const LONGEST_LOG = 512 * 1024;

type LogEvent =
  | 'session_scan_start'
  | 'session_scan_messages_fetched'
  | 'session_scan_tool_found'
  | 'session_scan_complete'
  | 'confidence_boost_from_session_scan'
  | 'final_swarm_detection';

function logFile(home: string): string {
  return join(home, 'logs', 'compaction.log');
}

export function writeLog(home: string, event: LogEvent, fields: Fields): void {
  const file = logFile(home);
  const line = `${JSON.stringify({ time: new Date().toISOString(), event, ...fields })}\n`;
  try {
    const size = statSync(file, { throwIfNoEntry: false })?.size;
    if (size === undefined) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    else if (size + Buffer.byteLength(line) > LONGEST_LOG) renameSync(file, `${file}.1`);
    appendFileSync(file, line, { mode: 0o600 });
  } catch {
    // The brief matters more than the record of it.
  }
}

/** A project's latest, newest first. */
export async function readDetections(home: string, project: string, limit: number): Promise<Detection[]> {
  const detections: Detection[] = [];
  for (const file of [`${logFile(home)}.1`, logFile(home)]) {
    try {
      for await (const line of linesOf(chunksOf(file))) {
        const fields = fieldsOf(parseObject(line.toString()));
        const confidence = CONFIDENCES.find((level) => level === fields.confidence);
        const at = timeOf(fields.time);
        if (fields.event !== 'final_swarm_detection' || fields.project !== project || !confidence || !at) continue;
        const reasons = stringsIn(fields.reasons);
        detections.push({ at, host: HOSTS.find((host) => host === fields.host), confidence, reasons });
      }
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error;
    }
  }
  return detections.slice(-limit).reverse();
}
