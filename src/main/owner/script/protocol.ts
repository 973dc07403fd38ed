// What the engine and a script's process say to each other, as JSON lines on a socket.
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { type Json, type JsonObject, parseJson } from '../../../shared/json.ts';
import type { Problem } from '../../../shared/problem.ts';
import type { Receipt } from '../../../shared/run/views/report.ts';
import type { CodeRequest } from './workflow.ts';

export type ToScript =
  | { type: 'start'; file: string; args: JsonObject; runId: string }
  | { type: 'receipt'; id: number; receipt: Receipt | null }
  | { type: 'problem'; id: number; problem: Problem };

export type FromScript =
  | { type: 'code'; id: number; request: CodeRequest }
  | { type: 'returned'; result: Json }
  | { type: 'threw'; problem: Problem };

export function channel<In, Out>(socket: Socket, receive: (message: In) => void): (message: Out) => void {
  // The other side's end shows as its process exiting or the socket closing.
  const ignore = (): void => undefined;
  socket.on('error', ignore);
  createInterface({ input: socket, crlfDelay: Infinity })
    .on('error', ignore)
    .on('line', (line) => {
      // A line is cut short if the other side was killed in the middle of it.
      const message = parseJson(line);
      if (message !== undefined) receive(message as In);
    });
  return (message) => {
    // JSON leaves these two as they are, and readline takes them for line ends.
    socket.write(`${JSON.stringify(message).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`);
  };
}
