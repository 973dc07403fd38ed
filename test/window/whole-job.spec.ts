import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launcher } from '../support/launcher.ts';
import { script, startRealAgents } from '../support/real-agents.ts';
import { fingerprint, makeRepo, writeFiles } from '../support/repo.ts';
import { answerFileDialogs, expect, showView, test } from './support/launch.ts';
import { connectTasks, dragInTask, runPlan, savePlan } from './support/plan-view.ts';
import { apply, diff, result } from './support/review-view.ts';
import { meter, runStatus, taskNode, transcript } from './support/run-view.ts';

const lines = (first: string, last: string) => `${first}\n${'unchanged\n'.repeat(10)}${last}\n`;

test('a diamond is drawn, run by the real Claude Code and Codex side by side, and applied', async ({
  launch,
  scratch,
}) => {
  const agents = await startRealAgents();
  try {
    const config = {
      claude: { harness: 'claude', bin: agents.claude },
      codex: { harness: 'codex', bin: agents.codex },
    };
    const repo = makeRepo(scratch.path('shop'), {
      '.flow.yaml': JSON.stringify({ agents: config }),
      'shared.txt': lines('top', 'bottom'),
      'notes.txt': 'committed\n',
    });
    writeFiles(repo, { 'notes.txt': 'uncommitted\n' });
    const { app, page, env } = await launch({ env: agents.env });
    await answerFileDialogs(app, repo);
    await page.getByRole('button', { name: /^Open a repository/ }).click();

    // Neither agent can finish until the test has seen both at work.
    const gate = scratch.path('gate');
    const branch = (name: string, edit: string) =>
      script([
        { run: `${edit} && echo ${name} has read $(cat seed.txt)` },
        { run: `until [ -e ${gate} ]; do sleep 0.1; done`, input: name === 'codex' ? { yield_time_ms: 300_000 } : {} },
        { say: `${name} is done.` },
      ]);
    const claudeEdit = String.raw`sed -i 's/^top$/claude é/' shared.txt && printf '\000\377' > claude.bin`;
    await dragInTask(page, 'Command', [0.15, 0.45], { Id: 'seed', Command: 'cp notes.txt seed.txt' });
    await dragInTask(page, 'claude', [0.48, 0.25], { Id: 'left', Prompt: branch('claude', claudeEdit) });
    await dragInTask(page, 'codex', [0.48, 0.65], {
      Id: 'right',
      Prompt: branch('codex', "sed -i 's/^bottom$/codex 東京/' shared.txt"),
    });
    await dragInTask(page, 'Command', [0.82, 0.45], { Id: 'join', Command: 'grep -v unchanged shared.txt > both.txt' });
    for (const side of ['left', 'right']) {
      await connectTasks(page, 'seed', side);
      await connectTasks(page, side, 'join');
    }
    await savePlan(page);
    const before = fingerprint(repo);
    await runPlan(page);

    for (const id of ['left', 'right']) {
      await expect(transcript(page, id)).toContainText(`until [ -e ${gate} ]`);
      await expect(transcript(page, id).getByRole('button', { name: /^Run.*until/ })).toBeVisible();
    }
    for (const id of ['left', 'right']) {
      await expect(transcript(page, id)).toBeInViewport();
      await expect(taskNode(page, id)).toContainText('Running');
    }
    await expect(taskNode(page, 'join')).toContainText('Pending');
    await expect(meter(page, 'Tokens')).toContainText(/[34]\.\dk spent/);
    writeFileSync(gate, '');

    await expect(runStatus(page)).toHaveText(/Completed/);
    const status = execFileSync(process.execPath, [launcher, 'status', 'last', '--json'], { cwd: repo, env });
    expect(JSON.parse(status.toString()).spend).toMatchObject({ input_tokens: 6000, output_tokens: 300 });
    await expect(meter(page, 'Tokens')).toContainText('6.3k spent');
    const sent = JSON.stringify(agents.requests());
    for (const name of ['claude', 'codex']) expect(sent).toContain(`${name} has read uncommitted`);

    await showView(page, 'Review');
    await result(page, 'right').click();
    await expect(diff(page)).toContainText('codex 東京');
    await expect(diff(page)).not.toContainText('claude é');
    await result(page, 'Combined result').click();
    await expect(diff(page)).toContainText('both.txt');
    expect(fingerprint(repo)).toEqual(before);
    await apply(page);

    const written = {
      'seed.txt': Buffer.from('uncommitted\n'),
      'shared.txt': Buffer.from(lines('claude é', 'codex 東京')),
      'claude.bin': Buffer.from([0, 255]),
      'both.txt': Buffer.from('claude é\ncodex 東京\n'),
    };
    for (const [path, bytes] of Object.entries(written)) expect(readFileSync(join(repo, path))).toEqual(bytes);
    const { 'shared.txt': _, ...untouched } = before;
    expect(fingerprint(repo, { skip: Object.keys(written) })).toEqual(untouched);
  } finally {
    await agents.close();
  }
});
