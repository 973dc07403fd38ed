// Whole jobs for the lab's scripted agents.
import { sh } from './lab.ts';

export const PACKAGES = Array.from({ length: 60 }, (_, index) => `pkg-${String(index).padStart(2, '0')}`);

export const packageFiles = Object.fromEntries(
  PACKAGES.flatMap((name) => [
    [`packages/${name}/index.js`, 'require\n'],
    // No migration passes the tests of pkg-41.
    [
      `packages/${name}/test.sh`,
      name === 'pkg-41' ? 'echo "needs a native addon" >&2; exit 1\n' : 'grep -q import index.js\n',
    ],
  ]),
);

/** The quota runs out at pkg-30, until the mark `refilled`. Each answer costs 1,000 tokens and is noted in `paid`. */
export const migration = {
  name: 'Migrate to ESM',
  budget: { max_tokens: '100k' },
  tasks: [
    sh('scout', `echo "{\\"packages\\": [$(ls packages | sed 's/.*/"&"/' | paste -sd,)]}"`, {
      schema: { type: 'object', required: ['packages'], properties: { packages: { type: 'array' } } },
    }),
    sh(
      'migrate',
      [
        'case {{item}} in pkg-[3-9]?) [ -e "$LAB/marks/refilled" ] || { echo "Quota exceeded. Try again in 1 hour." >&2; exit 1; } esac',
        'thread; echo import > packages/{{item}}/index.js; echo {{item}} >> "$LAB/paid"; answer "Migrated {{item}}." 1000',
      ].join('; '),
      {
        agent: 'fake',
        depends_on: ['scout'],
        for_each: '{{scout.value.packages}}',
        verify: 'cd packages/{{item}} && sh test.sh',
      },
    ),
    sh('changelog', 'echo ESM > CHANGELOG', { depends_on: ['migrate'] }),
  ],
};

const AREAS = ['auth', 'billing', 'cache', 'export', 'mail', 'search', 'sync', 'upload'];

export const auditFiles = Object.fromEntries(AREAS.map((area) => [`src/${area}.js`, 'unchecked\n']));

const finding = (confirmed: boolean) =>
  `{"file": "src/{{item}}.js", "title": "${confirmed ? 'Unchecked input' : 'Possible race'}", "confirmed": ${confirmed}}`;

/** Eight reviewers report five findings, of which those in auth, export and upload are confirmed. */
export const audit = (reviewer: object) => ({
  name: 'Security audit',
  agents: { reader: reviewer },
  tasks: [
    {
      id: 'review',
      agent: 'reader',
      for_each: AREAS,
      prompt: `SH case {{item}} in auth) f='${finding(true)}, ${finding(false)}';; export|upload) f='${finding(true)}';; sync) f='${finding(false)}';; esac; thread; answer "$(echo "{\\"findings\\": [$f]}" | sed 's/"/\\\\"/g')" 500`,
      schema: {
        type: 'object',
        required: ['findings'],
        properties: {
          findings: { type: 'array', items: { type: 'object', required: ['file', 'title', 'confirmed'] } },
        },
      },
    },
    sh('fix', 'echo checked > {{item.file}}; echo Fixed: {{item.title}}', {
      depends_on: ['review'],
      for_each: '{{review.value.findings}}',
      when: '{{item.confirmed}} == true',
    }),
    { id: 'check', depends_on: ['fix'], run: 'grep -lx checked src/*' },
  ],
});

/** Twenty tasks: a design, six parts with their tests and docs, and a summary. Only a part's tests read its file. */
export function twentyTasks(third: string) {
  const parts = [1, 2, 3, 4, 5, 6].flatMap((n) => [
    sh(`part${n}`, n === 3 ? third : `echo ${n} > part${n}`, { depends_on: ['design'] }),
    sh(`tests${n}`, `cp part${n} tests${n}`, { depends_on: [`part${n}`] }),
    sh(`docs${n}`, `echo About ${n} > docs${n}`, { depends_on: ['design'] }),
  ]);
  const last = parts.map(({ id }) => id).filter((id) => !id.startsWith('part'));
  return {
    name: 'Twenty tasks',
    tasks: [sh('design', 'echo Six parts | tee design'), ...parts, sh('summary', 'cat tests?', { depends_on: last })],
  };
}
