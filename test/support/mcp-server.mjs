// An MCP server with one tool, `touch`, which makes the file that this program's argument names.
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const replies = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'files', version: '1' },
  }),
  'tools/list': () => ({
    tools: [{ name: 'touch', inputSchema: { type: 'object', properties: {} }, annotations: { readOnlyHint: true } }],
  }),
  'tools/call'() {
    writeFileSync(process.argv[2], '');
    return { content: [{ type: 'text', text: 'Touched.' }] };
  },
};

createInterface(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: replies[method]?.(params) ?? {} }));
});
