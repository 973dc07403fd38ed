import { readFileSync } from 'node:fs';
import { type Fields, fieldsOf } from '../../../shared/json.ts';

/** Empty if it cannot be read. The CLI reads the same file, and says what is wrong with it. */
export function settingsText(file: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file));
  } catch {
    return '';
  }
}

export function readSettings(file: string, parse: (text: string) => unknown): Fields {
  try {
    return fieldsOf(parse(settingsText(file)));
  } catch {
    return {};
  }
}
