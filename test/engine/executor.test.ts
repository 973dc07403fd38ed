import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { type Lab, openLab, scripted, sh, statusesOf, taskOf } from '../support/lab.ts';

const entry = fileURLToPath(new URL('../support/far-executor.ts', import.meta.url));
const SECRET = 's3cr3t-0f-th3-ag3nt';

async function runFar(lab: Lab, what: string, env?: object) {
  const { stderr } = await lab.start([lab.path('far'), what], { entry, env }).ended;
  expect(stderr).toBe('');
  return lab.status();
}

const wireOf = (lab: Lab) =>
  readFileSync(lab.path('wire'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('a plan gives the same patches and spend through JSON and another data folder, with no path and no secret sent', async () => {
  await using lab = await openLab({ real: true });
  lab.configure({ agents: { fake: { env: { TOKEN: SECRET } } } });
  const attached = `$(printf %s "$prompt" | sed -n 's/.*in this file: \\(.*\\) )$/\\1/p')`;
  const plan = lab.plan({
    context_limit: 10,
    setup: 'true',
    tasks: [
      sh('top', 'thread; echo "$TOKEN" | wc -c > top.txt; answer "An answer that is cut short." 100', {
        agent: 'fake',
      }),
      scripted('left', 'claude', [{ run: 'echo left > left.txt' }, { say: 'Left.' }], {
        depends_on: 'top',
        verify: 'test -s left.txt',
      }),
      scripted('right', 'codex', [{ run: 'echo right > right.txt' }, { say: 'Right.' }], { depends_on: 'top' }),
      sh('reads', `thread; cat "${attached}" > read.txt; answer Read. 100`, { agent: 'fake', depends_on: 'top' }),
      {
        id: 'bottom',
        depends_on: ['left', 'right', 'reads'],
        run: 'cat top.txt left.txt right.txt read.txt | tee all.txt',
      },
    ],
  });
  const summaryOf = (report: any) => ({
    status: report.status,
    spend: report.spend,
    tasks: report.tasks.map(({ id, receipt, verify }: any) => [receipt.text, lab.patchOf(report, id), verify?.passed]),
  });

  const far = await runFar(lab, plan);
  expect(taskOf(far, 'bottom').receipt.text).toBe(`${SECRET.length + 1}\nleft\nright\nAn answer that is cut short.`);
  expect(taskOf(far, 'top').receipt.workspace).toContain(lab.path('far'));
  const [project] = readdirSync(join(lab.home, 'projects'));
  expect(existsSync(join(lab.home, 'projects', project, 'workspaces'))).toBe(false);

  const wire = wireOf(lab);
  expect(wire.filter(({ kind }) => kind === 'spec')).toHaveLength(6);
  expect(JSON.stringify(wire)).not.toContain(SECRET);
  expect(JSON.stringify(wire.filter(({ kind }) => kind !== 'transcript'))).not.toMatch(
    /["\s]\/(tmp|home|root|usr|var|work)\b/,
  );

  expect(summaryOf((await lab.fanfold('run', plan, '--json')).json)).toEqual(summaryOf(far));
  expect((await lab.fanfold('apply', far.run_id)).code).toBe(0);
  expect(lab.read('all.txt')).toBe(taskOf(far, 'bottom').receipt.text);
});

test('after its owner is killed, that executor gives back the work, and nothing is paid for twice', async () => {
  await using lab = await openLab();
  const plan = lab.plan([
    sh('a', 'thread; echo a > a.txt; answer Done. 700', { agent: 'fake' }),
    sh('b', 'cat a.txt', { depends_on: 'a' }),
  ]);
  const { run_id, status } = await runFar(lab, plan, { FANFOLD_TEST_CRASH_AT: 'answered:a' });
  expect(status).toBe('interrupted');

  const report = await runFar(lab, run_id);
  expect([statusesOf(report), taskOf(report, 'b').receipt.text]).toEqual([{ a: 'done', b: 'done' }, 'a\n']);
  expect([lab.launches(), taskOf(report, 'a').receipt.spend.input_tokens]).toEqual([['a', 'b'], 700]);
  expect(wireOf(lab).map(({ kind }) => kind)).toContain('recovered');
});
