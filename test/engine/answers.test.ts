// Schemas and sessions.
import { describe, expect, test } from 'vitest';
import { openLab, sh, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';

const verdict = { type: 'object', required: ['verdict'] };

describe.each(['claude', 'codex'])('the real %s', (agent) => {
  test('answers to an open schema, and a dependent reads into the value', async () => {
    await using lab = await openLab({ real: true });
    const { json } = await lab.run([
      { id: 'a', agent, schema: verdict, prompt: script([{ say: { verdict: 'pass', notes: ['x'] } }]) },
      { id: 'b', depends_on: 'a', run: 'printf %s {{a.value.verdict}}' },
    ]);
    expect(taskOf(json, 'a').receipt.value).toEqual({ verdict: 'pass', notes: ['x'] });
    expect(taskOf(json, 'b').receipt.text).toBe('pass');
  });

  test('repairs an answer in the same session, without doing the task again, and every token is counted', async () => {
    await using lab = await openLab({ real: true });
    // Claude Code asks once more by itself before it gives up.
    const miss = { say: '{"opinion": "fine"}', repeat: agent === 'claude' ? 2 : 1 };
    const steps = [{ run: 'echo once >> work.txt' }, miss, { say: { verdict: 'pass' } }];
    const { json } = await lab.run([{ id: 'a', agent, schema: verdict, prompt: script(steps) }]);

    expect(taskOf(json, 'a').receipt).toMatchObject({ value: { verdict: 'pass' }, patch: { files: ['work.txt'] } });
    expect(lab.patchOf(json, 'a').match(/^\+once$/gm)).toHaveLength(1);
    const requests = lab.requests();
    expect(requests.filter(({ step }) => step.run)).toHaveLength(1);
    expect(JSON.stringify(requests.at(-1)!.body)).toContain("must have required property 'verdict'");
    expect(json.spend).toMatchObject({ input_tokens: 1000 * requests.length, output_tokens: 50 * requests.length });

    const [task, repair, ...more] = (await lab.fanfold('trace', 'last', '--json')).json.leaves;
    expect([task.purpose, repair.purpose, repair.session_id, more]).toEqual(['task', 'repair', task.session_id, []]);
  });

  test('continues a session of three million cached tokens in a new clone, charged only for its own turns', {
    tags: 'full',
  }, async () => {
    await using lab = await openLab({ real: true });
    // In twenty calls, since one call of that size would make the CLI compact the session.
    const reads = { run: 'true', repeat: 20, usage: { input: 100, cacheRead: 150_000, output: 10 } };
    const first = script([reads, { run: 'echo one > one.txt' }, { say: 'Remember MARMALADE.' }]);
    const second = script([{ run: 'cat one.txt > two.txt' }, { say: 'Done.', usage: { input: 600, output: 7 } }]);
    const { json } = await lab.run({
      context_limit: 1,
      tasks: [
        { id: 'first', agent, prompt: first },
        { id: 'second', agent, continue: 'first', prompt: second },
      ],
    });

    const [one, two] = json.tasks.map((task: any) => task.receipt);
    expect(two).toMatchObject({ session_id: one.session_id, patch: { files: ['two.txt'] } });
    expect(lab.patchOf(json, 'second')).toContain('+one');
    expect(JSON.stringify(lab.requests().at(-1)!.body)).toContain('MARMALADE');
    expect(one.spend).toMatchObject({ input_tokens: 3_004_000, cached_input_tokens: 3_000_000, output_tokens: 300 });
    expect(two.spend).toMatchObject({ input_tokens: 1600, cached_input_tokens: 0, output_tokens: 57 });
    expect(json.spend).toMatchObject({ input_tokens: 3_005_600, output_tokens: 357 });
    expect(lab.requests()).toHaveLength(24);
  });

  test('fails with auth, its own words and a next step when the key is refused', async () => {
    await using lab = await openLab({ real: true });
    const { json } = await lab.run([{ id: 'a', agent, prompt: script([{ status: 401 }]) }]);
    expect(taskOf(json, 'a').error).toEqual({
      code: 'auth',
      message: expect.stringContaining('401'),
      next: expect.any(String),
    });
    expect(json.spend.input_tokens).toBe(0);
  });
});

test('a continued task costs the difference of the running total, with cached input not added again', async () => {
  await using lab = await openLab();
  const { json } = await lab.run([
    sh('first', 'thread 7; answer one 2000 1500', { agent: 'fake' }),
    sh('second', 'thread 7; answer two 2600 1900', { agent: 'fake', continue: 'first' }),
  ]);
  expect(json.tasks.map((task: any) => task.receipt.spend.input_tokens)).toEqual([2000, 600]);
  expect(json.spend).toMatchObject({ input_tokens: 2600, cached_input_tokens: 1900 });
});

test('JSON is read out of prose with no repair', async () => {
  await using lab = await openLab();
  const { json } = await lab.run([
    sh('a', `echo 'Seen {"x": 1}. So: {"verdict": "pass"} it is.'`, { schema: verdict }),
  ]);
  expect(taskOf(json, 'a').receipt.value).toEqual({ verdict: 'pass' });
  expect(lab.launches()).toEqual(['a']);
});

test('an agent with no session gets format-only calls in an empty folder, two at most, and two more on resume', async () => {
  await using lab = await openLab();
  const program = `prompt=$(cat); echo "$(ls -A | wc -l)" >> "$LAB/launches"
    case $prompt in *Restate*) [ -e "$LAB/marks/good" ] && echo '{"verdict":1}' || echo '{}' ;; *) touch work; echo prose ;; esac`;
  const agents = { local: { harness: 'generic', cmd_template: ['sh', '-c', program] } };
  const { json } = await lab.run({ agents, tasks: [{ id: 'a', agent: 'local', prompt: 'Judge.', schema: verdict }] });
  expect(json.warnings[0].error).toMatch(/^schema: .*2 repairs.*verdict/);
  expect(lab.launches()).toEqual(['2', '0', '0']);

  lab.mark('good');
  expect(taskOf((await lab.resume()).json, 'a').receipt).toMatchObject({
    value: { verdict: 1 },
    patch: { files: ['work'] },
  });
  expect(lab.launches()).toEqual(['2', '0', '0', '0']);
});

test('a repair passes the budget gate like any call', async () => {
  await using lab = await openLab();
  const { json } = await lab.run({
    budget: { max_tokens: 1500 },
    tasks: [sh('a', 'thread; answer prose 900', { agent: 'fake', schema: verdict })],
  });
  expect(taskOf(json, 'a').error.code).toBe('budget');
  expect(lab.launches()).toEqual(['a']);
});
