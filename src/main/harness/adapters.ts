import { acpAdapter } from './acp/adapter.ts';
import type { Adapter } from './adapter.ts';
import type { Call } from './call.ts';
import { claudeAdapter } from './claude.ts';
import { codexAdapter } from './codex.ts';
import { commandAdapter } from './command.ts';
import { genericAdapter } from './generic.ts';

const agentAdapters = { acp: acpAdapter, claude: claudeAdapter, codex: codexAdapter, generic: genericAdapter };

export function adapterFor(call: Call): Adapter {
  return call.kind === 'command' ? commandAdapter(call) : agentAdapters[call.agent.harness](call);
}
