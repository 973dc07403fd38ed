// Every call of `explain` also asserts that the command's status is 0 and that it warned of nothing.
import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { contextFor } from '../../src/main/compaction/brief.ts';
import { noFacts, noteCall, noteOutcome } from '../../src/main/compaction/facts.ts';
import { readDetections, writeLog } from '../../src/main/compaction/log.ts';
import { listedTool, TOOL_CLASSES } from '../../src/main/compaction/tools.ts';
import { HOSTS } from '../../src/shared/compaction.ts';
import { openChat, runHook } from './hook.ts';
import { jsonLines, recordsOf, type Turn } from './transcripts.ts';

const minutesAgo = (minutes: number) => Date.now() - minutes * 60_000;
const cell = (more: object) => ({
  id: 'c1',
  title: 'A cell',
  status: 'open',
  issue_type: 'task',
  updated_at: new Date(minutesAgo(70)).toISOString(),
  ...more,
});
const decompose = { tool: 'fanfold_decompose', args: { goal: 'Add auth flow' }, output: 'Write a plan.' };

describe('the merge table', () => {
  const STATES: Record<string, object[]> = {
    none: [],
    low: [cell({ status: 'closed' })],
    medium: [cell({ issue_type: 'epic' })],
    high: [cell({ status: 'in_progress' })],
  };
  const TOOLS = [undefined, 'hive_query', 'fanfold_wait', 'fanfold_decompose'];
  const TABLE = {
    none: ['none', 'medium', 'medium', 'high'],
    low: ['low', 'medium', 'medium', 'high'],
    medium: ['medium', 'medium', 'medium', 'medium'],
    high: ['high', 'high', 'high', 'high'],
  };
  const cells = Object.entries(TABLE).flatMap(([state, row]) => row.map((to, i) => ({ state, tool: TOOLS[i], to })));

  test.for(cells)('state $state with tool $tool is $to', async ({ state, tool, to }) => {
    using chat = openChat();
    chat.hive(STATES[state]);
    const found = await chat.explain('claude', tool ? [{ tool, output: 'ok' }] : [{ user: 'Hello' }]);
    expect([found.state.confidence, found.confidence]).toEqual([state, to]);
    expect(found.context).toMatch({ none: /^$/, low: /^Fanfold: [^\n]+$/ }[to] ?? /^# Fanfold: work in flight\n/);
    const boosts = chat.log().filter(({ event }) => event === 'confidence_boost_from_session_scan');
    expect(boosts).toMatchObject(state === to ? [] : [{ from: state, to }]);
  });
});

describe('the tool table', () => {
  const TABLE = {
    high: `fanfold_decompose fanfold_save_plan fanfold_start_run hive_create_epic swarm_decompose swarm_spawn_subtask
      swarm_complete swarmmail_init swarmmail_reserve`,
    medium: `fanfold_run_status fanfold_wait fanfold_get_receipt fanfold_stop_run fanfold_resume_run hive_start
      hive_close swarm_status swarm_progress swarmmail_send`,
    low: 'fanfold_list_agents fanfold_list_runs fanfold_validate_plan hive_create hive_query',
  };
  const tools = Object.entries(TABLE).flatMap(([level, names]) => names.split(/\s+/).map((tool) => ({ tool, level })));

  test.for(tools)('$tool is $level on every host', async ({ tool, level }) => {
    using chat = openChat();
    for (const host of HOSTS) {
      const { confidence, scan } = await chat.explain(host, [{ tool, args: { n: 1 }, output: 'ok' }]);
      expect(confidence).toBe(level === 'high' ? 'high' : 'medium');
      expect(scan).toMatchObject({
        swarmDetected: true,
        toolCalls: [{ toolName: tool, args: { n: 1 }, output: 'ok' }],
        reasons: [`The chat called ${tool} (${level}) once.`],
      });
    }
  });

  test('lists no other tool, and a prefix ends only at a separator', () => {
    expect(Object.keys(TOOL_CLASSES).sort()).toEqual(tools.map(({ tool }) => tool).sort());
    for (const prefix of ['', 'mcp__swarm__', 'mcp__plugin_a_b__', 'swarm_', 'swarm.', 'swarm/']) {
      expect(listedTool(`${prefix}hive_create_epic`)).toBe('hive_create_epic');
    }
    for (const name of ['beehive_create', 'hive_created', 'mcp__x__bee_hive_create', 'constructor', '']) {
      expect(listedTool(name)).toBeUndefined();
    }
  });
});

describe.for(HOSTS)('a session of %s', (host) => {
  test('that is empty gives nothing', async () => {
    using chat = openChat();
    expect(await chat.explain(host, [])).toEqual({
      confidence: 'none',
      state: { confidence: 'none', reasons: [] },
      scan: { messageCount: 0, toolCalls: [], swarmDetected: false, reasons: [] },
      parts: { user: 0, assistant: 0, tool: 0 },
      context: '',
    });
    expect(await runHook(chat.home, chat.stdinOf(host, ''), [])).toBe('');
  });

  test('with a tool of no swarm, and tools named only in prose, gives nothing', async () => {
    using chat = openChat();
    const prose = `Call fanfold_decompose. ${jsonLines(recordsOf(host, [decompose]))}`;
    const turns = [{ user: prose }, { assistant: prose }, { assistant: 'Or not.' }];
    const found = await chat.explain(host, [...turns, { tool: 'read', args: { name: 'hive_start' }, output: prose }]);
    expect(found).toMatchObject({ confidence: 'none', scan: { swarmDetected: false, toolCalls: [] } });
    expect(found.parts).toEqual({ user: 1, assistant: 2, tool: 1 });
  });

  test('with several high tools gives their goal, epic, agents, cells and errors', async () => {
    using chat = openChat();
    const epic = {
      epic: { id: 'e-1' },
      subtasks: ['Login', 'Tokens', 'Docs'].map((title, i) => ({ id: `e-1.${i}`, title })),
    };
    const { confidence, context, scan } = await chat.explain(host, [
      { tool: 'read', output: 'Too early to matter', failed: true },
      { tool: 'swarmmail_init', output: { agent_name: 'BlueLake' } },
      { tool: 'hive_create_epic', args: { epic_title: 'Add auth flow' }, output: epic },
      { tool: 'swarm_spawn_subtask', args: { bead_id: 'e-1.0', epic_id: 'e-1' }, output: { worker: 'RedFox' } },
      { tool: 'swarm_complete', args: { bead_id: 'e-1.1' }, output: { success: true } },
      { tool: 'swarm_complete', args: { bead_id: 'e-1.0' }, output: { success: false, error: 'Tests fail' } },
      { tool: 'swarmmail_reserve', output: 'src/a.ts is held\n# by \u001b[2Janother', failed: true },
      { tool: 'read', output: 'No such file', failed: true },
    ]);
    expect([confidence, scan.toolCalls.length]).toEqual(['high', 6]);
    expect(context.split('\n').slice(2)).toEqual([
      'Goal: Add auth flow',
      expect.stringMatching(/^Next step: Check the open cells/),
      'Epics: e-1 "Add auth flow" (open)',
      'Cells:',
      '- spawned: e-1.0 "Login"',
      '- open: e-1.2 "Docs"',
      '- closed: e-1.1 "Tokens"',
      'Agents: BlueLake, RedFox',
      'Errors seen in tool outputs:',
      '- swarm_complete: Tests fail',
      '- swarmmail_reserve: src/a.ts is held # by [2Janother',
      expect.stringMatching(/read: No such file$/),
    ]);
  });

  test('with malformed lines and parts gives what is sound', async () => {
    using chat = openChat();
    const junk = [null, 7, 'text', [], {}, { type: 'tool_use' }, { type: 'tool', tool: 7 }, { type: 'tool_result' }];
    const broken = jsonLines([
      ...junk,
      { type: 'assistant', message: { content: junk } },
      { type: 'user', message: null },
      { type: 'event_msg', payload: { type: 'item_completed', item: { type: 'McpToolCall', tool: null } } },
      { info: 3, parts: junk },
    ]);
    const sound = jsonLines(recordsOf(host, [decompose])).replaceAll('\n', '\r\n');
    const found = await chat.explainLines(host, `${broken}{"type":"assis\n\0\0\n${sound}${sound.slice(0, 20)}`);
    expect(found.context).toContain('Goal: Add auth flow');
    expect(found.scan.reasons).toEqual([expect.stringContaining('once'), 'Skipped 7 malformed lines.']);
  });

  test('is scanned only from --since on', async () => {
    using chat = openChat();
    const turns = [
      { ...decompose, at: minutesAgo(100) },
      { tool: 'hive_query', output: '[]', at: minutesAgo(10) },
    ];
    const levels = [];
    for (const since of ['1d', '1h30m', '90s'])
      levels.push((await chat.explain(host, turns, '--since', since)).confidence);
    expect(levels).toEqual(['high', 'medium', 'none']);
  });
});

test.for([
  ['high', { status: 'in_progress' }],
  ['medium', { parent_id: 'e1' }],
  ['medium', { issue_type: 'epic' }],
  ['medium', { status: 'closed', updated_at: new Date(minutesAgo(30)).toISOString() }],
  ['medium', { updated_at: minutesAgo(30) }],
  ['low', {}],
  ['low', { status: 'closed', issue_type: 'epic', parent_id: 'e0', updated_at: 'never' }],
  ['low', { id: null }],
] as const)('the hive is %s with a cell of %j', async ([level, fields]) => {
  using chat = openChat();
  chat.hive([cell(fields)]);
  expect((await chat.explain('claude', [])).state.confidence).toBe(level);
});

test('the hive is found from a subfolder, a later line wins, and a read error is low', async () => {
  using chat = openChat();
  const sub = chat.path('repo', 'src');
  mkdirSync(sub);
  chat.hive([cell({}), cell({ status: 'in_progress' }), cell({ id: 'old', status: 'closed' })]);
  const { context } = await chat.explain('claude', [], '--repo', sub);
  expect(context).toMatch(/\nCells that [^\n]*:\n- in_progress: c1 "A cell" \(updated 1 h ago\)$/);
  mkdirSync(`${sub}/.hive/issues.jsonl`, { recursive: true });
  const { state } = await chat.explain('claude', [], '--repo', sub);
  expect(state).toEqual({ confidence: 'low', reasons: [expect.stringContaining('Could not read')] });
});

describe('cells left a year ago', () => {
  const updated_at = new Date(minutesAgo(365 * 24 * 60)).toISOString();
  const old = Array.from({ length: 200 }, (_, i) =>
    cell({ id: `c${i}`, status: i ? 'open' : 'in_progress', updated_at }),
  );
  const leave = (count: number) =>
    `No call on record from this chat touched ${count} cells below. Leave that work alone unless the person has asked you for it, and do not start it again.`;

  test.for(HOSTS)('are dated, and not handed to a chat of %s that did not touch them', async (host) => {
    using chat = openChat();
    chat.hive(old);
    for (const turn of [{ user: 'Fix the typo.' }, { tool: 'hive_query', output: old }]) {
      const { confidence, context } = await chat.explain(host, [turn]);
      expect(confidence).toBe('high');
      expect(context.split('\n').slice(2, 5)).toEqual([
        `Next step: ${leave(200)}`,
        'Cells that this chat did not touch (last updated 365 days ago):',
        '- in_progress: c0 "A cell" (updated 365 days ago)',
      ]);
      expect(context.length).toBeLessThan(1000);
    }
  });

  test('are kept apart from the one that the chat took up', async () => {
    using chat = openChat();
    chat.hive([...old, cell({ id: 'new' }), cell({ id: 'undated', updated_at: null })]);
    const start = { tool: 'hive_start', args: { id: 'c7' }, output: 'ok' };
    expect((await chat.explain('claude', [start])).context.split('\n').slice(2, 6)).toEqual([
      expect.stringMatching(`^Next step: Check the open cells of this chat \\(c7\\) .* ${leave(201)}$`),
      'Cells:',
      '- in_progress: c7 "A cell" (updated 365 days ago)',
      'Cells that this chat did not touch (last updated 1 h ago to 365 days ago; 1 of unknown age):',
    ]);
    const { context } = await chat.explain('claude', [start, { ...start, tool: 'hive_close' }]);
    expect(context).toContain(`Next step: ${leave(201)}\n`);
  });
});

test.for(['running', 'waiting', 'interrupted', 'failed', 'cancelled', 'completed'])(
  'a run in the journal that is %s is a next step only for a chat that touched it',
  (status) => {
    const runs = ['ab12', 'ab34'].map((id) => ({ id, status, tasks: [] }));
    const state = { confidence: 'high' as const, reasons: [], unread: [], runs, cells: [] };
    const facts = noFacts();
    const nextStep = () => /^Next step: (.*)/m.exec(contextFor('high', facts, state))?.[1];
    noteCall(facts, 'fanfold_wait', { run_id: 'ab' });
    expect(nextStep()).toMatch(/^No call on record from this chat touched run ab12\W.*ab34\. Leave[^.]*\.$/);

    noteOutcome(facts, 'fanfold_start_run', {}, { output: '{"run_id": "ab12"}', failed: false });
    // More runs than the brief describes.
    for (let i = 0; i < 9; i++) {
      const output = JSON.stringify({ run_id: `r${i}`, status: 'completed', tasks: [] });
      noteOutcome(facts, 'fanfold_start_run', {}, { output, failed: false });
    }
    const [own, others] = nextStep()!.split('No call on record');
    expect(own).toMatch(status === 'completed' ? /Read the results/ : /run ab12/);
    expect(own).not.toContain('ab34');
    expect(others).toMatch(/^ from this chat touched run ab34\. Leave/);
  },
);

test('the next step follows the work from planning to its end', async () => {
  using chat = openChat();
  const view = (status: string) => ({
    run_id: 'ab12cd34',
    goal: 'Add auth flow',
    status,
    agents: ['coder'],
    budget: { max_tokens: 2_000_000, spent_tokens: 500_000, max_usd: 5, spent_usd: 1.25 },
    tasks: [{ id: 'api', agent: 'coder', status, error: status === 'failed' ? 'verify: 2 tests fail' : undefined }],
  });
  const start = { tool: 'fanfold_start_run', args: { file: '.fanfold/auth.yaml' } };
  const plan = 'tasks:\n  - id: api\n    agent: builder';
  const steps: [Turn, RegExp][] = [
    [decompose, /Next step: You were planning.*fanfold_save_plan/],
    [{ tool: 'fanfold_validate_plan', output: { problems: ['warning: x', 'error: a cycle'] } }, /outputs:\n.*a cycle$/],
    [
      { tool: 'fanfold_save_plan', args: { plan }, output: start.args },
      /auth.yaml\nNext step: The plan is saved.*\nAgents: builder/,
    ],
    [{ ...start, output: 'A run needs a budget.', failed: true }, /The plan is saved[\s\S]*needs a budget/],
    [start, /Next step: You called fanfold_start_run, and its answer is not on record/],
    [
      { ...start, output: view('running') },
      /Wait for run ab12cd34[\s\S]*Budget left: 1.5M of 2M tokens, \$3.75 of \$5.00.\n- running: api \(coder\)/,
    ],
    [{ tool: 'fanfold_wait', output: view('waiting') }, /Next step: Tell the person that run ab12cd34 waits/],
    [
      {
        tool: 'fanfold_wait',
        output: { ...view('running'), waiting_for_person: [{ task: 'gate', question: 'Ship?' }] },
      },
      /Next step: Tell the person.*fanfold_wait with for_answer[\s\S]*\n- gate asks the person: Ship\?/,
    ],
    [
      { tool: 'fanfold_wait', output: { ...view('waiting'), waiting_for_person: [] } },
      /Next step: If run ab12cd34 is still wanted, continue it with fanfold_resume_run/,
    ],
    [
      { tool: 'fanfold_wait', output: { ...view('completed'), tasks: [{ id: 'docs', status: 'done', stale: true }] } },
      /Next step: If run ab12cd34 is still wanted[\s\S]*\n- stale: docs/,
    ],
    [
      { tool: 'fanfold_wait', output: view('failed') },
      /Next step: See why[\s\S]*api failed with: verify: 2 tests fail/,
    ],
    [{ tool: 'fanfold_wait', output: view('completed') }, /Next step: Read the results of run ab12cd34/],
    [{ ...decompose, args: { goal: 'Add billing' } }, /Goal: Add billing\nNext step: You were planning/],
  ];
  for (const [index, [, expected]] of steps.entries()) {
    const turns = steps.slice(0, index + 1).map(([turn]) => turn);
    expect((await chat.explain('claude', turns)).context).toMatch(expected);
  }
});

test('a long session keeps its goal, and its brief fits 4,000 characters with the running task named', async () => {
  using chat = openChat();
  chat.hive(Array.from({ length: 300 }, (_, i) => cell({ id: `c${i}`, title: '🐝'.repeat(200), parent_id: 'e' })));
  const tasks = Array.from({ length: 400 }, (_, i) => ({
    id: `task-${i}`,
    status: i === 399 ? 'running' : ['done', 'failed', 'pending'][i % 3],
    error: i % 3 === 1 ? 'x'.repeat(300) : undefined,
  }));
  const { context, scan } = await chat.explain('codex', [
    { ...decompose, args: { goal: `Add auth flow ${'and more '.repeat(900)}` } },
    ...Array.from({ length: 300 }, (_, i) => ({
      tool: 'fanfold_wait',
      output: `${i} ${'e'.repeat(5000)}`,
      failed: true,
    })),
    { tool: 'fanfold_wait', output: { run_id: 'r1', status: 'running', tasks } },
  ]);
  expect(context.length).toBeLessThanOrEqual(4000);
  expect(context).toMatch(
    /Goal: Add auth flow and more[\s\S]*Wait for run r1[\s\S]*- running: task-399\n[\s\S]*fanfold_wait: 299 /,
  );
  expect([scan.messageCount, scan.toolCalls.length]).toEqual([302, 100]);
});

test('each event gets its form of answer, and a task of a run is not told to wait for it', async () => {
  using chat = openChat();
  chat.hive([cell({ status: 'in_progress' })]);
  const payload = (event: string) => JSON.stringify({ cwd: chat.repo, hook_event_name: event }, null, 2);
  expect(JSON.parse(await runHook(chat.home, payload('SessionStart'), []))).toEqual({
    hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: expect.stringMatching(/^# Fanfold/) },
  });
  expect(await runHook(chat.home, payload('PreCompact'), [])).toMatch(/^# Fanfold/);
  expect(await runHook(chat.home, payload('SessionStart'), [], { FANFOLD_RUN: 'r1' })).toBe('');
});

test('the log has the six events, holds no argument, is private and stays small', async () => {
  using chat = openChat();
  await chat.explain('codex', [decompose]);
  expect(chat.log().map(({ event }) => event)).toEqual([
    'session_scan_start',
    'session_scan_messages_fetched',
    'session_scan_tool_found',
    'session_scan_complete',
    'confidence_boost_from_session_scan',
    'final_swarm_detection',
  ]);
  expect(JSON.stringify(chat.log())).not.toContain('auth');
  expect(readdirSync(chat.home)).toEqual(['logs']);
  expect(statSync(chat.home).mode & 0o777).toBe(0o700);

  const fill = (lines: number) => {
    for (let i = 0; i < lines; i++) writeLog(chat.home, 'session_scan_start', { project: 'x'.repeat(10_000) });
  };
  fill(60);
  const detections = await readDetections(chat.home, chat.repo, 10);
  expect(detections).toMatchObject([
    { host: 'codex', confidence: 'high', reasons: [expect.stringContaining('decompose')] },
  ]);
  expect(await readDetections(chat.home, '/another', 10)).toEqual([]);
  fill(200);
  const sizes = readdirSync(chat.path('data', 'logs')).map((name) => statSync(chat.path('data', 'logs', name)).size);
  expect(sizes.map((size) => size <= 512 * 1024)).toEqual([true, true]);
});
