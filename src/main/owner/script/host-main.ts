// The process that a script file runs in. Its argument is the engine's socket.
import { register } from 'node:module';
import { connect } from 'node:net';
import { pathToFileURL } from 'node:url';
import { FanfoldError, fromProblem } from '../../../shared/problem.ts';
import type { Receipt } from '../../../shared/run/views/report.ts';
import { entryPath } from '../../process/package-paths.ts';
import type { Addresses } from './loader-main.ts';
import { channel, type FromScript, type ToScript } from './protocol.ts';
import { playScript, type SendCode, scriptProblem } from './workflow.ts';

// The script's own children must not inherit it.
delete process.env.ELECTRON_RUN_AS_NODE;

const waiting = new Map<number, PromiseWithResolvers<Receipt | null>>();
let calls = 0;
let ended = false;

const socket = connect(process.argv[2] ?? '');
const send = channel<ToScript, FromScript>(socket, (message) => {
  if (message.type === 'start') return void play(message).catch(fail);
  const call = waiting.get(message.id);
  waiting.delete(message.id);
  if (message.type === 'receipt') call?.resolve(message.receipt);
  else call?.reject(fromProblem(message.problem));
});
socket.on('close', () => process.exit());
process.on('uncaughtException', fail);

const sendCode: SendCode = (request) => {
  const call = Promise.withResolvers<Receipt | null>();
  calls += 1;
  waiting.set(calls, call);
  send({ type: 'code', id: calls, request });
  return call.promise;
};

async function play({ file, args, runId }: ToScript & { type: 'start' }): Promise<void> {
  const url = pathToFileURL(file).href;
  const data: Addresses = { script: url, library: pathToFileURL(entryPath('library')).href };
  register(pathToFileURL(entryPath('script-loader')), { data });
  const { default: script } = await import(url);
  if (typeof script !== 'function') {
    throw new FanfoldError('script', {
      message: `${file} has no function as its default export.`,
      next: 'Write `export default async function run(wf, args) { … }`.',
    });
  }
  end({ type: 'returned', result: await playScript(script, args, runId, sendCode) });
}

function fail(error: unknown): void {
  end({ type: 'threw', problem: scriptProblem(error) });
}

function end(message: FromScript): void {
  if (ended) return;
  ended = true;
  send(message);
  // Lets what the script printed reach the pipe first.
  process.stdout.write('', () => process.stderr.write('', () => socket.end()));
}
