import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { writeFiles } from '../support/repo.ts';

const purposesOf = async (lab: any, task: string) =>
  (await lab.fanfold('trace', 'last', '--json')).json.leaves
    .filter((leaf: any) => leaf.task === task)
    .map((leaf: any) => `${leaf.purpose} ${leaf.status}`);

test('a failed verify goes back to the same session, or to a new call with the task, and writes to no patch', async () => {
  await using lab = await openLab();
  // The output is what the stand-in for Codex is told, so it can hold that agent's next step.
  const mend = 'SH thread 7; echo good >> a; answer Mended 300';
  const { code, json } = await lab.run([
    {
      ...sh('session', 'thread 7; echo bad > a; answer Tried 100'),
      agent: 'fake',
      verify: `touch litter; grep -q good a || { echo first; echo '${mend}'; seq 20000; exit 3; } >&2`,
      retries: 2,
    },
    sh('plain', 'echo x >> b; echo "{\\"n\\": $(wc -l < b)}"', {
      schema: { type: 'object' },
      verify: ['sh', '-c', 'test $(wc -l < b) = 2'],
      retries: 1,
    }),
    sh('heir', 'cat a b; ls', { depends_on: ['session', 'plain'] }),
    { ...sh('later', 'thread 7; answer More 350'), agent: 'fake', continue: 'session' },
    { id: 'command', run: 'echo made > c; echo said', verify: 'cat c' },
    sh('here', 'echo x >> in-place', { isolation: 'none', verify: 'test $(wc -l < in-place) = 2', retries: 1 }),
  ]);

  expect([code, json.warnings]).toEqual([0, [{ task: 'here', error: expect.stringContaining('runs in place') }]]);
  const { receipt } = taskOf(json, 'session');
  expect([receipt.text, receipt.patch.files, receipt.spend.input_tokens]).toEqual(['Mended', ['a'], 300]);
  expect(await purposesOf(lab, 'session')).toEqual(['task done', 'verify failed', 'retry done', 'verify done']);
  expect(lab.promptOf('session')).toMatch(/^Your work was checked.*status 3.*first.*left out.*\n20000\n<\/output>/s);
  expect(lab.promptOf('session').length).toBeLessThan(17_000);
  expect(lab.promptOf('plain')).toMatch(/^SH echo x.*worked on this task before.*"n": 1.*did not pass/s);
  expect(taskOf(json, 'plain').receipt.value).toEqual({ n: 2 });
  expect(taskOf(json, 'heir').receipt.text).toMatch(/^bad\ngood\nx\nx\n(?!.*litter)/s);
  expect(taskOf(json, 'later').receipt).toMatchObject({ session_id: receipt.session_id, spend: { input_tokens: 50 } });
  expect(taskOf(json, 'command').receipt.text).toBe('said\n');
  expect(lab.read('in-place')).toBe('x\nx\n');
});

test('verify sees copy and setup, none of Fanfold’s runtime variables, and a template as one argument', async () => {
  await using lab = await openLab({ files: { '.gitignore': '.env\n.env.local\nbuilt\n', 'apps/web/a': '' } });
  writeFiles(lab.repo, { '.env': 'top\n', 'apps/web/.env.local': 'web\n' });
  const item = "$(touch x); it's";
  const { code, json } = await lab.run({
    args: { item },
    copy: ['.env', 'apps/web/.env.local'],
    setup: 'echo setup > built',
    tasks: [
      { id: 'name', run: ['printf', '%s', '{{args.item}}'] },
      sh('a', 'echo edited >> .env; touch work', {
        depends_on: 'name',
        verify:
          'env > "$LAB/env"; { cat .env apps/web/.env.local built; printf "[%s]" {{args.item}} {{name.text}}; test ! -e x; } > "$LAB/seen" && echo more | tee -a .env apps/web/a',
      }),
    ],
  });

  expect([code, taskOf(json, 'a').receipt.patch.files]).toEqual([0, ['work']]);
  expect(readFileSync(lab.path('seen'), 'utf8')).toBe(`top\nweb\nsetup\n[${item}][${item}]`);
  const names = readFileSync(lab.path('env'), 'utf8').match(/^(?:ELECTRON|NODE)_\w+|^FANFOLD_TASK=.*/gm);
  expect(names).toEqual(['FANFOLD_TASK=a']);
  expect([lab.read('.env'), existsSync(join(lab.repo, 'x'))]).toEqual(['top\n', false]);
});

