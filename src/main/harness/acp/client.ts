// Fanfold's side of one ACP turn. The parser reads what the agent says, so this only asks and answers.
import * as acp from '@agentclientprotocol/sdk';
import { instructionsFor } from '../../../shared/agents/instructions.ts';
import type { Channel, Failure } from '../common/adapter.ts';
import type { AgentCall } from '../common/call.ts';
import { agentError, agentFailure, lostSession } from '../common/failures.ts';
import { withSchema } from '../common/schema.ts';
import { moveSessionHere, OPENCODE } from './opencode.ts';
import { refusalOf } from './permissions.ts';
import { type Tool, updated } from './tools.ts';

const MAX_MODELS_LISTED = 20;

/** What the client needs of the parser. */
export interface Listener {
  /** The agent's requests and responses. */
  messages: ReadableStream<acp.AnyMessage>;
  toolOf(id: string): Tool;
  /** Ends the call for a reason that the agent's output does not show. */
  fail(failure: Failure): void;
  /** Ends a dry run successfully. */
  ready(): void;
}

type Opened = Pick<acp.NewSessionResponse, 'sessionId' | 'configOptions'>;

interface Turn {
  call: AgentCall;
  channel: Channel;
  listener: Listener;
  peer: acp.ClientContext;
}

export async function converse(call: AgentCall, channel: Channel, listener: Listener): Promise<void> {
  const writable = new WritableStream<acp.AnyMessage>({ write: (message) => channel.send(message) });
  const connection = acp
    .client({ name: 'fanfold' })
    .onRequest('session/request_permission', ({ params }) => answerPermission(params, { call, channel, listener }))
    .connect({ readable: listener.messages, writable });
  void channel.closed.then(() => connection.close());
  try {
    await takeTurn({ call, channel, listener, peer: connection.agent });
  } catch (error) {
    // The parser has seen the agent's error, and the way that its process ended is judged later.
    if (!(error instanceof acp.RequestError) && !connection.signal.aborted) throw error;
  } finally {
    connection.close();
  }
}

async function takeTurn(turn: Turn): Promise<void> {
  const { call, channel, listener, peer } = turn;
  // Fanfold offers no file system or terminal, so the agent uses its own.
  const hello = await peer.request('initialize', { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
  if (hello?.protocolVersion !== acp.PROTOCOL_VERSION) {
    const words = `it speaks version ${hello?.protocolVersion} of the Agent Client Protocol, and Fanfold ${acp.PROTOCOL_VERSION}.`;
    return listener.fail(agentFailure(call.agent, words, 'agent_error'));
  }
  const images = (call.images ?? []).map(({ type, data }) => ({
    type: 'image' as const,
    mimeType: `image/${type}`,
    data,
  }));
  if (images.length > 0 && !hello.agentCapabilities?.promptCapabilities?.image) {
    return listener.fail(
      agentError(call.agent, 'it takes no images.', 'Choose another agent, or leave the images out.'),
    );
  }
  const opened = await openSession(turn, hello);
  if ('problem' in opened) return listener.fail(opened);
  await setModel(turn, opened);
  if (call.dryRun) return listener.ready();
  if (channel.stop.aborted) return;

  const { sessionId } = opened;
  channel.stop.addEventListener('abort', () => peer.notify('session/cancel', { sessionId }).catch(() => {}));
  // Few agents take a system prompt, so it goes first in the text. That also keeps "/init …" from running.
  const text = `${instructionsFor(call.agent)}\n\n${withSchema(call.prompt, call.schema)}`;
  await peer.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }, ...images] });
}

async function openSession({ call, channel, peer }: Turn, hello: acp.InitializeResponse): Promise<Opened | Failure> {
  const { root, cwd } = channel.place;
  const { loadSession, sessionCapabilities: can } = hello.agentCapabilities ?? {};
  const folders = [...(cwd === root ? [] : [root]), ...call.readable];
  const extra = can?.additionalDirectories && { additionalDirectories: folders };
  const where: acp.NewSessionRequest = { cwd, mcpServers: [], ...extra };
  if (!call.session) {
    const opened: Opened | null = await peer.request('session/new', where);
    return opened?.sessionId ? opened : agentFailure(call.agent, 'it gave its session no id.', 'agent_error');
  }

  const sessionId = call.session.id;
  if (!can?.resume && !loadSession) return lostSession(call.agent, 'it cannot continue a session.');
  const isHere = async (): Promise<boolean> =>
    (await peer.request('session/list', { cwd })).sessions.some((each) => each.sessionId === sessionId);
  if (hello.agentInfo?.name === OPENCODE && !(await isHere())) {
    const why = (await moveSessionHere(sessionId, channel)) ?? 'it stayed where it was';
    if (!(await isHere())) return lostSession(call.agent, `its session could not be moved to this folder: ${why}`);
  }
  const opened = await peer.request(can?.resume ? 'session/resume' : 'session/load', { sessionId, ...where });
  return { ...(opened as Partial<Opened> | null), sessionId };
}

async function setModel({ call, listener, peer }: Turn, { sessionId, configOptions }: Opened): Promise<void> {
  const { model, cmd_template: template } = call.agent;
  if (!model || template?.some((word) => word.includes('{model}'))) return;
  const option = configOptions?.find(({ category, id }) => category === 'model' || id === 'model');
  if (option?.currentValue === model) return;
  try {
    if (option) await peer.request('session/set_config_option', { sessionId, configId: option.id, value: model });
    // Older agents have no config options.
    else await peer.request('session/set_model', { sessionId, modelId: model });
  } catch (error) {
    if (!(error instanceof acp.RequestError)) throw error;
    const choices =
      option?.type === 'select' ? option.options.flatMap((each) => ('group' in each ? each.options : each)) : [];
    const names = choices.slice(0, MAX_MODELS_LISTED).map(({ value }) => value);
    const next =
      names.length > 0
        ? `Set \`model\` to one that it offers, such as ${names.join(', ')}.`
        : 'Pass the model in `cmd_template` with {model}, or remove `model`.';
    listener.fail(agentError(call.agent, `it refused the model "${model}": ${error.message}`, next));
    throw error;
  }
}

function answerPermission(
  { toolCall, options }: acp.RequestPermissionRequest,
  { call, channel, listener }: Omit<Turn, 'peer'>,
): acp.RequestPermissionResponse {
  if (channel.stop.aborted) return { outcome: { outcome: 'cancelled' } };
  // The parser may have read a later update by now, which must not change what was asked.
  const tool = updated(listener.toolOf(toolCall.toolCallId), toolCall);
  const refusal = refusalOf(tool, call.agent, channel.place);
  if (refusal) channel.note({ kind: 'warning', message: refusal });
  // Prefer "once": an agent may save "always" in the user's settings.
  const kinds = refusal ? ['reject_once', 'reject_always'] : ['allow_once', 'allow_always'];
  const [chosen] = kinds.flatMap((wanted) => options.filter(({ kind }) => kind === wanted));
  return { outcome: chosen ? { outcome: 'selected', optionId: chosen.optionId } : { outcome: 'cancelled' } };
}
