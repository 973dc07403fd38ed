// What it takes for a task to read as done.
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { kindOfNotice } from '../../src/main/harness/common/failure-kinds.ts';
import { questionIn } from '../../src/shared/run/rules/question.ts';
import { openLab, scripted, sh, statusesOf, taskOf } from '../support/lab.ts';
import { writeFiles } from '../support/repo.ts';

const acpAgent = fileURLToPath(new URL('../support/acp-agent.mjs', import.meta.url));
const NOTICE = 'You have hit your usage limit. Try again in 2 hours.';
const claudeResult = (result: string, input_tokens: number) =>
  `echo '${JSON.stringify({ type: 'result', subtype: 'success', session_id: 's', result, usage: { input_tokens } })}'`;

test.each([
  ['I cannot go on.\nBLOCKED: Which database?\n- Postgres\n- SQLite', 'Which database?\n- Postgres\n- SQLite'],
  ['**BLOCKED: Which port?**', 'Which port?'],
  ['**BLOCKED**: Which `port`?\r\n\r\nLet me know and I will go on.', 'Which `port`?\nLet me know and I will go on.'],
  [
    '## BLOCKED\n\nWhich one?\n\nOptions:\n1. This\n2) That\n\nThe first is simpler.',
    'Which one?\nOptions:\n1. This\n2) That\nThe first is simpler.',
  ],
  ['> BLOCKED: I need the key.\nPlease add it to .env.', 'I need the key.\nPlease add it to .env.'],
  ['`BLOCKED: A or B?`\n**A)** Fast\n**B)** Safe', 'A or B?\n**A)** Fast\n**B)** Safe'],
  ['```\nBLOCKED: Which?\n```', 'Which?'],
  ['BLOCKED: Which?\n\nDone so far: the schema.', 'Which?\nDone so far: the schema.'],
  ['BLOCKED: No password is set.\n\nNo files were changed.', 'No password is set.\nNo files were changed.'],
  ['BLOCKED: Which?\nI have resolved the rest; tell me.', 'Which?\nI have resolved the rest; tell me.'],
  ['**Blocked:** Which?', 'Which?'],
  ['I cannot go on. BLOCKED: Which?', 'Which?'],
  ['All done.\n\nBLOCKED: none - all tests pass', undefined],
  ['BLOCKED: No blockers.', undefined],
  ['The states:\n- BLOCKED: waits on another ticket\n- DONE: closed', undefined],
  ['Blocked: users now get a 403.', undefined],
  ['DONE: the parser\nBLOCKED: none', undefined],
  ['The log has:\n```\nBLOCKED: why?\n```\nThat is fixed.', undefined],
  ['BLOCKED: Which port?\nNever mind, I went with 80.', undefined],
  ['A thread in the state BLOCKED: it waits.', undefined],
  ['BLOCKED: is a word here\nDone.', undefined],
])('in %j the question is %j', (answer, question) => expect(questionIn(answer)).toBe(question));

test.each(['claude', 'codex'])('a question of the real %s, with its options, waits for an answer', async (agent) => {
  await using lab = await openLab({ real: true });
  const { code, json } = await lab.run([scripted('a', agent, [{ say: 'No.\nBLOCKED: Which?\n- Postgres\n- SQLite' }])]);
  expect([code, taskOf(json, 'a').waiting]).toEqual([
    3,
    { reason: 'question', message: 'Which?\n- Postgres\n- SQLite' },
  ]);
});

test.each(['claude', 'codex'])('a prompt that a hook keeps from the model of %s fails', async (agent) => {
  await using lab = await openLab({ real: true });
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'echo no ticket number >&2; exit 2' }] }] };
  writeFiles(lab.env.HOME, {
    '.claude/settings.json': JSON.stringify({ hooks }),
    '.codex/hooks.json': JSON.stringify({ hooks }),
  });
  lab.configure({ agents: { codex: { args: ['--dangerously-bypass-hook-trust'] } } });
  const { json: report } = await lab.run([scripted('a', agent, [{ say: 'ok' }])]);
  expect([taskOf(report, 'a').status, lab.requests(), report.spend.usd]).toEqual(['failed', [], 0]);
  expect(taskOf(report, 'a').error.message).toMatch(agent === 'claude' ? /no ticket number/ : /no model was called/);
});

