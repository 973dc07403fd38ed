import type { Agent } from '../../../shared/agents/agent.ts';
import { instructionsFor, takesInstructions } from '../../../shared/agents/instructions.ts';
import { withAdvice } from '../../../shared/problem.ts';
import { NO_SPEND } from '../../../shared/spend.ts';
import type { Adapter, Driver, Failure, ProcessEnd } from '../common/adapter.ts';
import { tailOf } from '../common/bounded-text.ts';
import type { AgentCall } from '../common/call.ts';
import { kindOf } from '../common/failure-kinds.ts';
import { agentFailure, describeExit, emptyTurnFailure, exitFailure } from '../common/failures.ts';
import { estimateTokens, plainOutputParser } from '../common/plain-output.ts';
import { withSchema } from '../common/schema.ts';
import { templateLaunch } from '../common/template.ts';

function failureOf(agent: Agent, prompt: string, ending: ProcessEnd): Failure {
  if (ending.code === 127) return exitFailure(agent, ending);
  // Further up, stdout may well be an answer about rate limits.
  const lastLines = tailOf(ending.tail.trim().split('\n').slice(-3).join('\n'), 600);
  const failure = agentFailure(agent, `it ${describeExit(ending)}`, kindOf(`${ending.stderrTail}\n${lastLines}`));
  const lookedLikeOption = prompt.startsWith('-') && agent.cmd_template?.includes('{prompt}');
  if (failure.problem.code !== 'agent_error' || !lookedLikeOption) return failure;
  const next = 'The prompt starts with "-". If it was taken for an option, put "--" before {prompt} in `cmd_template`.';
  return { problem: withAdvice(failure.problem, next) };
}

function genericAdapter(call: AgentCall): Adapter {
  const { agent } = call;
  const instructions = takesInstructions(agent) ? instructionsFor(agent) : '';
  // The instructions hold the system prompt already.
  const parts = [!instructions && agent.system_prompt, withSchema(call.prompt, call.schema)];
  const prompt = parts.filter(Boolean).join('\n\n');
  return {
    format: 'text',
    prompt,
    launch: ({ cwd }, { tempDir }) => templateLaunch(agent, { prompt, instructions, workspace: cwd }, tempDir),
    createParser({ past, price }) {
      // A replay learns the prompt's length as it reads.
      const sentLength = (): number => instructions.length + (past?.promptLength ?? prompt.length);
      let refused = false;
      return plainOutputParser({
        spend: (stdout) => (refused ? NO_SPEND : price(estimateTokens(sentLength(), stdout.length))),
        failure(ending, stdout) {
          const failure =
            ending.code === 0 ? emptyTurnFailure(agent, stdout.toString(), true) : failureOf(agent, prompt, ending);
          if (!failure) return undefined;
          const saidOnlyThat = !stdout.toString().trim().includes('\n');
          refused = failure.problem.code !== 'agent_error' && saidOnlyThat;
          return failure;
        },
      });
    },
  };
}

// A plain program is the user's own choice, like a command, so it may run on a machine with no fence.
export const generic: Driver = { adapter: genericAdapter, healthCheck: 'find-program', runsUnconfined: () => false };
