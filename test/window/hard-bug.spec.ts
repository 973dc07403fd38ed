import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { script, startRealAgents } from '../support/real-agents.ts';
import { fingerprint, makeRepo } from '../support/repo.ts';
import { expect, expectAccessible, showView, test } from './support/launch.ts';
import { apply, result } from './support/review-view.ts';
import { pane, paneButton, runStatus, startPlan, taskNode, transcript } from './support/run-view.ts';

const leapYear = (rule: string) => `export function isLeap(year) {\n  return ${rule};\n}\n`;
const RULES = {
  bug: 'year % 4 === 0',
  wrong: 'year % 4 === 0 && year % 100 !== 0',
  listed: 'year % 4 === 0 && year !== 1900',
  right: 'year % 400 === 0 || (year % 4 === 0 && year % 100 !== 0)',
  byDate: 'new Date(Date.UTC(year, 1, 29)).getUTCMonth() === 1',
};
const FAILING_TEST = `import assert from 'node:assert';
import { isLeap } from './leap.mjs';
assert.deepEqual([1900, 2000, 2024].map(isLeap), [false, true, true]);
console.log('3 years checked');
`;
const CRITIC = `if grep -q 1900 leap.mjs
then echo '{"accepted": false, "reasons": "It special-cases 1900. Use the rule for centuries."}'
else echo '{"accepted": true, "reasons": "It follows the Gregorian rule."}'
fi`;

