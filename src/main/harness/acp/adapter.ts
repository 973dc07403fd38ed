import type { Adapter } from '../adapter.ts';
import type { AgentCall } from '../call.ts';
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
    launch(place, tempDir) {
      const launch = genericAdapter(call).launch(place, tempDir);
      return { ...launch, stdin: '', env: { ...agent.env, ...openCodeEnvironment(agent) } };
    },
    createParser: (setting) => new AcpParser(call, setting),
  };
}
