import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';

/** An agent that does this whatever it is asked, and notes its launch and its prompt under its own name. */
const doing = (agents: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(agents).map(([name, line]) => {
      const noted = `prompt=$(tee "$LAB/prompts/${name}"); echo ${name} >> "$LAB/launches"; ${line}`;
      return [name, { harness: 'generic', cmd_template: ['sh', '-c', noted], reserve_tokens: 1000 }];
    }),
  );
const verdict = (accepted: boolean, reasons: string) => `echo '${JSON.stringify({ accepted, reasons })}'`;
const summaryOf = (task: any) => task.candidates.map((each: any) => `${each.agent} ${each.error?.code ?? each.status}`);

test('a reviewer sends a patch back, the rework is verified again, and the last round fails the task', async () => {
  await using lab = await openLab();
  const { code, json } = await lab.run({
    agents: doing({
      critic: `touch scribble; if grep -q 2 a; then ${verdict(true, 'Good.')}; else ${verdict(false, 'Needs a 2.')}; fi`,
      // Its first answer has no verdict, so it is asked for the format.
      grump: `case $prompt in Restate*) ${verdict(false, 'Never.')} ;; *) echo Hmm. ;; esac`,
      reader: `test -e seen && ${verdict(true, 'It is there.')}`,
    }),
    tasks: [
      sh('a', 'case $prompt in *"Needs a "2*) echo 2 >> a; echo Second ;; *) echo 1 > a; echo First ;; esac', {
        verify: 'cat a',
        review: { agent: 'critic' },
      }),
      sh('b', 'echo x >> b; echo Mine', { review: { agent: 'grump', rounds: 1 } }),
      sh('here', 'touch seen', { isolation: 'none', review: 'reader' }),
    ],
  });

  expect([code, statusesOf(json)]).toEqual([1, { a: 'done', b: 'failed', here: 'done' }]);
  expect(taskOf(json, 'a')).toMatchObject({
    receipt: { text: 'Second\n', agent: 'sh', patch: { files: ['a'] } },
    verify: { command: 'cat a', passed: true, runs: 2, output: '1\n2\n' },
    review: { agent: 'critic', accepted: true, verdicts: [{ reasons: 'Needs a 2.' }, { reasons: 'Good.' }] },
  });
  expect(lab.promptOf('critic')).toMatch(/<task>\nSH case.*<answer>\nSecond\n.*<patch>.*\+1\n\+2\n<\/patch>/s);
  expect(taskOf(json, 'b')).toMatchObject({
    error: { code: 'review', message: expect.stringContaining('Never.') },
    receipt: { text: 'Mine\n', patch: { files: ['b'] } },
    review: { accepted: false, verdicts: [{ reasons: 'Never.' }] },
  });
  expect((await lab.fanfold('logs', 'last', 'a')).stdout.match(/^── .*/gm)).toEqual(
    ['verify', 'review · critic', 'rework · sh', 'verify', 'review · critic'].map((name) => `── ${name} ──`),
  );

  // The same patch is not reviewed twice: a resume takes the reasons back.
  const before = lab.launches().length;
  const again = (await lab.resume()).json;
  expect([lab.launches().slice(before), taskOf(again, 'b').error.code]).toEqual([['b', 'grump', 'grump'], 'review']);
});

