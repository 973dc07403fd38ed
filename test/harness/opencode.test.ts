// The pinned OpenCode in a real run. Each launch costs seconds of CPU, so two tasks show it all.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';

test('OpenCode edits, and a read-only task continues its session in another folder', { timeout: 240_000 }, async () => {
  await using lab = await openLab({ real: true, files: { 'a.txt': 'one\n' } });
  const first = [
    { run: 'echo hi; exit 3' },
    { tool: 'edit', input: { filePath: 'a.txt', oldString: 'one', newString: 'two' } },
    { tool: 'write', input: { filePath: lab.path('marks', 'stray.txt'), content: 'x' } },
    { say: 'Edited.' },
  ];
  const second = [
    { tool: 'write', input: { filePath: 'b.txt', content: 'x' } },
    { tool: 'read', input: { filePath: 'a.txt' } },
    { status: 401, times: 1 },
  ];
  const opencode = { model: 'scripted/priced', system_prompt: 'Be brief.' };
  const { json: report } = await lab.run({
    agents: { opencode, reader: { harness: 'acp', cmd_template: ['opencode', 'acp'], read_only: true } },
    tasks: [
      { id: 'edit', agent: 'opencode', prompt: script(first) },
      { id: 'read', agent: 'reader', continue: 'edit', isolation: 'none', prompt: script(second) },
    ],
  });

  const { receipt } = taskOf(report, 'edit');
  expect(receipt).toMatchObject({ text: 'Edited.', patch: { files: ['a.txt'] } });
  expect(readdirSync(lab.path('marks'))).toEqual([]);
  expect(JSON.stringify(report.warnings)).toMatch(/refused an edit .*stray.txt\) outside its workspace/);
  // Four calls of 1,000 and 50 tokens at $10 and $100 a million. It reports the tokens of the last alone.
  expect(receipt.spend).toMatchObject({ usd: 0.06, estimated: true });
  expect(receipt.spend.input_tokens).toBeGreaterThan(3500);
  expect(receipt.spend.input_tokens).toBeLessThanOrEqual(4000);

  // The model was asked with the earlier turn, in the new folder, and with no tool that writes.
  const { body } = lab.requests().at(-1)!;
  for (const words of ['Be brief.', 'Edited.', `Working directory: ${lab.repo}\\n`, '1: one']) {
    expect(JSON.stringify(body.messages)).toContain(words);
  }
  expect(body.tools.map((tool: any) => tool.function.name).join()).not.toMatch(/\b(bash|edit|write)\b/);
  expect(readdirSync(lab.repo).sort()).toEqual(['.git', 'a.txt']);
  expect(report.warnings.at(-1).error).toBe('Agent "reader" was refused the tool write, because it is read-only.');
  expect(taskOf(report, 'read').error.code).toBe('auth');
  expect(report.spend.usd).toBe(0.09);

  const transcripts = join(report.run_dir, 'agents');
  const entries = readdirSync(transcripts)
    .flatMap((name) => readFileSync(join(transcripts, name), 'utf8').trim().split('\n'))
    .flatMap((line) => JSON.parse(line).entry ?? []);
  expect(entries.filter(({ title }) => title === 'bash')).toEqual([]);
  for (const entry of [
    { kind: 'tool', action: 'run', name: 'bash', title: 'echo hi; exit 3' },
    { kind: 'tool_result', ok: false, text: 'hi\n', exitCode: 3 },
    { kind: 'tool', action: 'edit', title: 'a.txt', detail: '-one\n+two' },
  ]) {
    expect(entries).toContainEqual(expect.objectContaining(entry));
  }
});
