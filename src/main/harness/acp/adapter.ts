import { fieldsOf } from '../../../shared/json.ts';
import type { Adapter } from '../adapter.ts';
import type { AgentCall } from '../call.ts';
import { textOf } from '../event-fields.ts';
import { genericAdapter } from '../generic.ts';
import { withSchema } from '../schema.ts';
import { openCodeEnvironment } from './opencode.ts';
import { AcpParser } from './parser.ts';

/** An agent that speaks the Agent Client Protocol. It is launched as a generic agent is, and then talked to. */
export function acpAdapter(call: AgentCall): Adapter {
  const { agent } = call;
  return {
    format: 'events',
    prompt: withSchema(call.prompt, call.schema),
    launch(place, surroundings) {
      const launch = genericAdapter(call).launch(place, surroundings);
      return { ...launch, stdin: '', env: { ...agent.env, ...openCodeEnvironment(agent) } };
    },
    pieceOf({ params }) {
      const { sessionUpdate: kind, content } = fieldsOf(fieldsOf(params).update);
      if (kind === 'usage_update') return 'between';
      return textOf(kind).endsWith('_chunk') ? { holder: fieldsOf(content), key: 'text' } : undefined;
    },
    createParser: (setting) => new AcpParser(call, setting),
  };
}
