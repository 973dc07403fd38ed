import { useCallback, useEffect, useState } from 'react';
import { type Problem, toProblem } from '../../shared/problem.ts';

/** Neither field is set while the first answer is awaited. */
export interface Answer<Value> {
  value?: Value;
  problem?: Problem;
}

/**
 * Calls `ask`, which must be memoised, and again when it changes or on `refresh`.
 * A refresh keeps the earlier answer on show, and a new question never shows an old one's answer.
 */
export function useAnswer<Value>(ask: () => Promise<Value>): Answer<Value> & { refresh: () => void } {
  const [answered, setAnswered] = useState<{ ask: unknown; answer: Answer<Value> }>();
  const [round, setRound] = useState(0);

  // A new round is what asks again.
  useEffect(() => {
    let isWanted = true;
    void ask()
      .then(
        (value) => ({ value }),
        (error: unknown) => ({ problem: toProblem(error) }),
      )
      .then((answer) => isWanted && setAnswered({ ask, answer }));
    return () => {
      isWanted = false;
    };
  }, [ask, round]);

  const refresh = useCallback(() => setRound((count) => count + 1), []);
  return { ...(answered?.ask === ask ? answered.answer : {}), refresh };
}
