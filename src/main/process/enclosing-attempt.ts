import { canReadMarkers } from './platform.ts';
import { MARKER_VARIABLE, processTable } from './process-table.ts';

/** The marker of the attempt that this process is part of. Codex clears an MCP server's environment, so ancestors count. */
export function enclosingAttempt(): string | undefined {
  if (process.env[MARKER_VARIABLE] || !canReadMarkers) return process.env[MARKER_VARIABLE];
  const seen = new Set<number>();
  for (let info = processTable.find(process.ppid); info && !seen.has(info.pid); info = processTable.find(info.parent)) {
    seen.add(info.pid);
    const reading = processTable.markerOf(info);
    if (reading !== 'starting' && reading.marker) return reading.marker;
  }
  return undefined;
}