test('a task that never passes keeps its patch; a resume verifies again before it pays, and a revision is verified', async () => {
  await using lab = await openLab();
  const { code, json } = await lab.run([
    sh('a', 'echo x >> a', { verify: 'test -e "$LAB/marks/mended" && ! grep -c x a | grep -qx 3', retries: 1 }),
    sh('after', 'true', { depends_on: 'a' }),
    sh('optional', 'touch o; echo Partial', { verify: 'sleep 300', timeout_s: 3, required: false }),
    sh('heir', 'ls', { depends_on: 'optional' }),
  ]);
  expect([code, statusesOf(json)]).toEqual([1, { a: 'failed', after: 'skipped', optional: 'failed', heir: 'done' }]);
  expect(json.warnings.map(({ error }: any) => error)).toEqual([
    expect.stringMatching(/^verify: .*did not pass.*status 1/s),
    expect.stringMatching(/^verify: `sleep 300` did not pass. Not finished after/),
  ]);
  expect(lab.patchOf(json, 'a')).toMatch(/\+x\n\+x\n$/);
  expect(lab.promptOf('heir')).toMatch(/INCOMPLETE.*Partial/s);

  lab.mark('mended');
  expect(statusesOf((await lab.resume()).json)).toMatchObject({ a: 'done', after: 'done' });
  expect(lab.launches().filter((id) => id === 'a')).toHaveLength(2);

  const revised = await lab.fanfold('revise', 'last', 'a', 'Once more.', '--json');
  expect(lab.patchOf(revised.json, 'a').match(/^\+x/gm)).toHaveLength(4);
  expect(lab.promptOf('a')).toMatch(/Once more\..*did not pass/s);
  expect((await purposesOf(lab, 'a')).slice(4)).toEqual([
    'verify done',
    'revision done',
    'verify failed',
    'retry done',
    'verify done',
  ]);
});

test('a kill during verify, or a budget too small for the retry, loses nothing and repeats nothing', async () => {
  await using lab = await openLab();
  const verify =
    'echo ran >> "$LAB/verified"; touch litter; test $(wc -l < a) = 2 || exit 1; test -e "$LAB/marks/go" || { : > "$LAB/marks/verifying"; sleep 300; }';
  const { json } = await lab.run([sh('a', 'echo x >> a', { verify, retries: 1 })], '--max-tokens', '1001');
  expect([taskOf(json, 'a').error.code, lab.launches()]).toEqual(['budget', ['a']]);

  const resumed = lab.start(['resume', 'last', '--max-tokens', '9000']);
  await lab.awaitMark('verifying');
  resumed.child.kill('SIGKILL');
  await resumed.ended;
  expect((await lab.fanfold('diff', 'last', 'a', '--json')).json.files.map(({ path }: any) => path)).toEqual(['a']);

  lab.mark('go');
  const ended = (await lab.resume()).json;
  expect([ended.status, lab.launches(), taskOf(ended, 'a').receipt.patch.files]).toEqual([
    'completed',
    ['a', 'a'],
    ['a'],
  ]);
  expect(readFileSync(lab.path('verified'), 'utf8')).toBe('ran\nran\nran\n');
});

test('a change that breaks setup goes back to the agent, and the mended one is verified with setup done', async () => {
  await using lab = await openLab({ files: { '.gitignore': 'built\n', 'package.json': 'good\n' } });
  const { code, json } = await lab.run({
    setup: 'grep good package.json > built || { echo Bad manifest; exit 1; }',
    tasks: [
      sh('a', 'if grep -q bad package.json; then echo good too; else echo bad; fi > next; mv next package.json', {
        verify: 'cat built',
        retries: 1,
      }),
    ],
  });
  expect([code, taskOf(json, 'a').verify]).toMatchObject([0, { passed: true, runs: 2, output: 'good too\n' }]);
  expect(lab.promptOf('a')).toMatch(/could not be checked.*Bad manifest.*worked before your change/s);
});

test('an agent starts on work or conflict markers that break setup, and is told what fails', async () => {
  await using lab = await openLab({ files: { 'package.json': 'good\n' } });
  const mendsIfTold = 'case $prompt in *"Bad "manifest*) echo good ;; *) echo bad ;; esac > package.json';
  const { json } = await lab.run({
    setup: 'touch litter; ! grep -qv ^good package.json || { echo Bad manifest; exit 1; }',
    tasks: [
      sh('a', `${mendsIfTold}; echo x >> a`),
      { id: 'left', run: 'echo good left > package.json' },
      { id: 'right', run: 'echo good right > package.json' },
      sh('both', mendsIfTold, { depends_on: ['left', 'right'], verify: 'true' }),
    ],
  });
  expect([json.status, json.warnings]).toEqual([
    'completed',
    [{ task: 'both', error: expect.stringMatching(/the agent starts without that.*Bad manifest/s) }],
  ]);
  const revised = (await lab.fanfold('revise', 'last', 'a', 'Mend it.', '--json')).json;
  expect([revised.status, taskOf(revised, 'a').receipt.patch.files]).toEqual(['completed', ['a']]);
});

test('a reused task whose verify has changed ends on the result that the new one passed', async () => {
  await using lab = await openLab();
  const plan = (verify: string) => [sh('a', 'echo x >> a', { verify, retries: 1 })];
  await lab.run(plan('test $(wc -l < a) != 2'));
  await lab.fanfold('revise', 'last', 'a', 'Once more.');

  const { json } = await lab.run(plan('test $(wc -l < a) = 2'), '--reuse', 'last');
  expect([taskOf(json, 'a').verify.passed, lab.launches().length]).toEqual([true, 3]);
  expect(lab.patchOf(json, 'a').match(/^\+x/gm)).toHaveLength(2);
});
