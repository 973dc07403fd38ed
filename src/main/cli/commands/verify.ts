import { verifyRun } from '../../landing/apply/apply-run.ts';
import { harmless } from '../../reading/harmless-text.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { cautionLines, cautionsJson, testedJson, testedLines } from '../output/selection-text.ts';
import { print, printJson, warn } from '../output/terminal.ts';
import { resolveResult } from './find-run.ts';
import { listen } from './listen.ts';

export async function verify(
  name: string,
  taskIds: string[],
  options: CommonOptions & { command?: string; all?: boolean },
): Promise<number> {
  using engine = await openEngine();
  using listening = listen();
  const runId = await resolveResult(engine, name, options);
  const { command, all } = options;
  const verdict = await verifyRun(engine, runId, { taskIds, all, command, ...listening, onRecovery: warn }).catch(
    (error: unknown) => {
      if (!listening.signal?.aborted) throw error;
    },
  );
  if (!verdict) return EXIT.interrupted;
  if (options.json)
    printJson({
      run_id: runId,
      tasks: verdict.taskIds,
      ...cautionsJson(verdict.cautions),
      verify: testedJson(verdict),
    });
  else print(harmless([...testedLines(runId, verdict), ...cautionLines(verdict.cautions)].join('\n')));
  return verdict.passed ? EXIT.ok : EXIT.failed;
}