test.each([
  'bwrap: No permissions to create a new namespace',
  'error building bubblewrap command: app-server socket directory must be a user-owned directory with mode 0700',
  'failed to lock synthetic bubblewrap mount registry /tmp/x: Permission denied',
  'thread main panicked at linux-sandbox/src/launcher.rs:43:13:\nbubblewrap is unavailable',
])("a Codex whose sandbox can run no command fails, in the sandbox's words: %s", async (words) => {
  await using lab = await openLab({ real: true });
  // Codex takes the first bwrap on its own PATH.
  const bwrap = `#!/bin/sh\ncase $1 in --help|--version) exec /usr/bin/bwrap "$@";; esac\necho "${words}" >&2; exit 1\n`;
  lab.write('bin/bwrap', bwrap, 0o755);
  lab.configure({ agents: { codex: { env: { PATH: `${lab.path('bin')}:${lab.env.PATH}` } } } });
  const { code, json } = await lab.run([scripted('a', 'codex', [{ run: 'touch x' }, { say: 'I could not do it.' }])]);
  expect([code, taskOf(json, 'a').error.message]).toEqual([
    1,
    expect.stringContaining(`sandbox could run no command: ${words}`),
  ]);
});

test('an answer that was continued past the output limit is whole', async () => {
  await using lab = await openLab({ real: true });
  const cut = (say: string) => ({ say, stop: 'max_tokens' });
  const steps = [cut('Let me look'), { run: 'true' }, cut('One, '), cut('two, '), { say: 'three.' }];
  expect(taskOf((await lab.run([scripted('a', 'claude', steps)])).json, 'a').receipt.text).toBe('One, two, three.');
});

test('Codex does not go on past the output limit, so its half of an answer is a failure', async () => {
  await using lab = await openLab({ real: true });
  lab.configure({ agents: { codex: { args: ['-c', 'model_providers.scripted.stream_max_retries=2'] } } });
  const sse = { type: 'response.incomplete', response: { incomplete_details: { reason: 'max_output_tokens' } } };
  const { json: report } = await lab.run([scripted('a', 'codex', [{ say: 'One, ', sse }, { say: 'two.' }])]);
  expect([lab.requests().length, taskOf(report, 'a').error.next]).toEqual([1, expect.stringMatching(/shorter answer/)]);
});

test.each([
  ["You've hit your limit · resets 3pm", 'rate_limit'],
  ['Claude AI usage limit reached|1900000000', 'rate_limit'],
  ['Invalid API key · Please run /login', 'auth'],
  ['Credit balance is too low', 'billing'],
  ['Invalid API key requests now return 401.', undefined],
  ['Not logged in users are redirected.', undefined],
  ['Rate limit exceeded responses now return 429.', undefined],
])('the answer %j stands for %s', (answer, kind) => expect(kindOfNotice(answer)).toBe(kind));

test('a quota notice in place of an answer is a rate limit, from any kind of agent', async () => {
  await using lab = await openLab();
  const { json: report } = await lab.run({
    on_rate_limit: 'fail',
    agents: {
      claude: { harness: 'claude', bin: lab.write('claude', `#!/bin/sh\n${claudeResult(NOTICE, 0)}\n`, 0o755) },
      acp: { harness: 'acp', cmd_template: [process.env.FANFOLD_TEST_NODE, acpAgent] },
    },
    tasks: [
      { id: 'claude', agent: 'claude', prompt: 'Go.' },
      sh('codex', `thread; answer '${NOTICE}' 0`, { agent: 'fake' }),
      scripted('acp', 'acp', [{ say: NOTICE }]),
      sh('generic', `echo '${NOTICE}'`),
      sh('quoted', `thread; answer '${NOTICE}' 500`, { agent: 'fake' }),
    ],
  });
  expect(report.tasks.map(({ error }: any) => error?.code)).toEqual([...Array(4).fill('rate_limit'), undefined]);
  expect(report.spend.input_tokens).toBe(500);
});

