// Sets up, removes or looks for the compaction hook and the MCP server in a host's settings.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import { HOST_NAMES, type Host, type HostChange, type HostState } from '../../../shared/compaction.ts';
import { FanfoldError, notWritten, toProblem } from '../../../shared/problem.ts';
import { filesOf, type HostFiles, type Setting, stepsAfterInstall } from './hosts.ts';
import type { Launch, Part } from './parts.ts';
import {
  checkNotDangling,
  checkWritable,
  missingFolders,
  readSettings,
  removeEmptyFolders,
  type SettingsFile,
  targetOf,
  Unusable,
  writeSettings,
} from './settings-file.ts';
import {
  dropUndoRecord,
  layoutOf,
  readUndoRecord,
  type UndoRecord,
  withLayout,
  writeUndoRecord,
} from './undo-record.ts';

type Action = 'install' | 'remove';

interface Edit {
  part: keyof HostFiles;
  file: SettingsFile;
  text: string;
  /** For an install, the record to keep, if it is the first. For a removal, the one that was kept. */
  undo?: UndoRecord;
  /** The file to delete instead of writing the text. */
  toDelete?: string;
}

/** Both files are checked before either is written. */
export async function changeHost(setting: Setting, host: Host, action: Action): Promise<HostChange> {
  const edits = await editsFor(filesOf(host, setting), setting, action);
  const needed = edits.filter(isChange);
  const checks = setting.project ? [checkNotDangling, checkWritable] : [checkWritable];
  for (const { file } of needed)
    for (const check of checks) await explainingUnusable(file.path, () => check(file.path));
  // The records come first, so that an install that fails halfway can be removed too.
  if (action === 'install')
    for (const { file, undo } of needed) if (undo) await writeUndoRecord(setting.data, file.path, undo);
  for (const { file, text, toDelete } of needed) {
    await (toDelete ? rm(toDelete) : writeSettings({ ...file, text }, !setting.project)).catch((cause: unknown) => {
      throw notWritten(file.path, cause, 'Mend that and try again. No setting was lost.');
    });
  }
  if (action === 'remove') {
    await removeEmptyFolders(edits.flatMap(({ undo }) => undo?.madeFolders ?? []));
    for (const { file } of edits) await dropUndoRecord(setting.data, file.path);
  }
  const afterRemoval = needed.length > 0 ? [`Restart ${HOST_NAMES[host]}.`] : [];
  return {
    host,
    scope: setting.project ? 'project' : 'user',
    files: edits.map((edit) => ({ part: edit.part, path: edit.file.path, changed: isChange(edit) })),
    next: action === 'install' ? stepsAfterInstall(host, Boolean(setting.project)) : afterRemoval,
  };
}

export async function hostState(setting: Setting, host: Host): Promise<HostState> {
  const hostFiles = filesOf(host, setting);
  const files = { hook: hostFiles.hook.path, mcp: hostFiles.mcp.path };
  const wouldChange = async (action: Action): Promise<boolean> =>
    (await editsFor(hostFiles, setting, action)).some(isChange);
  try {
    if (!(await wouldChange('install'))) return { host, files, status: 'installed' };
    return { host, files, status: (await wouldChange('remove')) ? 'stale' : 'absent' };
  } catch (error) {
    return { host, files, status: 'unreadable', problem: toProblem(error) };
  }
}

function isChange({ file, text }: Edit): boolean {
  return text !== file.text;
}

async function editsFor(files: HostFiles, setting: Setting, action: Action): Promise<Edit[]> {
  const installed = await explainingUnusable(files.mcp.path, async () => {
    const { text } = await readSettings(files.mcp.path);
    // Only a runtime that this very Fanfold was installed with is known to suit it.
    return text.includes(JSON.stringify(setting.launcher).slice(1, -1)) ? files.mcp.part.runtimeIn?.(text) : undefined;
  });
  const launch = launchOf(setting, installed);
  const editOf = (name: keyof HostFiles): Promise<Edit> =>
    explainingUnusable(files[name].path, async () => {
      const { path, part } = files[name];
      const file = await readSettings(path);
      const edit = action === 'install' ? addition(part, file, launch) : removal(part, file, setting.data);
      return { part: name, file, ...(await edit) };
    });
  return [await editOf('hook'), await editOf('mcp')];
}

type Outcome = Omit<Edit, 'part' | 'file'>;

async function addition(part: Part, file: SettingsFile, launch: Launch): Promise<Outcome> {
  const text = part.add(file.text, launch);
  // An install over an earlier one keeps the earlier one's record.
  if (part.remove(file.text) !== file.text) return { text };
  const target = await targetOf(file.path);
  const parents = part.parentsIn?.(file.text) ?? 0;
  const undo = {
    madeFile: existsSync(target) ? undefined : target,
    madeFolders: missingFolders(target),
    parents,
    layout: layoutOf(part.remove(text, parents), file.text),
  };
  return { text, undo };
}

/** With no record, whatever is around the entry may be the person's, so it stays. */
async function removal(part: Part, file: SettingsFile, data: string): Promise<Outcome> {
  const undo = await readUndoRecord(data, file.path);
  const stripped = part.remove(file.text, undo?.parents ?? Infinity);
  if (stripped === file.text) return { text: stripped, undo };
  const target = await targetOf(file.path);
  const wasMade = undo ? undo.madeFile === target : part.isWholeFile && target === file.path;
  const isEmpty = /^\s*(\{\})?\s*$/.test(stripped);
  const text = undo ? withLayout(stripped, undo.layout) : stripped;
  return { text, undo, toDelete: wasMade && isEmpty ? target : undefined };
}

/**
 * The window runs on Electron and the command may run on Node. Each accepts the other's choice while it
 * exists, since Codex asks for trust again whenever a hook's command changes.
 */
function launchOf(setting: Setting, installed: string | undefined): Launch {
  const { runtime, runtimeEnv, launcher, env, data, project } = setting;
  // A project's files may come from someone else, so the program that they name is not taken on trust.
  const isUsable =
    installed && isAbsolute(installed) && existsSync(installed) && !(project && installed.startsWith(project));
  return {
    runtime: isUsable ? installed : runtime,
    launcher,
    // The data folder is for a host that was not started from the shell that moved the folder.
    env: { ...runtimeEnv, ...((env.FANFOLD_HOME || env.XDG_DATA_HOME) && { FANFOLD_HOME: data }) },
  };
}

async function explainingUnusable<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    if (!(cause instanceof Unusable)) throw cause;
    const next = 'Mend it or move it away, then try again. No file was changed.';
    throw new FanfoldError('refused', { message: `${path} ${cause.message}.`, next, cause });
  }
}
