import { readFileSync } from 'node:fs';

export const node = process.env.FANFOLD_TEST_NODE!;

/** Replaces this test file's whole environment, which is the one that tasks inherit. */
export function useEnvironment(env: Record<string, string>) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
}

export function isRunning(pid: number): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
