import { diagnose } from '../../project/agents/doctor.ts';
import { dataFolder } from '../../storage/data-folder.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { print, printJson, style } from '../output/terminal.ts';
import { currentProject } from './find-run.ts';

const LOOKS = { ok: ['green', '✓'], warning: ['yellow', '!'], error: ['red', '✗'] } as const;

export async function doctor(options: CommonOptions): Promise<number> {
  // With git missing there is no repository to find, and that is for the checks to say.
  const top = options.repo ? await currentProject(options) : await currentProject(options).catch(() => undefined);
  const checks = await diagnose(dataFolder(), top);
  const ok = checks.every(({ status }) => status !== 'error');
  if (options.json) printJson({ ok, checks });
  else {
    const paint = style(process.stdout);
    for (const { name, status, message, fix } of checks) {
      const [tone, mark] = LOOKS[status];
      print(`${paint(tone, mark)} ${paint('bold', name)}: ${paint('plain', message)}`);
      if (fix) print(`  ${paint('plain', fix)}`);
    }
  }
  return ok ? EXIT.ok : EXIT.failed;
}
