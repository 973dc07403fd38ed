// Replaces one table of a TOML file and leaves every other line as it is. smol-toml cannot write comments.
import { isDeepStrictEqual } from 'node:util';
import { parse, stringify, TomlError } from 'smol-toml';
import { type Fields, fieldsOf, isRecord } from '../../../shared/json.ts';
import { ignoringErrors } from '../../../shared/problem.ts';
import { lineEnding, Unusable } from './settings-file.ts';

type TablePath = [section: string, name: string];

function read(text: string): Fields {
  try {
    // Cloned, so that its tables are plain objects, equal to others.
    return structuredClone(parse(text, { integersAsBigInt: 'asNeeded' }));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const what = error.message.replace(/^Invalid TOML document: |\n[\s\S]*/g, '');
    throw new Unusable(`is not valid TOML (line ${error.line}: ${what})`);
  }
}

export function getTable(text: string, [section, name]: TablePath): unknown {
  return fieldsOf(read(text)[section])[name];
}

/** With no `table`, removes it. */
export function setTable(text: string, path: TablePath, table: Fields | undefined): string {
  const [section, name] = path;
  const eol = lineEnding(text);
  const { before, after } = around(text, path);
  const lines = table ? `${stringify({ [section]: { [name]: table } }).trimEnd()}\n`.replaceAll('\n', eol) : '';
  const gap = !table || before === '' ? '' : before.endsWith('\n') ? eol : eol + eol;
  const edited = before + gap + lines + after;
  // The edit has to change that table to what was wanted, and nothing else.
  const [was, is] = [takenApart(text, path), ignoringErrors(() => takenApart(edited, path))];
  if (was && isDeepStrictEqual(is, { ...was, own: table })) return edited;
  throw new Unusable(`declares ${section} in a form that cannot be extended; write it as [${section}.NAME] tables`);
}

/** The text less the table's statements and the blank line above each of its headers, split where the table was. */
function around(text: string, [section, name]: TablePath): { before: string; after: string } {
  const kept: string[] = [];
  let split: number | undefined;
  let header = '';
  for (const statement of statementsOf(text)) {
    const isHeader = statement.trimStart().startsWith('[');
    const isBlank = /^\s*(#.*\s*)?$/.test(statement);
    const declared = fieldsOf(isBlank ? undefined : read(isHeader ? statement : header + statement)[section]);
    if (isHeader) header = statement;
    if (!isDeepStrictEqual(Object.keys(declared), [name])) kept.push(statement);
    else if (isHeader) {
      if (kept.length > (split ?? 0) && kept.at(-1)?.trim() === '') kept.pop();
      split ??= kept.length;
    }
  }
  return { before: kept.slice(0, split).join(''), after: kept.slice(split ?? kept.length).join('') };
}

/** A statement ends at the first line break at which it parses, so a string or a list may span lines. */
function* statementsOf(text: string): Generator<string> {
  let statement = '';
  for (const line of text.split(/(?<=\n)/)) {
    statement += line;
    if (!ignoringErrors(() => read(statement))) continue;
    yield statement;
    statement = '';
  }
}

/** The table, the others of its section, and the rest of the file. Undefined if the section is no table. */
function takenApart(text: string, [section, name]: TablePath): Fields | undefined {
  const { [section]: tables = {}, ...others } = read(text);
  if (!isRecord(tables)) return undefined;
  const { [name]: own, ...siblings } = tables;
  return { own, siblings, others };
}