test('a hard bug: three real agents try, the test drops one, a reviewer sends one back, and only the winner lands', {
  tag: '@full',
}, async ({ launch, scratch }) => {
  const real = await startRealAgents();
  try {
    for (const [name, rule] of Object.entries(RULES)) writeFileSync(scratch.path(name), leapYear(rule));
    writeFileSync(scratch.path('test'), FAILING_TEST);
    // One script serves all three, so each finds its own fix in its environment.
    const agents = {
      codex: { harness: 'codex', bin: real.codex, env: { FIX: `cp ${scratch.path('wrong')} leap.mjs` } },
      claude: { harness: 'claude', bin: real.claude, env: { FIX: `cp ${scratch.path('listed')} leap.mjs` } },
      opencode: {
        harness: 'acp',
        cmd_template: [real.opencode, 'acp'],
        env: {
          FIX: `cp ${scratch.path('byDate')} leap.mjs; touch scratchpad.txt; echo '// Passes now.' >> leap.test.mjs`,
        },
      },
      critic: {
        harness: 'generic',
        cmd_template: ['sh', '-c', `until [ -e ${scratch.path('gate')} ]; do sleep 0.1; done; ${CRITIC}`],
      },
    };
    const repo = makeRepo(scratch.path('calendar'), {
      '.flow.yaml': JSON.stringify({ agents }),
      'leap.mjs': leapYear(RULES.bug),
    });
    const { page } = await launch({ folder: repo, env: real.env });
    const verify = 'node leap.test.mjs';
    await startPlan(page, repo, {
      name: 'A hard bug',
      tasks: [
        {
          id: 'reproduce',
          agent: 'codex',
          prompt: script([{ run: `cp ${scratch.path('test')} leap.test.mjs` }, { say: 'The test fails for 1900.' }]),
          verify: `! ${verify}`,
        },
        {
          id: 'fix',
          depends_on: ['reproduce'],
          prompt: script(
            [
              { run: 'sh -c "$FIX"' },
              { say: 'Centuries are handled now.' },
              { run: `cp ${scratch.path('right')} leap.mjs` },
              { say: 'It uses the rule for centuries now.' },
            ],
            'Make the test pass.',
          ),
          best_of: ['codex', 'claude', 'opencode'],
          verify,
          review: { agent: 'critic', rounds: 2 },
          judge: 'me',
        },
        { id: 'note', depends_on: ['fix'], run: 'grep return leap.mjs > CHANGES' },
      ],
    });
    const before = fingerprint(repo);

    const tab = (name: string) => pane(page, 'fix').getByRole('button', { name: new RegExp(`^\\d ${name}`) });
    await expect(tab('codex')).toContainText('dropped out: verify');
    for (const name of ['claude', 'opencode']) await expect(tab(name)).toContainText('in review by critic');
    await expect(taskNode(page, 'fix')).toContainText('2 of 3 candidates at work');
    await expect(transcript(page, 'fix')).toContainText('ERR_ASSERTION');
    writeFileSync(scratch.path('gate'), '');

    await expect(taskNode(page, 'fix')).toContainText('Needs your choice');
    await expect(taskNode(page, 'note')).toContainText('Pending');
    await tab('claude').click();
    await expect(transcript(page, 'fix')).toContainText('It uses the rule for centuries now.');
    await pane(page, 'fix').getByLabel('Attempt').selectOption({ label: 'Review 1 by critic (sent back)' });
    await expect(transcript(page, 'fix')).toContainText('It special-cases 1900.');
    const reworks = real.requests().filter(({ body }) => JSON.stringify(body).includes('It special-cases 1900.'));
    expect(reworks.map(({ path }) => path)).toEqual(['/v1/messages', '/v1/messages']);
    // The same session: the task is in it once, with the first answer as the model's own.
    expect(JSON.stringify(reworks[0].body)).not.toContain('You have worked on this task before');

    await paneButton(page, 'fix', 'Compare the candidates').click();
    const candidate = (name: string) => page.getByRole('region', { name: new RegExp(`^Candidate \\d, ${name}`) });
    await expect(candidate('codex')).toContainText(/dropped out.*2\.1k tokens.*Verify failed/);
    await expect(candidate('codex').getByRole('button', { name: /^Choose/ })).toHaveCount(0);
    await expect(candidate('claude')).toContainText(/\$0\.\d+.*Verify passed.*critic accepts.*Sent back once/);
    await expect(candidate('opencode')).toContainText(
      /critic accepts.*Edits tests, or what a dependency wrote.*leap\.test\.mjs/,
    );
    for (const [name, rule] of [
      ['codex', RULES.wrong],
      ['claude', RULES.right],
      ['opencode', RULES.byDate],
    ]) {
      await expect(candidate(name).locator('[data-line]').filter({ hasText: rule })).toBeVisible();
    }
    await expectAccessible(page);

    await page.getByRole('button', { name: 'Choose candidate 3' }).click();
    const evidence = page.getByRole('region', { name: 'Evidence' });
    await expect(evidence).toContainText(/Verify passed.*critic accepts.*Edits tests.*Candidate 3 of 3.*Chosen by you/);
    await expect(result(page, 'note')).toBeVisible();

    // On second thoughts.
    await evidence.getByRole('button', { name: 'Compare the candidates' }).click();
    await expect(page.getByRole('region', { name: 'Candidates' })).toContainText('Choosing another makes note stale');
    await page.getByRole('button', { name: 'Choose candidate 2' }).press('Enter');
    await expect(result(page, 'note')).toContainText('stale');
    await page.getByRole('button', { name: 'Resume the run' }).click();
    await expect(result(page, 'note')).not.toContainText(/stale|revising/);
    await expect(evidence).toContainText(/Sent back once.*Candidate 2 of 3/);
    await expectAccessible(page);

    await result(page, 'Combined result').click();
    await expect(evidence).toContainText('2 of 3 tasks verified');
    expect(fingerprint(repo)).toEqual(before);
    await apply(page);
    const read = (path: string) => readFileSync(join(repo, path), 'utf8');
    expect([read('leap.mjs'), read('leap.test.mjs'), read('CHANGES').trim()]).toEqual([
      leapYear(RULES.right),
      FAILING_TEST,
      `return ${RULES.right};`,
    ]);
    expect(existsSync(join(repo, 'scratchpad.txt'))).toBe(false);
    await showView(page, 'Run');
    await expect(runStatus(page)).toHaveText(/Completed/);
    await page.getByRole('button', { name: 'Timeline' }).click();
    await expect(page.getByRole('region', { name: 'Timeline' }).getByRole('button', { name: /^fix, / })).toHaveText(
      ['1 · codex', '2 · claude', '3 · opencode'].map((name) => new RegExp(`Candidate ${name}.*agent [\\d.:]*[1-9]`)),
    );
    // Two calls for the test and for each fix, and two for the rework. Choosing costs nothing.
    expect(real.requests()).toHaveLength(10);
  } finally {
    await real.close();
  }
});
