import { expect, test } from 'vitest';
import { readPools } from '../../src/shared/agents/pools.ts';
import { validatePlan } from '../../src/shared/plan/validate.ts';
import { readSource } from '../../src/shared/yaml/source.ts';

function read(text: string) {
  const messages: string[] = [];
  return {
    pools: readPools(readSource(text).root, ({ message }) => messages.push(message)),
    said: messages.join('\n'),
  };
}

test.each([
  'address: localhost',
  'address: "[::1]:7233"',
  'address: build.example.com, insecure: true',
  'address: build.example.com, tls: true',
  'address: build.example.com, api_key_env: FARM_KEY',
])('a pool may have %s', (keys) => {
  const { pools, said } = read(`farm: { ${keys}, exchange: x.git }`);
  expect([said, pools]).toMatchObject([
    '',
    [{ address: expect.stringMatching(/:7233$/), namespace: 'default', queue: 'fanfold' }],
  ]);
});

test.each([
  ['farm: { address: "10.0.0.5:7233", exchange: x }', /not on loopback and has no TLS/],
  ['farm: { address: 127.0.0.1.example.com, exchange: x }', /no TLS/],
  ['farm: { address: h, exchange: x, tls: false, api_key_env: KEY }', /no TLS/],
  ['farm: { address: "https://h:7233", exchange: x }', /a host and a port/],
  ['farm: { address: localhost }', /no `exchange`/],
  ['farm: { address: localhost, exchange: x, tls: { cert: a } }', /go together/],
  [
    'farm: { address: localhost, exchange: x, api_key_env: eyJ.secret }',
    /^`api_key_env` must be the name of a variable\.$/,
  ],
  ['local: { address: localhost, exchange: x }', /cannot name a pool/],
  ['farm: localhost', /no `address`/],
])('%s is refused', (text, message) => {
  expect(read(text)).toEqual({ pools: [], said: expect.stringMatching(message) });
});

test.each([
  ['runs_on: farm\nconcurrency: 200\ntasks: [{ id: a, run: x }]', []],
  ['runs_on: local\nconcurrency: 200\ntasks: [{ id: a, run: x }]', [/limit of 64/]],
  ['tasks: [{ id: a, run: x, runs_on: fram }]', [/no pool "fram"/]],
  ['tasks: [{ id: a, run: x, runs_on: farm, isolation: none }]', [/directly/, /cannot run on a pool/]],
])('the plan %j', (text, messages) => {
  const { problems } = validatePlan(text, { pools: ['farm'] });
  expect(problems.map(({ message }) => message)).toEqual(messages.map((message) => expect.stringMatching(message)));
});
