// The SDK's own client, on the built `fanfold mcp` of a lab.

import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from 'vitest';
import type { Lab } from '../support/lab.ts';
import { launcher } from '../support/launcher.ts';

export async function connect(lab: Lab, ...flags: string[]) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [launcher, 'mcp', ...flags],
    cwd: lab.repo,
    env: lab.env,
  });
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  // Listed, so that the client checks each reply against its tool's output schema.
  const { tools } = await client.listTools();
  const raw = (name: string, args: object): Promise<any> =>
    client.callTool({ name: `fanfold_${name}`, arguments: { ...args } });

  async function call(name: string, args: object = {}) {
    const { isError, content, structuredContent } = await raw(name, args);
    expect(isError, content[0].text).toBeFalsy();
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    expect(content[0].text.length).toBeLessThan(25_000);
    return structuredContent;
  }

  return {
    tools,
    pid: transport.pid!,
    call,
    async refusal(name: string, args: object = {}): Promise<string> {
      const { isError, content } = await raw(name, args);
      expect(isError, content[0].text).toBe(true);
      return content[0].text;
    },
    async wait(run_id: string, more: object = {}) {
      for (;;) {
        const state = await call('wait', { run_id, ...more });
        if (!state.timed_out) return state;
      }
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
