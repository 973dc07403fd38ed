import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { forecastTasks } from '../../src/main/project/runs/forecast.ts';
import { changedVariables } from '../../src/main/project/runs/variables.ts';
import { validatePlan } from '../../src/shared/plan/validate.ts';
import { reduce } from '../../src/shared/run/model/reducer.ts';
import { twentyTasks } from '../support/jobs.ts';
import { type Lab, openLab, sh, taskOf } from '../support/lab.ts';
import { writeFiles } from '../support/repo.ts';

const notReused = (report: any) => report.tasks.flatMap(({ id, reused }: any) => (reused ? [] : id));

/** The report of a run that reuses the last one, and the agents that it launched. */
async function rerun(lab: Lab, file: string, ...args: string[]) {
  const before = lab.launches().length;
  const { json, stderr } = await lab.fanfold('run', file, '--reuse', 'last', '--json', ...args);
  expect(json?.tasks, stderr).toBeDefined();
  return { json, launched: lab.launches().slice(before).sort() };
}

test('a second thought about one of twenty tasks pays for it and for those whose input it changes', {
  tags: 'full',
}, async () => {
  await using lab = await openLab();
  const file = '.fanfold/plan.yaml';
  const edit = (third: string) => writeFiles(lab.repo, { [file]: JSON.stringify(twentyTasks(third), null, 2) });
  edit('echo 3 > part3');
  const first = (await lab.fanfold('run', file, '--json')).json;
  expect([first.status, notReused(first).length]).toEqual(['completed', 20]);

  edit('echo three > part3');
  const { json, launched } = await rerun(lab, file);
  expect([json.status, notReused(json), launched]).toEqual([
    'completed',
    ['part3', 'tests3', 'summary'],
    ['part3', 'summary', 'tests3'],
  ]);
  expect(taskOf(json, 'summary').receipt.text).toBe('1\n2\nthree\n4\n5\n6\n');
  expect(taskOf(json, 'design').receipt).toMatchObject({
    text: 'Six parts\n',
    spend: { input_tokens: 0, output_tokens: 0 },
  });
  expect(lab.patchOf(json, 'tests5')).toBe(lab.patchOf(first, 'tests5'));

  // The same result by other words changes no input, and the tasks after it are committed again on its commit.
  edit('printf "three\\n" > part3');
  expect((await rerun(lab, file)).launched).toEqual(['part3']);
  expect((await lab.fanfold('apply', 'last', '--branch', 'done', '--with-uncommitted')).code).toBe(0);
  expect((await lab.fanfold('apply', 'last', '--json')).json.files).toHaveLength(19);
  expect(lab.read('tests3')).toBe('three\n');
});

test('what is yet to be taken over survives a kill and the gc of the earlier run', async () => {
  await using lab = await openLab();
  const plan = (line: string) => lab.plan([sh('a', line), sh('b', 'echo b | tee b', { depends_on: ['a'] })]);
  const first = (await lab.fanfold('run', plan('touch a'), '--json')).json;
  await lab.fanfold('apply', 'last', '--branch', 'kept');
  const run = lab.start(['run', plan('touch a; mark held; await go'), '--reuse', first.run_id.slice(0, 5)]);
  await lab.awaitMark('held');
  expect((await lab.fanfold('run', plan('touch a'), '--reuse', 'last')).stderr).toContain('still running');
  run.child.kill('SIGKILL');
  await run.ended;
  // The second run stays, for its partial patch.
  expect((await lab.fanfold('gc', '--older-than', '0', '--json')).json.freed.runs).toEqual([first.run_id]);
  expect(existsSync(first.run_dir)).toBe(false);

  lab.mark('go');
  expect(notReused((await lab.resume()).json)).toEqual(['a']);
  expect((await lab.fanfold('logs', 'last', 'b')).stdout).toMatch(/^b$/m);
  expect((await lab.fanfold('apply', 'last', '--json')).json.files).toEqual(['a', 'b']);
});

test('checks, candidates, items and a person’s messages and choices are reused, and a session is charged only its new turns', async () => {
  await using lab = await openLab();
  const reviewer = lab.write(
    'reviewer.sh',
    `#!/bin/sh\necho reviewer >> "$LAB/launches"; echo '{"accepted": true, "reasons": "Fine"}'`,
    0o755,
  );
  const plan = (list: string[], total: number) =>
    lab.plan({
      agents: { critic: { harness: 'generic', cmd_template: [reviewer] } },
      tasks: [
        sh('each', 'echo x >> {{item}}', {
          for_each: list,
          verify: 'test $(wc -l < {{item}}) = 2',
          retries: 1,
          review: 'critic',
        }),
        sh('best', 'echo $$ > best', { best_of: 2, judge: 'smallest' }),
        sh('picked', 'echo $$ > picked', { best_of: 2, judge: 'me' }),
        sh('told', 'echo x >> told'),
        sh('opens', 'thread 7; answer One 2000', { agent: 'fake' }),
        sh('goes-on', `thread 7; answer Two ${total}`, { agent: 'fake', continue: 'opens' }),
      ],
    });
  await lab.fanfold('run', plan(['a', 'b'], 2600));
  await lab.fanfold('choose', 'last', 'picked', '2');
  await lab.fanfold('revise', 'last', 'told', 'Again');
  const first = (await lab.fanfold('revise', 'last', 'best', 'Again', '--json')).json;

  const { json, launched } = await rerun(lab, plan(['new', 'a', 'b'], 2700));
  expect([json.status, notReused(json)]).toEqual(['completed', ['each', 'each[0]', 'goes-on']]);
  expect(launched).toEqual(['each[0]', 'each[0]', 'goes-on', 'reviewer']);
  expect(taskOf(json, 'goes-on').receipt.spend.input_tokens).toBe(100);
  for (const id of ['told', 'best', 'picked']) expect(lab.patchOf(json, id)).toBe(lab.patchOf(first, id));
  expect(lab.patchOf(json, 'told')).toContain('+x\n+x\n');
});