test('an agent that may write and changed nothing reads "no changes"', async () => {
  await using lab = await openLab();
  lab.configure({ agents: { fake: { sandbox: 'read-only' } } });
  const { json: report } = await lab.run([
    sh('idle', 'echo Ready.'),
    sh('busy', 'touch x'),
    sh('reader', 'thread; answer ok 5', { agent: 'fake' }),
    { id: 'command', run: 'true' },
  ]);
  expect(report.tasks.map(({ status, no_changes }: any) => [status, no_changes])).toEqual([
    ['done', true],
    ...Array(3).fill(['done', undefined]),
  ]);
  expect((await lab.fanfold('status', 'last')).stdout.match(/^.*no changes.*$/gm)).toEqual([
    expect.stringContaining('idle'),
  ]);
});

test('a CLI that has answered is not waited for', async () => {
  await using lab = await openLab();
  const bin = lab.write('claude', `#!/bin/sh\n${claudeResult('Done.', 5)}\nexec sleep 600\n`, 0o755);
  const { json: report } = await lab.run({
    agents: { claude: { harness: 'claude', bin } },
    tasks: [
      { id: 'claude', agent: 'claude', prompt: 'Go.' },
      sh('codex', 'thread; answer Done. 5; sleep 600', { agent: 'fake' }),
    ],
  });
  expect(report.tasks.map(({ status, receipt }: any) => [status, receipt.text])).toEqual(
    Array(2).fill(['done', 'Done.']),
  );
});

test.each([
  ['sh', 'echo Done.'],
  ['fake', 'thread; answer Done. 5'],
])('an answer of %s is on record while a server that it left is still ending', async (agent, answers) => {
  await using lab = await openLab();
  const line = `(trap '' TERM; mark up; exec sleep 600) >/dev/null 2>&1 & await up; touch x; ${answers}`;
  const env = { FANFOLD_TEST_CRASH_AT: 'lingering:a' };
  const { stderr } = await lab.start(['run', lab.plan([sh('a', line, { agent })])], { env }).ended;
  expect(stderr).toContain('ended unexpectedly (SIGKILL)');
  const { receipt } = taskOf((await lab.resume()).json, 'a');
  expect([receipt.text.trim(), receipt.patch.files, lab.launches()]).toEqual(['Done.', ['x'], ['a']]);
});

test('output that Fanfold cannot follow ends the call, and its edits are kept', async () => {
  await using lab = await openLab();
  const deep = `${'['.repeat(200_000)}${']'.repeat(200_000)}`;
  const event = `{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Odd","input":{"a":${deep}}}]}}\n`;
  const bin = lab.write('claude', `#!/bin/sh\ntouch x; cat ${lab.write('event', event)}; exec sleep 600\n`, 0o755);
  const { json: report } = await lab.run({
    agents: { coder: { harness: 'claude', bin } },
    tasks: [{ id: 'a', prompt: 'Go.', timeout_s: 20 }],
  });
  expect(taskOf(report, 'a')).toMatchObject({
    error: { message: expect.stringContaining('could not follow the call') },
    receipt: { patch: { files: ['x'] } },
  });
});

test('a run with a stale task says that it needs a resume', async () => {
  await using lab = await openLab();
  await lab.run([sh('a', 'echo a >> a.txt'), sh('b', 'touch b.txt', { depends_on: 'a' })]);
  const { json: report } = await lab.fanfold('revise', 'last', 'a', 'More.', '--json');
  expect([report.needs_resume, statusesOf(report)]).toEqual([true, { a: 'done', b: 'done' }]);
  const { stdout } = await lab.fanfold('status', 'last');
  expect(stdout).toMatch(/needs a resume.*! stale +b/s);
  expect([stdout.includes('completed'), (await lab.fanfold('runs')).stdout.includes('needs a resume')]).toEqual([
    false,
    true,
  ]);
  expect((await lab.resume()).json.needs_resume).toBeUndefined();
});
