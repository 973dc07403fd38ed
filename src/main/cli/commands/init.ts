import { relative } from 'node:path';
import { initProject } from '../../project/starters/init-project.ts';
import { dataFolder } from '../../storage/data-folder.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { harmless, print, printJson } from '../output/terminal.ts';

export async function init(options: CommonOptions & { network?: boolean }): Promise<number> {
  const result = await initProject(dataFolder(), options.repo ?? '.', options.network ?? false);
  const here = (file: string): string => harmless(relative('.', file));
  const lines = [
    ...result.created.map((file) => `Wrote ${here(file)}`),
    ...result.kept.map((file) => `Kept ${here(file)}, which was there already`),
    ...result.notes,
  ];
  const next = [
    '  fanfold doctor',
    '  fanfold do "what you want changed"',
    `  fanfold run ${here(result.plan)} --arg goal="what you want changed"`,
  ];
  if (options.json) printJson(result);
  else print(...lines, '', 'Next:', ...next);
  return EXIT.ok;
}
