import { addAbortSignal } from 'node:stream';
import { messageOf } from '../../../shared/problem.ts';
import { detect, hookOutput, readHookInput } from '../../compaction/detect.ts';
import { firstText } from '../../compaction/session/fields.ts';
import { dataFolder } from '../../storage/data-folder.ts';
import { EXIT } from '../output/exit-status.ts';
import { harmless, note, print, printJson } from '../output/terminal.ts';

/** A caller that leaves stdin open still gets an answer. */
const STDIN_WAIT_MS = 20_000;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** A value is `true` where its flag came without one. */
interface Options {
  since?: string | true;
  repo?: string | true;
  explain?: boolean;
  json?: boolean;
}

/** Whatever goes wrong is a warning: a hook that fails would cost the chat its brief, or stop its compaction. */
export async function hookCompact(options: Options, { args }: { args: string[] }): Promise<number> {
  try {
    if (args.length > 0) warn(`Ignored ${args.join(' ')}. \`fanfold hook compact --help\` lists the options.`);
    const stdin = process.stdin.isTTY ? [] : addAbortSignal(AbortSignal.timeout(STDIN_WAIT_MS), process.stdin);
    const input = await readHookInput(stdin);
    const explanation = await detect(input, {
      home: dataFolder(),
      dir: firstText(options.repo, input.payload.cwd) ?? '.',
      now: Date.now(),
      sinceMs: options.since === undefined ? undefined : durationOf(options.since),
      isTask: Boolean(process.env.FANFOLD_RUN),
    });
    const output = hookOutput(input.payload, explanation.context);
    if (options.explain || options.json) printJson(explanation);
    else if (output) print(output);
  } catch (error) {
    warn(`The hook could not finish: ${messageOf(error)}`);
  }
  process.stdin.destroy();
  return EXIT.ok;
}

function warn(message: string): void {
  note(`fanfold: ${harmless(message)}`);
}

function durationOf(text: string | true): number | undefined {
  if (text !== true && /^(\d+(\.\d+)?[smhd])+$/.test(text)) {
    const terms = [...text.matchAll(/([\d.]+)(\w)/g)];
    return terms.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  }
  warn('--since takes a duration such as 90s, 30m, 1h30m or 2d. The whole session was scanned.');
  return undefined;
}
