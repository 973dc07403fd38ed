// An npm workspace of 60 CommonJS packages, and the plan that moves it to ES modules in one night.
import { type Step, script } from '../support/real-agents.ts';

export const PACKAGES = Array.from({ length: 60 }, (_, index) => `pkg-${String(index).padStart(2, '0')}`);

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
const done = { say: 'Done.' };

// Its failure tells the scripted model how to mend the one clash that it can find.
const mend = script([{ run: "sed -i 's/legacyName as/name as/' packages/pkg-50/index.js" }, done], '');
const TEST = `import { readdirSync } from 'node:fs';
for (const name of process.argv[2] ? [process.argv[2]] : readdirSync('packages')) {
  const found = await import(\`@shop/\${name}\`).catch((error) => console.error(error.message + ${JSON.stringify(mend)}));
  if (found?.name !== name) process.exit(1);
}
`;

export const files = {
  '.gitignore': 'node_modules\n',
  'package.json': json({ name: 'shop', private: true, workspaces: ['packages/*'], scripts: { test: 'node test.mjs' } }),
  'test.mjs': TEST,
  ...Object.fromEntries(
    ['ant', 'bee'].map((name) => [`vendor/${name}/package.json`, json({ name, version: '1.0.0' })]),
  ),
  ...Object.fromEntries(
    PACKAGES.flatMap((name) => [
      [
        `packages/${name}/package.json`,
        json({ name: `@shop/${name}`, version: '1.0.0', type: 'commonjs', main: 'index.js' }),
      ],
      [`packages/${name}/index.js`, `exports.name = '${name}';\nexports.legacyName = '${name}';\n`],
    ]),
  ),
};

/** What else a package's agent does. The first two pass alone and fail together, and the others both change the lock file. */
const EXTRAS: Record<string, string> = {
  'pkg-10': 'sed -i /legacyName/d packages/pkg-10/index.js',
  'pkg-50': `echo "import { legacyName as other } from '@shop/pkg-10';" >> packages/pkg-50/index.js`,
  'pkg-12': 'npm i --package-lock-only ./vendor/ant',
  'pkg-14': 'npm i --package-lock-only ./vendor/bee',
};

/** Claude Code tries a request twice. */
const FAULTS: Record<string, Step> = {
  'pkg-03': { status: 429, times: 2, error: { message: "You've hit your usage limit. Try again in 3s." } },
  'pkg-36': { status: 529, times: 1 },
  'pkg-52': { status: 401, times: 1, error: { message: 'OAuth token has expired.' } },
};

/** These are at work together, two of each CLI, and stay in a tool call until their owner is killed. */
export const AT_THE_KILL = ['pkg-28', 'pkg-29', 'pkg-30', 'pkg-31'];

function itemFor(name: string) {
  const work = [
    `sed -i 's/exports\\./export const /' packages/${name}/index.js`,
    `sed -i s/commonjs/module/ packages/${name}/package.json`,
    ...(EXTRAS[name] ? [EXTRAS[name]] : []),
    ...(AT_THE_KILL.includes(name) ? [`exec -a "waits-${name}" sleep 600`] : []),
  ];
  const steps = [
    { run: work.join('; '), input: AT_THE_KILL.slice(2).includes(name) ? { yield_time_ms: 300_000 } : undefined },
    ...(FAULTS[name] ? [FAULTS[name]] : []),
    done,
  ];
  return { name, steps: JSON.stringify(steps) };
}

const group = (agent: string, names: string[]) => ({
  id: `by-${agent}`,
  agent,
  for_each: names.map(itemFor),
  prompt: 'Move {{item.name}} to ES modules.\nSCRIPT {{item.steps}}\n',
  verify: 'node test.mjs {{item.name}}',
});

export const plan = {
  name: 'Move to ES modules',
  budget: { max_usd: 5 },
  verify: 'npm test',
  retries: 1,
  tasks: [group('claude', PACKAGES.slice(0, 30)), group('codex', PACKAGES.slice(30))],
};