test('only the winner flows on; choosing another makes dependents stale, and applying it replaces the first', async () => {
  await using lab = await openLab();
  const { code, json } = await lab.run({
    agents: doing({
      wrong: 'echo wrong > fix; echo "{}"',
      long: 'seq 5 > extra; echo right > fix; echo \'{"by": "long"}\'',
      cheat: 'echo true > check.sh; echo "{}"',
      short: 'echo right > fix; touch short; echo \'{"by": "short"}\'',
      picker: `echo '{"winner": 2, "reasons": "Thorough."}'`,
    }),
    tasks: [
      { id: 'test', run: 'echo "grep -q right fix" > check.sh' },
      {
        id: 'fix',
        depends_on: 'test',
        prompt: 'Fix it.',
        schema: { type: 'object' },
        verify: 'sh check.sh',
        best_of: ['wrong', 'long', 'cheat', 'short'],
        judge: 'picker',
      },
      { id: 'after', depends_on: 'fix', run: 'echo {{fix.value.by}} $(ls extra short) > saw' },
    ],
  });

  const fix = taskOf(json, 'fix');
  expect([code, summaryOf(fix)]).toEqual([0, ['wrong verify', 'long chosen', 'cheat passed', 'short passed']]);
  expect(fix.candidates.map(({ flagged }: any) => flagged)).toEqual([[], [], ['check.sh'], []]);
  expect(fix).toMatchObject({ choice: { by: 'judge', reasons: 'Thorough.' }, receipt: { agent: 'long' } });
  expect(fix.receipt.spend).toEqual(json.spend);
  expect(lab.promptOf('picker')).toMatch(/^(?!.*Candidate 1).*Candidate 3:\nIt edits .*check\.sh/s);
  expect(readFileSync(join(json.run_dir, fix.candidates[0].patch), 'utf8')).toContain('+wrong');
  expect((await lab.fanfold('diff', 'last', 'fix', '--candidate', '1')).stdout).toContain('+wrong');
  await lab.fanfold('apply', 'last');
  expect(lab.read('saw')).toBe('long extra\n');

  const refused = await lab.fanfold('choose', 'last', 'fix', '1');
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('dropped out (verify)')]);
  const chosen = (await lab.fanfold('choose', 'last', 'fix', 'short', '--json')).json;
  expect([taskOf(chosen, 'fix').receipt.value, taskOf(chosen, 'after').stale]).toEqual([{ by: 'short' }, true]);
  await lab.resume();
  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expect([lab.read('saw'), existsSync(join(lab.repo, 'extra'))]).toEqual(['short short\n', false]);
  expect(lab.launches()).toHaveLength(5);

  const revised = (await lab.fanfold('revise', 'last', 'fix', 'Once more.', '--json')).json;
  expect([lab.launches().slice(5), taskOf(revised, 'fix').choice.candidate]).toEqual([['short'], 4]);
});

test('smallest passes over a patch that is empty or cuts down the test, and a task with no candidate left fails', async () => {
  await using lab = await openLab();
  const { json } = await lab.run({
    agents: doing({ idle: 'true', cheat: 'rm t', long: 'seq 9 > a', short: 'seq 3 > a', broken: 'exit 1' }),
    tasks: [
      { id: 'test', run: 'echo 1 > t' },
      {
        id: 'a',
        depends_on: 'test',
        prompt: 'Go.',
        best_of: ['idle', 'cheat', 'long', 'short', 'broken'],
        judge: 'smallest',
      },
      { id: 'none', prompt: 'Go.', best_of: ['broken', 'long'], verify: 'false', required: false },
      { id: 'heir', depends_on: 'none', run: 'test ! -e a' },
    ],
  });
  expect([json.status, taskOf(json, 'a').choice]).toEqual(['completed', { candidate: 4, by: 'smallest' }]);
  expect(json.warnings[1]).toEqual({
    task: 'a',
    error: expect.stringContaining('Candidate 5 dropped out (agent_error)'),
  });
  expect(taskOf(json, 'none').error).toMatchObject({
    code: 'verify',
    message: expect.stringContaining('No candidate is left (1: agent_error, 2: verify)'),
  });
  expect(taskOf(json, 'none').receipt.patch.files).toEqual(['a']);
});

test('after a kill only the unfinished candidate runs again, and the choice reaches a live run', async () => {
  await using lab = await openLab();
  const held = (name: string) => `until [ -e "$LAB/marks/${name}" ]; do sleep 0.03; done`;
  const run = lab.startRun({
    agents: doing({ bad: 'touch bad', quick: 'touch quick', slow: `: > "$LAB/marks/slow"; ${held('go')}; touch slow` }),
    tasks: [
      { id: 'fix', prompt: 'Go.', best_of: ['bad', 'quick', 'slow'], verify: 'test ! -e bad', retries: 1, judge: 'me' },
      { id: 'after', depends_on: 'fix', run: 'ls quick slow; : > "$LAB/marks/after"' },
      { id: 'busy', run: held('after') },
    ],
  });
  await lab.awaitMark('slow');
  await expect.poll(() => lab.events().filter(({ type }) => type === 'candidate.ended').length).toBe(2);
  run.child.kill('SIGKILL');
  await run.ended;

  lab.mark('go');
  const resumed = lab.start(['resume', 'last', '--json']);
  await expect.poll(() => lab.events().some(({ type }) => type === 'task.waiting')).toBe(true);
  expect(lab.launches().sort()).toEqual(['bad', 'bad', 'quick', 'slow', 'slow']);
  expect(taskOf(await lab.status(), 'fix')).toMatchObject({ status: 'waiting', waiting: { reason: 'choice' } });
  const early = await lab.fanfold('apply', 'last', 'fix');
  expect([early.code, early.stderr]).toEqual([1, expect.stringContaining('has been chosen')]);

  expect((await lab.fanfold('choose', 'last', 'fix', '3')).code).toBe(0);
  const { json } = await resumed.ended;
  expect([json.status, taskOf(json, 'after').receipt.text]).toEqual(['completed', 'slow\n']);
});

