import { instructionsFor } from '../../../shared/agents/instructions.ts';
import { fieldsOf, textOf } from '../../../shared/json.ts';
import type { Adapter, Driver } from '../common/adapter.ts';
import type { AgentCall } from '../common/call.ts';
import { withSchema } from '../common/schema.ts';
import { templateLaunch } from '../common/template.ts';
import { openCodeEnvironment } from './opencode.ts';
import { openCodeFolder } from './opencode-calls.ts';
import { AcpParser } from './parser.ts';

/** An agent that speaks the Agent Client Protocol. Its prompt is sent over the protocol, once it has started. */
function acpAdapter(call: AgentCall): Adapter {
  const { agent } = call;
  const prompt = withSchema(call.prompt, call.schema);
  return {
    format: 'events',
    prompt,
    stateFolder: openCodeFolder,
    launch({ cwd }, { tempDir }) {
      const launch = templateLaunch(agent, { prompt, instructions: instructionsFor(agent), workspace: cwd }, tempDir);
      return { ...launch, stdin: '', env: { ...agent.env, ...openCodeEnvironment(agent) } };
    },
    textDeltaOf({ params }) {
      const { sessionUpdate: kind, content } = fieldsOf(fieldsOf(params).update);
      if (kind === 'usage_update') return 'between';
      return textOf(kind).endsWith('_chunk') ? { holder: fieldsOf(content), key: 'text' } : undefined;
    },
    createParser: (context) => new AcpParser(call, context),
  };
}

export const acp: Driver = { adapter: acpAdapter, healthCheck: 'open-session', runsUnconfined: () => true };
