// Programs are written against these names. The list only ever grows: add a new name to it, and take none away.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProgram } from '../../src/main/cli/program.ts';
import * as library from '../../src/main/library/index.ts';
import { connect } from '../mcp/client.ts';
import { openLab, sh } from '../support/lab.ts';

const sourceOf = (path: string) => readFileSync(join(import.meta.dirname, '../..', path), 'utf8');

function expectPinned(kind: string, names: string[]) {
  // Checked apart from the snapshot, which `--update` would rewrite without the missing names.
  const pinned = sourceOf(`test/fixtures/public-names/${kind}.txt`).split('\n').filter(Boolean);
  expect(
    pinned.filter((name) => !names.includes(name)),
    `public names that are gone from ${kind}`,
  ).toEqual([]);
  const list = `${[...new Set(names)].sort().join('\n')}\n`;
  return expect(list).toMatchFileSnapshot(`../fixtures/public-names/${kind}.txt`);
}

function keysOfSchema(schema: any, at: string): string[] {
  const parts = [schema.items, schema.additionalProperties, ...(schema.anyOf ?? []), ...(schema.oneOf ?? [])];
  return [
    ...Object.entries(schema.properties ?? {}).flatMap(([key, each]) => [
      `${at}.${key}`,
      ...keysOfSchema(each, `${at}.${key}`),
    ]),
    ...parts.flatMap((part) => (typeof part === 'object' ? keysOfSchema(part, at) : [])),
  ];
}

function fieldsOf(value: unknown, at: string): string[] {
  if (Array.isArray(value)) return value.flatMap((each) => fieldsOf(each, at));
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, each]) => [`${at}.${key}`, ...fieldsOf(each, `${at}.${key}`)]);
}

test('exports, types and error codes', async () => {
  const types = sourceOf('src/main/library/index.ts').matchAll(
    /^export (?:type \{(.*)\}|\{(.*type .*)\}|interface (\w+))/gm,
  );
  const typeNames = [...types].flatMap((match) => match.slice(1).join('').replaceAll('type ', '').match(/\w+/g) ?? []);
  await expectPinned('exports', [...Object.keys(library), ...typeNames]);
  await expectPinned('error-codes', sourceOf('src/shared/problem.ts').match(/(?<=\| ')\w+(?=')/g) ?? []);
});

test('commands, arguments and flags', async () => {
  const namesOf = (command: any, at: string): string[] => [
    [at, ...command.registeredArguments.map((each: any) => (each.required ? each.name() : `[${each.name()}]`))].join(
      ' ',
    ),
    // An argument that has become optional can still be given.
    [at, ...command.registeredArguments.map((each: any) => each.name())].join(' '),
    ...command.options.map(({ flags }: any) => `${at} ${flags}`),
    ...command.commands.flatMap((each: any) => namesOf(each, `${at} ${each.name()}`)),
  ];
  await expectPinned(
    'commands',
    namesOf(
      createProgram({ findElectron: async () => '' }, () => {}),
      'fanfold',
    ),
  );
});

test('plan and config keys', async () => {
  await expectPinned('keys', keysOfSchema(JSON.parse(sourceOf('resources/plan.schema.json')), 'plan'));
});

test('MCP tools, and the fields of JSON output', async () => {
  await using lab = await openLab();
  await using server = await connect(lab);
  const tools = server.tools.flatMap(({ name, inputSchema, outputSchema }) => [
    ...keysOfSchema(inputSchema, `${name} in`),
    ...keysOfSchema(outputSchema, `${name} out`),
  ]);
  await expectPinned('mcp-tools', tools);

  const tasks = [sh('a', 'echo a > a.txt'), sh('b', 'exit 1', { required: false })];
  const plan = lab.plan({ budget: { max_tokens: '1M', max_usd: 1 }, tasks });
  const fields: string[] = [];
  for (const line of [
    ...['doctor', `validate ${plan}`, `run ${plan}`, 'runs', 'trace last', 'diff last', 'checkout last'],
    ...['apply last', 'undo', 'apply last --branch new', 'gc', 'init', 'status none'],
  ]) {
    const args = line.split(' ');
    fields.push(...fieldsOf((await lab.fanfold(...args, '--json')).json, args[0]));
  }
  await expectPinned('json-fields', fields);
});
