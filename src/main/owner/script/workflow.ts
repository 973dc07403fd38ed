// The script's side. It holds no engine, so it works in the script's own process too.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Json } from '../../../shared/json.ts';
import { FanfoldError, messageOf, type Problem, toProblem } from '../../../shared/problem.ts';
import type { Receipt } from '../../../shared/run/views/report.ts';
import type { CodeOptions, Script, Workflow } from '../../../shared/run/views/workflow.ts';

/** A `wf.code` call on its way to the engine, which validates it. */
export interface CodeRequest {
  prompt: string;
  options: Omit<CodeOptions, 'after'> & { after: (string | undefined)[] };
  phase: string | undefined;
  /** The path through `wf.parallel` calls that led here. Timing does not change it. */
  branch: string;
}

export type SendCode = (request: CodeRequest) => Promise<Receipt | null>;

interface Branch {
  path: string;
  forks: number;
  phase: string | undefined;
}

/** Runs a script to its end and gives what it returned, as JSON. */
export async function playScript<Args>(script: Script<Args>, args: Args, runId: string, send: SendCode): Promise<Json> {
  const branches = new AsyncLocalStorage<Branch>();
  const trunk: Branch = { path: '', forks: 0, phase: undefined };
  const current = (): Branch => branches.getStore() ?? trunk;

  function code(prompt: string, { after, ...options }: CodeOptions = {}): Promise<Receipt | null> {
    const { path: branch, phase } = current();
    const leafIds = [after ?? []].flat().flatMap((receipt) => (receipt === null ? [] : [receipt?.leaf_id]));
    return send({ prompt, options: { ...options, after: leafIds }, phase, branch });
  }

  async function parallel(steps: readonly (() => unknown)[]): Promise<unknown[]> {
    if (!Array.isArray(steps) || steps.some((step) => typeof step !== 'function')) {
      throw new FanfoldError('script', {
        message: 'wf.parallel takes a list of functions.',
        next: 'Write `() => wf.code(…)` for each step.',
      });
    }
    const parent = current();
    const fork = parent.forks++;
    const settled = await Promise.allSettled(
      steps.map((step, index) =>
        branches.run({ path: `${parent.path}/${fork}.${index}`, forks: 0, phase: parent.phase }, async () => step()),
      ),
    );
    return settled.map((each) => {
      if (each.status === 'rejected') throw each.reason;
      return each.value;
    });
  }

  const phase = (name: string): void => {
    current().phase = String(name);
  };
  // The overloads and the tuple type say more than these bodies can prove.
  const result = await script({ runId, code, parallel, phase } as Workflow, args);
  return JSON.parse(JSON.stringify(result) ?? 'null');
}

/** What a script threw, with the place in its own code instead of a stack trace. */
export function scriptProblem(error: unknown): Problem {
  if (error instanceof FanfoldError) return toProblem(error);
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  const frames = stack.matchAll(/(?:^|\(|at (?:async )?)(?:file:\/\/)?((?:\/|[A-Z]:\\)[^()\n]*?:\d+)(?::\d+)?\)?$/gm);
  const place = [...frames].find(([, path = '']) => !/[\\/](node_modules|out[\\/]main)[\\/]/.test(path))?.[1];
  return {
    code: 'script',
    message: `The script threw: ${messageOf(error)}${place ? ` (${place})` : ''}`,
    next: 'Mend the script and resume the run. Calls that finished are not paid for again.',
  };
}
