import { NO_SPEND, type Spend } from '../../../shared/spend.ts';
import type { Failure, Parser, ProcessEnd } from './adapter.ts';
import { AnswerBuffer } from './bounded-text.ts';

/** Guesses a call's usage from the lengths of its texts, in characters. */
export function estimateTokens(promptLength: number, answerLength = 0): Spend {
  const tokens = { input_tokens: Math.ceil(promptLength / 4), output_tokens: Math.ceil(answerLength / 4) };
  return { ...NO_SPEND, ...tokens, estimated: true };
}

interface PlainOutputRules {
  spend(stdout: AnswerBuffer): Spend;
  /** Why the program failed, if it did. */
  failure(ending: ProcessEnd, stdout: AnswerBuffer): Failure | undefined;
}

/** For a program whose stdout is its answer, and whose exit status says whether it succeeded. */
export function plainOutputParser({ spend, failure }: PlainOutputRules): Parser {
  const stdout = new AnswerBuffer();
  return {
    parse(text) {
      stdout.add(text);
      return [];
    },
    progress: () => ({
      get text() {
        return stdout.toString();
      },
      answered: false,
      closing: false,
      spend: spend(stdout),
    }),
    classifyExit: (ending) => failure(ending, stdout),
  };
}
