import { readFile } from 'node:fs/promises';
import type { ConnectionOptions } from '@temporalio/client';
import type { Pool } from '../../shared/agents/pools.ts';
import { FanfoldError, messageOf } from '../../shared/problem.ts';
import { userEnvironment } from '../process/environment.ts';

/** In the form that both of Temporal's packages take. */
export async function credentialsOf(pool: Pool): Promise<Pick<ConnectionOptions, 'address' | 'tls' | 'apiKey'>> {
  const { name, address, tls, api_key_env: variable } = pool;
  const apiKey = variable && (await userEnvironment())[variable]?.trim();
  if (variable && !apiKey)
    throw new FanfoldError('refused', {
      message: `The pool "${name}" takes its API key from ${variable}, which is not set.`,
      next: 'Set it, and try again.',
    });
  if (!tls) return { address, apiKey, tls: false };

  const read = (file: string): Promise<Buffer> =>
    readFile(file).catch((cause: unknown) => {
      const message = `A TLS file of the pool "${name}" cannot be read: ${messageOf(cause)}.`;
      throw new FanfoldError('refused', { message, next: 'Check `tls` in your config.yaml.', cause });
    });
  return {
    address,
    apiKey,
    tls: {
      serverNameOverride: tls.server_name,
      serverRootCACertificate: tls.ca ? await read(tls.ca) : undefined,
      clientCertPair: tls.cert && tls.key ? { crt: await read(tls.cert), key: await read(tls.key) } : undefined,
    },
  };
}
