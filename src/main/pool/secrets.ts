import type { Env } from '../harness/common/call.ts';
import { Masker, secretsIn } from '../harness/secrets.ts';
import { userEnvironment } from '../process/environment.ts';

/** For all that leaves this machine. */
export async function maskerFor(given: readonly Env[]): Promise<Masker> {
  return new Masker(secretsIn(await userEnvironment(), given));
}

export function maskedJson(value: unknown, masker: Masker): string {
  return JSON.stringify(value, (_key, each) => (typeof each === 'string' ? masker.mask(each) : each));
}
