// Each template and example plan is run to its end, by a scripted agent.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { validatePlan } from '../../src/shared/plan/validate.ts';
import { fillPlanTemplate, PLAN_TEMPLATES } from '../../src/shared/planner/plan-templates.ts';
import { openLab } from '../support/lab.ts';

const examples = new URL('../../examples/', import.meta.url);
const facts = { setup: 'npm ci', test: 'npm test', packages: ['apps/web', 'libs/core'] };

const finding = '{"file": "a.js", "problem": "Wrong"';
const AGENT = `#!/bin/sh
prompt=$(cat)
case $prompt in
  'Review the work'*) echo '{"accepted": true, "reasons": "Fine."}';;
  'Several agents each'*) echo '{"winner": 2, "reasons": "Simplest."}';;
  *) case $FANFOLD_TASK in
    split) echo '{"conventions": "", "parts": [{"title": "A", "instructions": ""}, {"title": "B", "instructions": ""}]}';;
    scout) echo '{"recipe": "Like so.", "packages": ["a", "b"]}';;
    review) echo '{"findings": [${finding}, "fix": ""}]}';;
    read*) case $prompt in
      *not_read*) echo '{"findings": [${finding}, "fix": ""}], "not_read": ""}';;
      *) echo '{"findings": [${finding}}]}';; esac;;
    confirm) echo '{"findings": [${finding}, "confirmed": true}, ${finding}, "confirmed": false}]}';;
    *) [ "$1" = writes ] && touch "$FANFOLD_TASK"; echo Done.;;
  esac;;
esac
`;

const WRITTEN: Record<string, string[]> = {
  'Feature with tests and docs': ['code', 'docs', 'integrate', 'tests'],
  'Fan out and review': ['fix', 'part[0]', 'part[1]'],
  'Read-only audit': [],
  'Migration by package': ['finish', 'migrate[0]', 'migrate[1]'],
  'Hard bug, best of three': ['fix', 'reproduce'],
  'audit-and-fix.yaml': ['fix[0]', 'together'],
  'hard-bug.yaml': ['fix', 'reproduce'],
  'migration.yaml': ['migrate[0]', 'migrate[1]'],
};

test.for([
  ...PLAN_TEMPLATES.map((template) => [template.title, fillPlanTemplate(template, facts, 'Name', 'the job')]),
  ...readdirSync(examples)
    .filter((name) => name.endsWith('.yaml'))
    .map((name) => [name, readFileSync(new URL(name, examples), 'utf8')]),
])('%s runs to its end', async ([name, text]) => {
  const plan = parse(text);
  if (plan.args.bug === null) plan.args.bug = 'the job';
  expect(validatePlan(JSON.stringify(plan), { installed: { codex: true, claude: true } }).problems).toEqual([]);

  await using lab = await openLab();
  const program = lab.write('agent.sh', AGENT, 0o755);
  lab.write('bin/npm', '#!/bin/sh\n', 0o755);
  lab.env.PATH = `${lab.path('bin')}:/usr/bin:/bin`;
  const agent = (...args: string[]) => ({ harness: 'generic', bin: '', cmd_template: [program, ...args] });
  const [writer, reviewer] = [agent('writes'), agent()];
  let { json } = await lab.run({ ...plan, agents: { coder: writer, codex: writer, claude: writer, reviewer } });
  const reason = json.tasks.find(({ waiting }: any) => waiting)?.waiting.reason;
  if (reason === 'approval') ({ json } = await lab.fanfold('approve', 'last', '--json'));
  if (reason === 'choice') ({ json } = await lab.fanfold('choose', 'last', 'fix', '1', '--json'));

  const ofTheStandIn = { task: null, error: expect.stringContaining('"reviewer" is no longer read-only') };
  expect([json.status, json.warnings]).toEqual(['completed', [ofTheStandIn]]);
  expect(json.tasks.flatMap(({ receipt }: any) => receipt?.patch.files ?? []).sort()).toEqual(WRITTEN[name]);
});
