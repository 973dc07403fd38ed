// The demo's stand-in for a coding agent: fixed edits, at a pace that can be watched. It calls no model.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const prompt = readFileSync(0, 'utf8');
const task = process.env.FANFOLD_TASK ?? '';
const limit = /(\d+) requests a minute/.exec(prompt)?.[1] ?? '100';

async function step(verb, what) {
  console.error(`\x1b[36m${verb}\x1b[0m ${what}`);
  await sleep(600);
}

async function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  await step('Write', file);
}

const LIMITER = `const WINDOW_MS = 60_000;

/** Gives a function that counts a client's request and returns the seconds it must wait, or 0. */
export function createLimiter(max = ${limit}) {
  const hits = new Map();
  return (client, now = Date.now()) => {
    const recent = (hits.get(client) ?? []).filter((at) => at > now - WINDOW_MS);
    if (recent.length >= max) return Math.ceil((recent[0] + WINDOW_MS - now) / 1000);
    hits.set(client, [...recent, now]);
    return 0;
  };
}
`;

const TESTS = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createLimiter } from '../src/limit.js';

test('a burst is cut off at the limit', () => {
  const waitFor = createLimiter(2);
  assert.deepEqual([waitFor('a', 0), waitFor('a', 0), waitFor('a', 0)], [0, 0, 60]);
});

test('the limit resets after a minute', () => {
  const waitFor = createLimiter(1);
  waitFor('a', 0);
  assert.equal(waitFor('a', 60_000), 0);
});
`;

const parts = {
  async design() {
    await step('Read', 'src/app.js');
    await step('Read', 'src/routes.js');
    const routes = [...readFileSync('src/routes.js', 'utf8').matchAll(/'(\w+ \/[^']*)'/g)].map(([, route]) => route);
    return `Use a sliding window of ${limit} requests a minute for each client address. It covers ${routes.join(' and ')}.`;
  },
  async api() {
    await step('Read', 'src/app.js');
    await write('src/limit.js', LIMITER);
    const app = readFileSync('src/app.js', 'utf8');
    const limited = app
      .replace('import { routes }', "import { createLimiter } from './limit.js';\n$&")
      .replace('export const app', 'const waitFor = createLimiter();\n\n$&')
      .replace(
        '  const route =',
        "  const wait = waitFor(request.socket.remoteAddress);\n  if (wait > 0) return response.writeHead(429, { 'retry-after': wait }).end();\n$&",
      );
    await write('src/app.js', app.includes('createLimiter') ? app : limited);
    await step('Check', 'that every route passes through the limiter');
    return 'Added a sliding-window limiter ahead of the routes. Past the limit it answers 429 with `Retry-After`.';
  },
  async docs() {
    await step('Read', 'README.md');
    await step('Draft', 'a section on limits');
    const section = `\n## Rate limit\n\nEach client may make ${limit} requests a minute. Past that, the API answers \`429\` with a \`Retry-After\` header.\n`;
    if (!readFileSync('README.md', 'utf8').includes(section)) appendFileSync('README.md', section);
    await step('Write', 'README.md');
    return 'Described the limit and the 429 answer in the README.';
  },
  async tests() {
    await step('Read', 'src/limit.js, which this clone has from the api task');
    await write('test/limit.test.js', TESTS);
    return 'Added tests for a burst and for the reset after a minute.';
  },
};

async function anyOtherTask() {
  await write(`notes/${encodeURIComponent(task)}.md`, `${prompt.trim()}\n`);
  return 'The scripted agent has no part for this task, so it saved the prompt as a note.';
}

console.error('\x1b[33mScripted agent: no model is called.\x1b[0m');
console.log(await (Object.hasOwn(parts, task) ? parts[task] : anyOtherTask)());
