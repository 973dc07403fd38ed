// Lines as the three hosts write them, cut down to the fields around those that are read.
export interface Call {
  tool: string;
  args?: object;
  /** Without it, the call has no result yet. */
  output?: string | object;
  failed?: boolean;
  at?: number;
}

/** A call, or a text by the user or the assistant. */
export type Turn = Call | { user: string; at?: number } | { assistant: string; at?: number };

let ids = 0;
const stamp = (turn: Turn) => new Date(turn.at ?? Date.now()).toISOString();
const textOf = (output: string | object) => (typeof output === 'string' ? output : JSON.stringify(output));

function claude(turn: Turn): object[] {
  const line = (role: string, content: unknown) => ({
    parentUuid: null,
    message: { role, content },
    type: role,
    timestamp: stamp(turn),
  });
  if ('user' in turn) return [line('user', turn.user)];
  if ('assistant' in turn) return [line('assistant', [{ type: 'text', text: turn.assistant }])];
  const id = `toolu_${++ids}`;
  const use = { type: 'tool_use', id, name: `mcp__fanfold__${turn.tool}`, input: turn.args ?? {} };
  const call = [line('assistant', [use]), { type: 'api-request-blob', message: { role: 'assistant', content: [use] } }];
  if (turn.output === undefined) return call;
  const content = [{ type: 'text', text: textOf(turn.output) }];
  return [...call, line('user', [{ type: 'tool_result', content, is_error: turn.failed, tool_use_id: id }])];
}

function codex(turn: Turn): object[] {
  const line = (type: string, payload: object) => ({ timestamp: stamp(turn), ordinal: ++ids, type, payload });
  const completed = (item: object) => line('event_msg', { type: 'item_completed', item });
  if ('user' in turn) return [completed({ type: 'UserMessage', content: [{ type: 'text', text: turn.user }] })];
  if ('assistant' in turn)
    return [completed({ type: 'AgentMessage', content: [{ type: 'Text', text: turn.assistant }] })];
  const { tool, args = {}, output = '', failed } = turn;
  const result = {
    content: [{ type: 'text', text: textOf(output) }],
    structuredContent: typeof output === 'object' ? output : undefined,
    isError: failed,
  };
  const status = failed ? 'failed' : 'completed';
  return [
    line('response_item', { type: 'function_call', name: tool, namespace: 'mcp__fanfold', arguments: textOf(args) }),
    completed({ type: 'McpToolCall', server: 'fanfold', tool, arguments: args, status, result }),
  ];
}

function opencode(turn: Turn): object[] {
  const message = (role: string, part: object) => [
    { info: { role, time: { created: turn.at ?? Date.now() } }, parts: [{ type: 'step-start' }, part] },
  ];
  if ('user' in turn) return message('user', { type: 'text', text: turn.user });
  if ('assistant' in turn) return message('assistant', { type: 'text', text: turn.assistant });
  const text = textOf(turn.output ?? '');
  const ending = turn.failed ? { status: 'error', error: text } : { status: 'completed', output: text };
  const state = { ...(turn.output === undefined ? { status: 'running' } : ending), input: turn.args ?? {} };
  return message('assistant', { type: 'tool', tool: `fanfold_${turn.tool}`, callID: `call_${++ids}`, state });
}

export const recordsOf = (host: 'claude' | 'codex' | 'opencode', turns: Turn[]): object[] =>
  turns.flatMap({ claude, codex, opencode }[host]);

export const jsonLines = (records: unknown[]): string => records.map((each) => `${JSON.stringify(each)}\n`).join('');