test('a count gives each candidate its own session, and the one chosen later is the one continued', async () => {
  await using lab = await openLab();
  const { code, json } = await lab.run([
    { ...sh('fix', 'thread; touch f$$; answer Done 100'), agent: 'fake', best_of: 2, judge: 'me' },
    {
      ...sh('more', 'for id; do case $id in 0000*) thread "$(expr "${id##*-}" + 0)" ;; esac; done; answer More 150'),
      agent: 'fake',
      continue: 'fix',
    },
  ]);
  expect([code, statusesOf(json)]).toEqual([3, { fix: 'waiting', more: 'pending' }]);
  expect((await lab.fanfold('status', 'last')).stdout).toMatch(/needs your choice.*2 +fake +passed.*fanfold choose/s);

  const ended = await lab.fanfold('choose', 'last', 'fix', '2', '--json');
  const { leaves } = (await lab.fanfold('trace', 'last', '--json')).json;
  const [first, second, more] = leaves.map(({ session_id }: any) => session_id);
  expect([ended.code, more, first === second, ended.json.spend.input_tokens]).toEqual([0, second, false, 250]);
});

test('each item has its own candidates, and another winner for one reaches its group', async () => {
  await using lab = await openLab();
  await lab.run({
    agents: doing({ small: 'echo small', big: 'echo big' }),
    tasks: [
      { id: 'each', for_each: ['a', 'b'], prompt: 'Do {{item}}.', best_of: ['small', 'big'], judge: 'smallest' },
      { id: 'all', depends_on: 'each', run: 'echo {{each.text}} > all' },
    ],
  });
  const { json } = await lab.fanfold('choose', 'last', 'each[1]', 'big', '--json');
  expect([taskOf(json, 'each').status, taskOf(json, 'all').stale]).toEqual(['done', true]);
  expect(lab.patchOf((await lab.resume()).json, 'all')).toMatch(/small.*big/s);
  expect(lab.launches()).toHaveLength(4);
});

test('a reused choice stands only while it passes, and no other candidate keeps the verdict of an old verify', {
  tags: 'full',
}, async () => {
  await using lab = await openLab();
  const plan = (verify: string) => ({
    agents: doing({ idle: 'true', one: 'touch one', two: 'touch two', three: 'touch three' }),
    tasks: [{ id: 'fix', prompt: 'Go.', best_of: ['idle', 'one', 'two', 'three'], verify, judge: 'me' }],
  });
  const first = (await lab.run(plan('true'), '--max-usd', '5', '--max-tokens', '5M')).json;
  expect(first.warnings.filter(({ error }: any) => error.includes('not priced'))).toHaveLength(4);
  expect((await lab.fanfold('gc', '--older-than', '0', '--json')).json.freed.runs).toEqual([]);
  await lab.fanfold('choose', 'last', 'fix', 'one');

  const kept = taskOf((await lab.run(plan('test ! -e two'), '--reuse', 'last')).json, 'fix');
  expect(summaryOf(kept)).toEqual(['idle passed', 'one chosen', 'two verify', 'three passed']);
  const { code, json } = await lab.run(plan('test ! -e one'), '--reuse', 'last');
  expect([code, taskOf(json, 'fix').choice, json.warnings[0].error, summaryOf(taskOf(json, 'fix'))]).toEqual([
    3,
    undefined,
    expect.stringContaining('Candidate 2 was chosen in the reused run'),
    ['idle passed', 'one verify', 'two passed', 'three passed'],
  ]);
  expect(lab.launches()).toHaveLength(4);
  expect((await lab.fanfold('stop', 'last', 'fix')).stdout).toMatch(/Go on +fanfold resume/);
});
