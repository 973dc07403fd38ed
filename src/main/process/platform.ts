// What differs between Linux, macOS and Windows. Other files ask here, by the name of the difference.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ignoringErrors } from '../../shared/problem.ts';
import { quoted } from '../../shared/shell-words.ts';

const isLinux = process.platform === 'linux';
const isWindows = process.platform === 'win32';

/** Where the list of processes comes from. */
export const processSource = isLinux ? 'proc' : isWindows ? 'cim' : 'ps';

/** Whether there is a /bin/sh. */
export const hasSystemShell = !isWindows;

/** Whether the system itself can start a script. Windows needs help with those, and with a .cmd file. */
export const startsScripts = !isWindows;

/** Whether a file has permission bits and an inode number, as git records them. */
export const hasFileModes = !isWindows;

export const canFlushFolders = !isWindows;

/** On Windows, a detached child would open a console window instead of a session. */
export const hasSessions = !isWindows;

/** Windows does not let one process read another's environment. */
export const canReadMarkers = !isWindows;

/** Whether a child whose output is a socket can open /dev/stdout. */
export const canReopenSockets = !isLinux;

/** What keeps a task's writes inside its clone. */
export const fenceProgram = isLinux ? 'bwrap' : process.platform === 'darwin' ? '/usr/bin/sandbox-exec' : undefined;

/** Options with which `cp` shares a file's blocks where the disk can. The copy belongs to whoever makes it. */
export const copyOptions =
  process.platform === 'darwin' ? ['-RPpc'] : ['-RP', '--preserve=mode,timestamps', '--reflink=auto'];

/** Options with which `cp` gives a file another's owner, access list and extended attributes, as far as it may. */
export const attributeOptions = isLinux ? ['--attributes-only', '--preserve=all'] : isWindows ? undefined : ['-p'];

export function shellCommand(command: string): { file: string; args: string[] } {
  // Git for Windows brings an `sh`, and commands are written for it.
  return { file: hasSystemShell ? '/bin/sh' : 'sh', args: ['-c', command] };
}

/** The file names under which a program may be installed. */
export function executableNames(name: string): string[] {
  if (!isWindows) return [name];
  const extensions = (process.env.PATHEXT ?? '.EXE;.CMD;.BAT').split(';');
  return [...extensions.map((extension) => name + extension), name];
}

/** Windows ignores the case of variable names and spells PATH as Path. */
export function variableName(name: string): string {
  return isWindows ? name.toUpperCase() : name;
}

export function loginShell(): string | undefined {
  return isWindows ? undefined : process.env.SHELL || undefined;
}

/** Where to listen for a process of this machine. `dir` is a private temporary folder. */
export function socketAddress(dir: string): string {
  return isWindows ? `\\\\.\\pipe\\${basename(dir)}` : join(dir, 'socket');
}

export function hasDisplay(): boolean {
  return !isLinux || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}

/** The commands to try, in turn, for a terminal in the working directory. */
export function terminals(preferred: string | undefined): [name: string, ...args: string[]][] {
  if (process.platform === 'darwin') return [['open', '-a', 'Terminal', '.']];
  if (isWindows) return [['wt', '-d', '.']];
  const usual = ['x-terminal-emulator', 'gnome-terminal', 'konsole', 'xfce4-terminal', 'kitty', 'alacritty', 'xterm'];
  return [...(preferred ? [preferred] : []), ...usual].map((name) => [name]);
}

/** A line for the person to paste into their shell, which on Windows is PowerShell. */
export function commandToPaste(dir: string, words: string[]): string {
  if (!isWindows) return `cd ${quoted(dir)} && ${words.map(quoted).join(' ')}`;
  const literal = (word: string): string => `'${word.replace(/['‘’‚‛]/g, '$&$&')}'`;
  return `Set-Location -LiteralPath ${literal(dir)}; & ${words.map(literal).join(' ')}`;
}

/** A command that keeps the machine awake until its input closes. */
export function stayAwakeCommand(): [name: string, ...args: string[]] {
  if (process.platform === 'darwin') return ['/usr/bin/caffeinate', '-i', '/bin/cat'];
  if (!isWindows) return ['systemd-inhibit', '--what=sleep', '--who=Fanfold', '--why=Agents are at work', 'cat'];
  const declared = `'[DllImport("kernel32.dll")] public static extern uint SetThreadExecutionState(uint flags);'`;
  // The flags are ES_CONTINUOUS and ES_SYSTEM_REQUIRED.
  const script = `(Add-Type -PassThru -Name Power -MemberDefinition ${declared})::SetThreadExecutionState(2147483649); [Console]::In.ReadToEnd()`;
  return ['powershell', '-NoProfile', '-EncodedCommand', Buffer.from(script, 'utf16le').toString('base64')];
}

/**
 * The descriptors that a child would inherit unasked. Chromium leaves many such on Linux, and a child that kept them would
 * keep the window's helper processes and sockets alive. On macOS, Node closes them itself.
 */
export function inheritedDescriptors(): number[] {
  const CLOSE_ON_EXEC = 0o2000000;
  if (!isLinux) return [];
  const limit = Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1] ?? Infinity);
  return readdirSync('/proc/self/fdinfo')
    .map(Number)
    .filter((fd) => {
      // Node needs as many free ones above it to put another in its place, or the child does not start at all.
      if (fd > limit / 2) return false;
      // It may have been closed since the listing.
      const info = ignoringErrors(() => readFileSync(`/proc/self/fdinfo/${fd}`, 'latin1'));
      const flags = info && /^flags:\s*(\d+)/m.exec(info)?.[1];
      return flags && (Number.parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
    });
}
