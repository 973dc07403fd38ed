import { join } from 'node:path';
import { type Agent, needsCmdTemplate } from '../../shared/agents/agent.ts';
import { instructionsFor, takesInstructions } from '../../shared/agents/instructions.ts';
import { NO_SPEND, type Spend } from '../../shared/spend.ts';
import type { Adapter, Ending, Failure } from './adapter.ts';
import { tailOf } from './bounded-text.ts';
import type { AgentCall } from './call.ts';
import { kindOf } from './failure-kinds.ts';
import { agentFailure, describeEnding, hollowAnswer, silentFailure } from './failures.ts';
import { plainOutputParser } from './plain-output.ts';
import { withSchema } from './schema.ts';

const PLACEHOLDER = /\{(prompt|prompt_file|instructions|workspace|model)\}/g;

/** The executable that an agent runs. */
export function programOf(agent: Agent): string {
  return agent.bin || (needsCmdTemplate(agent.harness) ? (agent.cmd_template?.[0] ?? '') : agent.harness);
}

function estimate(promptLength: number, answerLength: number): Spend {
  const tokens = { input_tokens: Math.ceil(promptLength / 4), output_tokens: Math.ceil(answerLength / 4) };
  return { ...NO_SPEND, ...tokens, estimated: true };
}

function failureOf(agent: Agent, prompt: string, ending: Ending): Failure {
  if (ending.code === 127) return silentFailure(agent, programOf(agent), ending);
  // Further up, stdout may well be an answer about rate limits.
  const lastLines = tailOf(ending.tail.trim().split('\n').slice(-3).join('\n'), 600);
  const failure = agentFailure(agent, `it ${describeEnding(ending)}`, kindOf(`${ending.stderrTail}\n${lastLines}`));
  const lookedLikeOption = prompt.startsWith('-') && agent.cmd_template?.includes('{prompt}');
  if (failure.problem.code !== 'agent_error' || !lookedLikeOption) return failure;
  const next = 'The prompt starts with "-". If it was taken for an option, put "--" before {prompt} in `cmd_template`.';
  return { problem: { ...failure.problem, next } };
}

export function genericAdapter(call: AgentCall): Adapter {
  const { agent } = call;
  const instructions = takesInstructions(agent) ? instructionsFor(agent) : '';
  // The instructions hold the system prompt already.
  const prompt = [!instructions && agent.system_prompt, withSchema(call.prompt, call.schema)]
    .filter(Boolean)
    .join('\n\n');
  return {
    format: 'text',
    prompt,
    launch(place, { tempDir }) {
      const template = [programOf(agent), ...(agent.cmd_template?.slice(1) ?? [])];
      const promptFile = join(tempDir, 'prompt.txt');
      const values: Record<string, string> = {
        prompt,
        prompt_file: promptFile,
        instructions,
        workspace: place.cwd,
        model: agent.model ?? '',
      };
      const uses = (name: string): boolean => template.some((word) => word.includes(`{${name}}`));
      const [file = '', ...args] = template.map((word) => word.replace(PLACEHOLDER, (_, name) => values[name] ?? ''));
      return {
        file,
        args: [...args, ...agent.args],
        stdin: uses('prompt') || uses('prompt_file') ? '' : prompt,
        env: agent.env,
        ...(uses('prompt_file') && { files: { [promptFile]: prompt } }),
      };
    },
    createParser({ past, price }) {
      // A replay learns the prompt's length as it reads.
      const sentLength = (): number => instructions.length + (past?.promptLength ?? prompt.length);
      let refused = false;
      return plainOutputParser({
        spend: (stdout) => (refused ? NO_SPEND : price(estimate(sentLength(), stdout.length))),
        failure(ending, stdout) {
          const failure =
            ending.code === 0 ? hollowAnswer(agent, stdout.toString(), true) : failureOf(agent, prompt, ending);
          if (!failure) return undefined;
          const saidOnlyThat = !stdout.toString().trim().includes('\n');
          refused = failure.problem.code !== 'agent_error' && saidOnlyThat;
          return failure;
        },
      });
    },
  };
}
