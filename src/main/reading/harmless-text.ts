import { stripVTControlCharacters } from 'node:util';

/** Without the codes that would move the cursor, retitle the window, set the clipboard or reorder the line. */
export function harmless(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll('\r\n', '\n')
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '\ufffd');
}