test('--rebase starts from the files as they are now, and a script is reused as a plan is', {
  tags: 'full',
}, async () => {
  await using lab = await openLab();
  const file = lab.write(
    'flow.mjs',
    "export default async (wf) => (await wf.code('SH ls', { agent: 'sh', isolation: 'worktree' })).text",
  );
  await lab.fanfold('run', file);
  expect((await rerun(lab, file, '--rebase')).launched).toEqual([]);
  writeFiles(lab.repo, { 'later.txt': '' });
  const kept = await rerun(lab, file);
  expect([kept.launched, kept.json.result.includes('later.txt')]).toEqual([[], false]);
  expect((await rerun(lab, file, '--rebase')).json.result).toContain('later.txt');
  expect(await lab.fanfold('run', file, '--rebase')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--reuse'),
  });
});

test('the forecast of a reuse gives the reason for each task, and the run bears it out', async () => {
  await using lab = await openLab();
  const plan = (edited: boolean) => ({
    args: { word: edited ? 'new' : 'old' },
    agents: { sh: JSON.parse(lab.read('../data/config.yaml')).agents.sh },
    tasks: [
      sh('same', 'echo same'),
      sh('arg', 'true {{args.word}}'),
      sh('after', 'true', { depends_on: ['arg'] }),
      sh('checked', 'true', edited ? { verify: 'true' } : {}),
      sh('off', `echo ${edited}`, { when: 'false' }),
      sh('flaky', '[ {{item}} = a ] || [ -e "$LAB/marks/mended" ]', { for_each: ['a', 'b'] }),
      ...(edited ? [sh('added', 'true')] : []),
    ],
  });
  await lab.run(plan(false));
  const edited = validatePlan(JSON.stringify(plan(true)));
  expect(forecastTasks(reduce(undefined, lab.events()), edited.plan!, edited.agents).map(Object.values)).toEqual([
    ['same', 'reused', ''],
    ['arg', 'will_run', 'Its prompt changed'],
    ['after', 'may_run', 'If the result of arg changes'],
    ['checked', 'will_run', 'Its verify changed; its work is kept'],
    ['off', 'reused', 'Skipped again'],
    ['flaky', 'will_run', '1 item of 2 did not finish'],
    ['added', 'will_run', 'New'],
  ]);
  lab.mark('mended');
  expect((await rerun(lab, lab.plan(plan(true)))).launched).toEqual(['added', 'arg', 'flaky[1]']);
});

test('a changed variable runs its agent’s tasks again in a reuse, but not in a resume, and is stored nowhere', async () => {
  await using lab = await openLab();
  const agent = JSON.parse(lab.read('../data/config.yaml')).agents.sh;
  const plan = (MODE: string) => ({
    agents: { sh: agent, keyed: { ...agent, env: { MODE } } },
    tasks: [
      sh('plain', 'true'),
      sh('early', 'true', { agent: 'keyed' }),
      sh('late', '[ -e "$LAB/marks/mended" ]', { agent: 'keyed' }),
    ],
  });
  const write = (mode: string) => lab.write('keyed.json', JSON.stringify(plan(mode)));
  const first = (await lab.fanfold('run', write('hunter2'), '--json')).json;
  lab.mark('mended');
  const file = write('hunter3');
  await lab.resume();
  expect(lab.launches().sort()).toEqual(['early', 'late', 'late', 'plain']);

  const home = dirname(dirname(first.run_dir));
  const [run, { plan: now, agents }] = [reduce(undefined, lab.events()), validatePlan(JSON.stringify(plan('hunter3')))];
  expect(
    forecastTasks(run, now!, agents, await changedVariables(home, run, agents)).map(({ reason }) => reason),
  ).toEqual(['', 'The variables of keyed changed', '']);
  expect((await rerun(lab, file)).launched).toEqual(['early']);
  expect((await rerun(lab, write('hunter4'))).launched).toEqual(['early', 'late']);
  const stored = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(stored.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes('hunter'))).toEqual([]);
});
