// The pinned OpenCode in a real run. Each launch costs seconds of CPU, so two tasks show it all.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';

test('OpenCode edits, and a read-only task continues its session in another folder', { timeout: 240_000 }, async () => {
  await using lab = await openLab({ real: true, files: { 'a.txt': 'one\n' } });
  const subagent = [{ say: 'Seen.', usage: { input: 50_000, cacheRead: 700, reasoning: 20 } }];
  const first = [
    { run: 'echo hi; exit 3' },
    { tool: 'edit', input: { filePath: 'a.txt', oldString: 'one', newString: 'two' } },
    { tool: 'write', input: { filePath: lab.path('marks', 'stray.txt'), content: 'x' } },
    { tool: 'task', input: { description: 'Look', subagent_type: 'general', prompt: script(subagent) } },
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
  // Five calls of 1,000 and 50 tokens and the subagent's, at $10 and $100 a million.
  expect(receipt.spend).toEqual({ input_tokens: 55_700, cached_input_tokens: 700, output_tokens: 300, usd: 0.58 });

  // The model was asked with the earlier turn, in the new folder, and with no tool that writes.
  const { body } = lab.requests().at(-1)!;
  for (const words of ['Be brief.', 'Edited.', `Working directory: ${lab.repo}\\n`, '1: one']) {
    expect(JSON.stringify(body.messages)).toContain(words);
  }
  expect(body.tools.map((tool: any) => tool.function.name).join()).not.toMatch(/\b(bash|edit|write)\b/);
  expect(readdirSync(lab.repo).sort()).toEqual(['.git', 'a.txt']);
  expect(report.warnings.at(-1).error).toBe('Agent "reader" was refused the tool write, because it is read-only.');
  expect(taskOf(report, 'read').error.code).toBe('auth');
  expect(report.spend).toEqual({ input_tokens: 57_700, cached_input_tokens: 700, output_tokens: 400, usd: 0.61 });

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

test('a limit stops OpenCode in the middle of its turn', { timeout: 240_000, tags: 'full' }, async () => {
  await using lab = await openLab({ real: true });
  const step = { run: 'true', usage: { input: 10_000, output: 0 }, apart: 800, repeat: 12 };
  const { json } = await lab.run({
    budget: { max_tokens: 35_000 },
    agents: { opencode: { env: { OPENCODE_CONFIG_CONTENT: '{ "model": "scripted/priced", } // Mine.' } } },
    tasks: [{ id: 'a', agent: 'opencode', prompt: script([step]) }],
  });
  expect(taskOf(json, 'a').error.code).toBe('budget');
  expect(lab.served()).toHaveLength(4);
  expect(json.spend).toMatchObject({ input_tokens: 40_000, usd: 0.4 });
});
