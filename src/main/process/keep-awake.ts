import { spawn } from 'node:child_process';
import { stayAwakeCommand } from './platform.ts';

/** Keeps the machine from going to sleep by itself. The helper ends when its input closes, so also if this process is killed. */
export async function keepAwakeUntil(end: Promise<unknown>, log: (text: string) => void): Promise<void> {
  const [file, ...args] = stayAwakeCommand();
  const helper = spawn(file, args, { stdio: ['pipe', 'ignore', 'ignore'], windowsHide: true });
  let isWanted = true;
  const gone = new Promise<string>((resolve) => {
    helper.on('error', (error) => resolve(error.message)).on('exit', (code) => resolve(`${file} exited with ${code}`));
  }).then((why) => isWanted && log(`the machine cannot be kept awake: ${why}`));
  await end.catch(() => undefined);
  isWanted = false;
  helper.stdin?.on('error', () => undefined).end();
  // It may still be waiting for the system to answer.
  helper.kill('SIGKILL');
  await gone;
}
