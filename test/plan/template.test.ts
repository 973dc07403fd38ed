import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { jsonCandidates } from '../../src/shared/plan/recover-json.ts';
import { expandCommand, expandText, referencesIn } from '../../src/shared/plan/template.ts';
import { parseCount } from '../../src/shared/yaml/count.ts';
import { makeScratch } from '../support/scratch.ts';

const scope = {
  args: { limit: 100, nested: '{{args.limit}}' },
  tasks: new Map([
    ['design', { text: 'T $& $1', value: { routes: ['/a', '/b'] }, patch: 'P' }],
    ['__proto__', { text: 'odd' }],
  ]),
};

test('only args and tasks expand, and only once', () => {
  const text =
    '{{args.limit}} {{ design.text }} {{design.value.routes}} {{design.value.routes[1]}} {{design.patch}} {{__proto__.value}} {{args.nested}} {{ x }} {{constructor.text}}';
  expect(expandText(text, scope)).toBe('100 T $& $1 ["/a","/b"] /b P odd {{args.limit}} {{ x }} {{constructor.text}}');
  expect(expandCommand(['echo', '-{{design.text}}'], scope)).toEqual(['echo', '-T $& $1']);
  expect(referencesIn(['{{a.value.b}}', '{{z.text}} {{args.x}}'], new Set(['a']))).toEqual([
    { name: 'a', path: ['value', 'b'] },
    { name: 'args', path: ['x'] },
  ]);
});

test('a path that does not exist says what does', () => {
  expect(() => expandText('{{design.value.toString}}', scope)).toThrow(
    expect.objectContaining({
      code: 'dependency',
      message: '{{design.value.toString}} does not exist: design.value has routes.',
    }),
  );
  expect(() => expandText('{{design.value.routes.2}}', scope)).toThrow('is a list of 2');
});

describe.each(['/bin/sh', '/bin/bash'].filter(existsSync))('a value in a command for %s', (shell) => {
  const values = [
    '',
    'two  words *',
    `it's "so" \\ $HOME $(touch made) \`touch made\`; touch made #`,
    'a\nEOF\ntouch made\né',
  ];
  const run = (command, v, cwd?) =>
    execFileSync(shell, ['-c', expandCommand(command, { args: { v }, tasks: new Map() }) as string], {
      cwd,
      env: { PATH: '/usr/bin:/bin' },
      stdio: ['ignore', 'pipe', 'pipe'],
    }).toString();

  test.each([
    ["printf '<%s>' {{args.v}} z", '<@><z>'],
    ['printf "<%s>" "a {{args.v}} b"', '<a @ b>'],
    ["printf '<%s>' 'a {{args.v}} $b'", '<a @ $b>'],
    ['printf "<%s>" "$(printf "(%s)" {{args.v}}) {{args.v}}"', '<(@) @>'],
    ['printf "<%s>" "`printf "(%s)" {{args.v}}`"', '<(@)>'],
    ['printf "<%s>" "$(case x in x) printf "(%s)" {{args.v}};; esac)" {{args.v}}', '<(@)><@>'],
    ['printf "<%s>" ${none:-{{args.v}}} "${none:-{{args.v}}}"', '<@><@>'],
    ['printf "<%s>" ${{args.v}} "\\{{args.v}}" a\\{{args.v}}', '<$@><\\@><a@>'],
    ["# it's {{args.v}}\nprintf '<%s>' $((1 << 2)) {{args.v}}", '<4><@>'],
    ["cat <<EOF\nit's \"{{args.v}}\"\nEOF\nprintf '<%s>' {{args.v}}", 'it\'s "@"\n<@>'],
    ["cat <<'EOF' | cat\n$HOME `x` \\ {{args.v}}\nEOF\nprintf '<%s>' {{args.v}}", '$HOME `x` \\ @\n<@>'],
    ['cat <<-"A"; cat <<B\n\t1{{args.v}}\n\tA\n2{{args.v}}\nB', '1@\n2@\n'],
    [': {{args.v}}; env | grep -c fanfold_ || true', '0\n'],
  ])('stays literal in %j', (command, output) => {
    using scratch = makeScratch();
    for (const value of values) expect(run(command, value, scratch.dir)).toBe(output.replaceAll('@', () => value));
    expect(readdirSync(scratch.dir)).toEqual([]);
  });

  test('is refused where it could not be literal', () => {
    expect(run('echo $(( ({{args.v}} + 1) * 2 ))', 20)).toBe('42\n');
    expect(() => run('echo $(( {{args.v}} ))', 'x + 1')).toThrow('not a whole number');
    expect(() => run('echo {{args.v}}', 'a\0b')).toThrow('NUL');
  });
});

test('counts are read in their usual spellings', () => {
  expect([30000, '30k', '20M', '30,000', '1.1k', '1_000', ' 0 '].map(parseCount)).toEqual([
    30000, 30000, 20e6, 30000, 1100, 1000, 0,
  ]);
  for (const bad of ['', 'k', '3,0', '30.000', -1, 1.5, '1.2345k', null, true, 1e300])
    expect(parseCount(bad)).toBeUndefined();
});

test.each([
  [' 42 ', 42],
  ['See [1]. {"a": [1, {"b": "} \\" ]"}]} Done {ok}.', { a: [1, { b: '} " ]' }] }],
  ['Not {"this": "longer example"} but\n```json\n{"a": "```"}\n```\n', { a: '```' }],
  ['A 5" brace { never closed, then {"a": {}, "b": []}', { a: {}, b: [] }],
  ['no JSON {here,} [1,]', undefined],
])('JSON is recovered from %j', (text, value) => {
  expect([...jsonCandidates(text)][0]).toEqual(value);
});

test('every JSON value is offered, and a flood of brackets hides none', () => {
  expect([...jsonCandidates('[1] then {"a":1} and {"b":2}')]).toEqual([{ b: 2 }, { a: 1 }, [1]]);
  for (const noise of ['{', '[', '["', '{"a":'])
    expect([...jsonCandidates(`${noise.repeat(200_000)}x\n{"ok":true}`)][0]).toEqual({ ok: true });
});
