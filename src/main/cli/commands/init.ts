import { relative } from 'node:path';
import { dataFolder } from '../../engine/data-folder.ts';
import { initProject } from '../../engine/project/init-project.ts';
import type { CommonOptions } from '../common-options.ts';
import { EXIT } from '../exit-status.ts';
import { harmless, print, printJson } from '../terminal.ts';

export async function init(options: CommonOptions & { network?: boolean }): Promise<number> {
  const result = await initProject(dataFolder(), options.repo ?? '.', options.network ?? false);
  if (options.json) {
    printJson(result);
    return EXIT.ok;
  }
  const here = (file: string): string => harmless(relative('.', file));
  print(
    ...result.created.map((file) => `Wrote ${here(file)}`),
    ...result.kept.map((file) => `Kept ${here(file)}, which was there already`),
    ...result.notes,
    '',
    'Next:',
    '  fanfold doctor',
    `  fanfold run ${here(result.plan)} --arg goal="what you want changed"`,
  );
  return EXIT.ok;
}
