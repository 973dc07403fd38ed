// Opens a folder in another program. All that differs between platforms is here.
// The folder is the program's working directory and never one of its arguments, so its name cannot be misread.
import { once } from 'node:events';
import { execa } from 'execa';
import { FanfoldError } from '../../../shared/problem.ts';
import { quoted } from '../../harness/command.ts';
import { findExecutable, taskEnvironment } from '../../process/environment.ts';

type Program = [name: string, ...args: string[]];

const EDITORS = ['code', 'cursor', 'zed', 'codium', 'subl', 'idea'].map((name): Program => [name, '.']);

function terminals(preferred: string | undefined): Program[] {
  if (process.platform === 'darwin') return [['open', '-a', 'Terminal', '.']];
  if (process.platform === 'win32') return [['wt', '-d', '.']];
  const usual = ['x-terminal-emulator', 'gnome-terminal', 'konsole', 'xfce4-terminal', 'kitty', 'alacritty', 'xterm'];
  return [...(preferred ? [preferred] : []), ...usual].map((name) => [name]);
}

export async function openFolder(dir: string, kind: 'editor' | 'terminal'): Promise<void> {
  const env = await taskEnvironment();
  const programs = kind === 'editor' ? EDITORS : terminals(env.TERMINAL);
  for (const [name, ...args] of programs) {
    const file = await findExecutable(name, env.PATH);
    if (!file) continue;
    // It is the person's program now, and outlives the window.
    const child = execa(file, args, {
      cwd: dir,
      env,
      extendEnv: false,
      stdio: 'ignore',
      detached: true,
      reject: false,
    });
    child.nodeChildProcess.unref();
    await once(child.nodeChildProcess, 'spawn');
    return;
  }
  throw new FanfoldError('not_found', {
    message: `No ${kind} was found on PATH. Fanfold looked for ${programs.map(([name]) => name).join(', ')}.`,
    next: 'Copy the folder’s path and open it yourself.',
  });
}

/** A line for the person to paste into their shell, which on Windows is PowerShell. */
export function commandToPaste(dir: string, words: string[]): string {
  if (process.platform !== 'win32') return `cd ${quoted(dir)} && ${words.map(quoted).join(' ')}`;
  const literal = (word: string): string => `'${word.replace(/['‘’‚‛]/g, '$&$&')}'`;
  return `Set-Location -LiteralPath ${literal(dir)}; & ${words.map(literal).join(' ')}`;
}
