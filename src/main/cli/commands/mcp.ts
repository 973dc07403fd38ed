import { resolve } from 'node:path';
import { serveTools } from '../../mcp/server.ts';
import { EXIT } from '../output/exit-status.ts';

export async function mcp(options: { repo?: string; allowCommands?: boolean }): Promise<number> {
  serveTools({ dir: resolve(options.repo ?? '.'), allowCommands: options.allowCommands ?? false });
  return EXIT.ok;
}
