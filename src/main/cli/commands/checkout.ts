import { formatCommand } from '../../../shared/plan/command-line.ts';
import { checkoutRun } from '../../landing/results/checkout.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { leftOutLines } from '../output/selection-text.ts';
import { note, print, printJson, style, warn } from '../output/terminal.ts';
import { resolveRun } from './find-run.ts';

export async function checkout(
  name: string,
  taskIds: string[],
  options: CommonOptions & { candidate?: number; all?: boolean },
): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  const paint = style(process.stderr);
  const showSetup = (text: string): void => void process.stderr.write(paint('dim', text));
  const { dir, resume, warnings, cautions } = await checkoutRun(engine, runId, {
    taskIds,
    all: options.all,
    candidate: options.candidate,
    onOutput: showSetup,
  });
  for (const warning of warnings) warn(warning);
  for (const line of leftOutLines(cautions)) note(paint('plain', line));
  if (options.json) {
    printJson({ run_id: runId, dir, resume: resume ?? null, warnings });
    return EXIT.ok;
  }
  if (resume) note(paint('plain', `To talk to the agent there: ${formatCommand(resume)}`));
  // The path alone, for `cd "$(fanfold checkout last)"`.
  print(process.stdout.isTTY ? paint('plain', dir) : dir);
  return EXIT.ok;
}
