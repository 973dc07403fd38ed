// `fanfold hook compact`, in this process: the real command line, with only the standard streams replaced.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { expect, vi } from 'vitest';
import { runCli } from '../../src/main/cli/main.ts';
import type { Host } from '../../src/shared/compaction.ts';
import { writeFiles } from '../support/repo.ts';
import { makeScratch } from '../support/scratch.ts';
import { jsonLines, recordsOf, type Turn } from './transcripts.ts';

export async function runHook(home: string, stdin: string, flags: string[], env: Record<string, string> = {}) {
  const written = { stdout: '', stderr: '' };
  for (const [name, value] of Object.entries({ FANFOLD_HOME: home, FANFOLD_RUN: '', ...env })) vi.stubEnv(name, value);
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from([Buffer.from(stdin)]) as any);
  for (const name of ['stdout', 'stderr'] as const) {
    vi.spyOn(process[name], 'on').mockReturnThis();
    vi.spyOn(process[name], 'write').mockImplementation((text) => {
      written[name] += text;
      return true;
    });
  }
  const argv = ['node', 'fanfold', 'hook', 'compact', ...flags];
  const status = await runCli(argv, { findElectron: () => Promise.reject() }).finally(() => {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
  });
  expect({ status, stderr: written.stderr }).toEqual({ status: 0, stderr: '' });
  return written.stdout;
}

/** A project with no runs, and a data folder that does not exist yet. */
export function openChat() {
  const scratch = makeScratch('hook');
  const [repo, home, transcript] = ['repo', 'data', 'transcript.jsonl'].map((name) => scratch.path(name));
  mkdirSync(scratch.path('repo', '.git'), { recursive: true });

  function stdinOf(host: Host, lines: string): string {
    if (host === 'opencode') return jsonLines([{ host, session_id: 's1', cwd: repo }]) + lines;
    writeFileSync(transcript, lines);
    return JSON.stringify({
      session_id: 's1',
      transcript_path: transcript,
      cwd: repo,
      hook_event_name: 'SessionStart',
    });
  }

  const explainLines = async (host: Host, lines: string, ...flags: string[]) =>
    JSON.parse(await runHook(home, stdinOf(host, lines), ['--explain', ...flags]));

  return {
    ...scratch,
    repo,
    home,
    stdinOf,
    explainLines,
    explain: (host: Host, turns: Turn[], ...flags: string[]) =>
      explainLines(host, jsonLines(recordsOf(host, turns)), ...flags),
    hive: (cells: unknown[]) => writeFiles(repo, { '.hive/issues.jsonl': jsonLines(cells) }),
    log(): any[] {
      const file = scratch.path('data', 'logs', 'compaction.log');
      const lines = existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
      return lines.map((line) => JSON.parse(line));
    },
  };
}
