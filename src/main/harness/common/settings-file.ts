import { readFileSync } from 'node:fs';
import { type Fields, fieldsOf } from '../../../shared/json.ts';
import { ignoringErrors } from '../../../shared/problem.ts';

/** Empty if it cannot be read. The CLI reads the same file, and says what is wrong with it. */
export function settingsText(file: string): string {
  return ignoringErrors(() => new TextDecoder().decode(readFileSync(file))) ?? '';
}

export function readSettings(file: string, parse: (text: string) => unknown): Fields {
  return fieldsOf(ignoringErrors(() => parse(settingsText(file))));
}
