import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { digest } from './hash.ts';

/** The user's config, in the data folder. */
export const USER_FILE = 'config.yaml';

export function dataFolder(): string {
  return resolve(process.env.FANFOLD_HOME || envPaths('fanfold', { suffix: '' }).data);
}

export function runDir(home: string, runId: string): string {
  return join(home, 'runs', runId);
}

/** Filed under the run, since a checkout borrows the run's commits and must go with them. */
export function checkoutsDir(work: string, runId: string): string {
  return join(runDir(work, runId), 'checkouts');
}

export function demosDir(home: string): string {
  return join(home, 'demos');
}

export function projectId(top: string): string {
  return digest(top).slice(0, 16);
}

export function projectDir(home: string, top: string): string {
  return join(home, 'projects', projectId(top));
}

/** What the run's owners did, and why they ended. */
export function ownerLogFile(home: string, runId: string): string {
  return join(runDir(home, runId), 'owner.log');
}

/** What the run's script has printed since it was last started. */
export function scriptOutputFile(home: string, runId: string): string {
  return join(runDir(home, runId), 'script-output.log');
}

export function transcriptFile(home: string, runId: string, leafId: string): string {
  return join(runDir(home, runId), 'agents', `${leafPrefix(leafId)}.transcript.jsonl`);
}

/** Relative to the run's folder. An earlier attempt's partial patch is kept beside a later one's. */
export function patchPath(leafId: string, attempt: number): string {
  return `artifacts/${leafPrefix(leafId)}${attempt > 1 ? `-${attempt}` : ''}.patch`;
}

// At 8 digits, two of the 5,000 leaves of a large run would share a name once in 350 runs.
function leafPrefix(leafId: string): string {
  return leafId.slice(0, 12);
}

/** The window's own settings. */
export function windowDir(): string {
  return join(dataFolder(), 'window');
}

/** The marks and comments of the run's review. */
export function notesFile(home: string, runId: string): string {
  return join(runDir(home, runId), 'review.json');
}

/** What is known of each run without reading it. It can be deleted at any time. */
export function summariesFile(home: string): string {
  return join(home, 'summaries.json');
}

/** The user's own agent settings for one project. Apart from its store, which gc may remove. */
export function localConfigFile(home: string, top: string): string {
  return join(home, 'local', projectId(top), 'local.yaml');
}
