// What the terminal says of a selection: what it leaves out, and whether it has been tested.

import type { Cautions, Tested } from '../../../shared/landing.ts';
import { describeTrouble } from '../../../shared/landing.ts';
import { listNames } from '../../../shared/text.ts';
import { indented } from './terminal.ts';

export function leftOutLines({ unticked, partFiles, stale, unfinished }: Cautions): string[] {
  const parts = [
    ...(unticked.length > 0 ? [listNames(unticked)] : []),
    ...(partFiles.length > 0 ? [`changes to ${listNames(partFiles)}`] : []),
  ];
  return [
    ...(parts.length > 0 ? [`Left out, as unticked in Review: ${parts.join('; ')}. --all includes that.`] : []),
    ...(stale.length > 0 ? [`Left out, as stale until the run is resumed: ${listNames(stale)}.`] : []),
    ...(unfinished.length > 0 ? [`Left out, as not finished yet: ${listNames(unfinished)}.`] : []),
  ];
}

export function cautionLines(cautions: Cautions): string[] {
  return [...leftOutLines(cautions), ...describeTrouble(cautions)];
}

export function testedLines(runId: string, { passed, command, output = '', passedBefore }: Tested): string[] {
  if (passed) return [`Verify passed: ${command}`];
  if (passed === false) return [`Verify failed: ${command}`, ...indented(output.trimEnd().split('\n'))];
  const before = passedBefore ? ' with your files as they are now, though it passed before' : '';
  return [`Verify: not tested${before}. \`fanfold verify ${runId}${command ? '' : ' --command CMD'}\` tests it.`];
}

export function cautionsJson({ unticked, stale, partFiles, failed, unfinished, protectedFiles }: Cautions): object {
  return { left_out: { tasks: unticked, stale, files: partFiles }, failed, unfinished, protected: protectedFiles };
}

export function testedJson({ passed, command, output }: Tested): object {
  return { command: command ?? null, passed, output: output ?? '' };
}
