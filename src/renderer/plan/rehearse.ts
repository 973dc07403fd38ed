import { useEffect } from 'react';
import { placeTasks, setTaskKeys } from '../../shared/plan/edit/edits.ts';
import { inspectPlan } from '../../shared/plan/validate.ts';
import { readSource, type Source } from '../../shared/yaml/source.ts';

const SAMPLE = `tasks:\n${Array.from({ length: 120 }, (_, n) => `  - id: t${n}\n    prompt: Go.\n`).join('')}`;
const STEPS: ((source: Source, round: number) => Source)[] = [
  (source, round) => placeTasks(source, new Map([['t1', [round, 0]]])),
  (source, round) => setTaskKeys(source, 't1', { prompt: `Go ${round}.` }),
];
const ROUNDS = 3;

let sample: Source | undefined;
let done = 0;

/**
 * Edits a sample plan in idle moments. The first edits run code that V8 has yet to compile and take twice as long,
 * which in a large plan costs the first drop and the first keystroke a frame or two.
 */
export function useRehearsal(isWanted: boolean): void {
  useEffect(() => {
    if (!isWanted) return;
    let idle = requestIdleCallback(function step() {
      if (done === ROUNDS * STEPS.length) return;
      sample = sample ? STEPS[done % STEPS.length]?.(sample, done++) : readSource(SAMPLE);
      if (sample) inspectPlan(sample, {});
      idle = requestIdleCallback(step);
    });
    return () => cancelIdleCallback(idle);
  }, [isWanted]);
}
