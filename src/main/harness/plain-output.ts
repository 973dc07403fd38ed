import type { Spend } from '../../shared/spend.ts';
import type { Ending, Failure, Parser } from './adapter.ts';
import { AnswerBuffer } from './bounded-text.ts';

interface PlainOutputRules {
  spend(stdout: AnswerBuffer): Spend;
  /** Why the program failed, if it did. */
  failure(ending: Ending, stdout: AnswerBuffer): Failure | undefined;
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
    judge: (ending) => failure(ending, stdout),
  };
}
