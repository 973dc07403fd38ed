import { formatCommand } from '../../../shared/plan/command-line.ts';
import { openEngine } from '../../engine/engine.ts';
import { checkoutRun } from '../../engine/results/checkout.ts';
import type { CommonOptions } from '../common-options.ts';
import { EXIT } from '../exit-status.ts';
import { resolveRun } from '../find-run.ts';
import { note, print, printJson, style, warn } from '../terminal.ts';

export async function checkout(
  name: string,
  taskIds: string[],
  options: CommonOptions & { candidate?: number },
): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  const paint = style(process.stderr);
  const showSetup = (text: string): void => void process.stderr.write(paint('dim', text));
  const { dir, resume, warnings } = await checkoutRun(engine, runId, taskIds, {
    candidate: options.candidate,
    onOutput: showSetup,
  });
  for (const warning of warnings) warn(warning);
  if (options.json) {
    printJson({ run_id: runId, dir, resume: resume ?? null, warnings });
    return EXIT.ok;
  }
  if (resume) note(paint('plain', `To talk to the agent there: ${formatCommand(resume)}`));
  // The path alone, for `cd "$(fanfold checkout last)"`.
  print(process.stdout.isTTY ? paint('plain', dir) : dir);
  return EXIT.ok;
}
