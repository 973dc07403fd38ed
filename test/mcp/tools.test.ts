import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { launcher } from '../support/launcher.ts';
import { script } from '../support/real-agents.ts';
import { connect } from './client.ts';

const goal = 'Add auth flow';

test('a coordinator plans, starts, follows, stops, resumes and reads a run', async () => {
  await using lab = await openLab();
  await using mcp = await connect(lab);
  const named = (readOnly: boolean) =>
    mcp.tools.filter(({ annotations }) => annotations?.readOnlyHint === readOnly).map(({ name }) => name.slice(8));
  expect(named(true).sort().join()).toBe('decompose,get_receipt,list_agents,list_runs,run_status,validate_plan,wait');
  expect(named(false).sort().join()).toBe('add_task,resume_run,save_plan,skip_task,start_run,stop_run,update_run');
  expect(mcp.tools.filter(({ outputSchema }) => outputSchema)).toHaveLength(14);

  const brief = await mcp.call('decompose', { goal, max_tasks: 5 });
  expect(brief).toMatchObject({
    goal,
    instructions: expect.stringContaining('at most 5'),
    plan_schema: { required: ['tasks'] },
  });
  const { agents } = await mcp.call('list_agents');
  expect(agents).toEqual(brief.agents);
  expect(agents).toContainEqual(expect.objectContaining({ name: 'sh', installed: true }));
  expect(agents).toContainEqual(expect.objectContaining({ name: 'reviewer', installed: false, read_only: true }));

  const tasks = [
    sh('design', `echo '{"routes":["/login"]}'`, { schema: { type: 'object' } }),
    sh('api', 'mark api; await go; seq 9000 | tee api.txt', { depends_on: ['design', 'ghost'] }),
    sh('api', 'echo twice'),
  ];
  const plan = `Here it is:\n\`\`\`json\n${JSON.stringify({ name: 'Auth flow', tasks })}\n\`\`\``;
  const checked = await mcp.call('validate_plan', { plan });
  expect(checked).toMatchObject({ valid: true, agents: ['sh'], waves: ['design', 'api'], needs_approval: [] });
  expect(checked.repairs.join('\n')).toMatch(/text around it.*\n.*duplicate id.*\n.*unknown task "ghost"/);
  expect(readdirSync(lab.repo)).not.toContain('.fanfold');
  const { file, repairs } = await mcp.call('save_plan', { plan, goal });
  expect([file, repairs]).toEqual(['.fanfold/auth-flow.yaml', checked.repairs]);
  expect(await mcp.call('validate_plan', { file })).toMatchObject({ valid: true, repairs: [], problems: [] });

  const { run_id, ...started } = await mcp.call('start_run', { file, goal, max_tokens: 100_000 });
  expect(started).toMatchObject({ goal, agents: ['sh'], status: 'running', budget: { max_tokens: 100_000 } });
  expect(taskOf(await mcp.wait(run_id, { task: 'design' }), 'design').status).toBe('done');
  await lab.awaitMark('api');
  expect(await mcp.call('wait', { run_id, timeout_s: 0.01 })).toMatchObject({ timed_out: true, status: 'running' });
  expect((await mcp.call('list_runs')).runs).toMatchObject([{ run_id, goal, status: 'running', tasks: 2, done: 1 }]);
  expect(await mcp.refusal('resume_run', { run_id })).toMatch(/still running.*fanfold_wait/);

  expect(statusesOf(await mcp.call('stop_run', { run_id }))).toEqual({ design: 'done', api: 'cancelled' });
  lab.mark('go');
  await mcp.call('resume_run', { run_id, max_tokens: 200_000 });
  const ended = await mcp.wait(run_id);
  expect(ended).toMatchObject({ status: 'completed', budget: { max_tokens: 200_000 }, task_counts: { done: 2 } });
  expect(ended.next).toContain(`fanfold apply ${run_id}`);
  expect(lab.launches()).toEqual(['design', 'api', 'api']);
  expect(await mcp.call('run_status', { run_id: 'last' })).toEqual({ ...ended, timed_out: undefined });

  expect((await mcp.call('get_receipt', { run_id, task: 'design' })).value).toEqual({ routes: ['/login'] });
  let text = '';
  for (let offset = 0; offset !== undefined; ) {
    const page = await mcp.call('get_receipt', { run_id, task: 'api', offset });
    [text, offset] = [text + page.text, page.next_offset];
  }
  expect(text.trim().split('\n')).toEqual(Array.from({ length: 9000 }, (_, index) => `${index + 1}`));
  const patch = await mcp.call('get_receipt', { run_id, task: 'api', part: 'patch' });
  expect(patch).toMatchObject({ files: ['api.txt'], patch: expect.stringContaining('+++ b/api.txt') });
  expect(readdirSync(lab.repo)).not.toContain('api.txt');

  expect(await mcp.refusal('get_receipt', { run_id, task: 'nope' })).toMatch(/^not_found: .*design, api/);
  expect(await mcp.refusal('run_status', { run_id: 'zz' })).toMatch(/^not_found: .*fanfold_list_runs/);
  expect(await mcp.refusal('decompose', { goal: ' ' })).toContain('goal');
});

test('checks, candidates, items and reuse read plainly, and a large run comes in pages', async () => {
  await using lab = await openLab();
  await using mcp = await connect(lab, '--allow-commands');
  const reviewer = { harness: 'generic', cmd_template: ['echo', '{"accepted":true,"reasons":"Sound."}'] };
  const tasks = [
    sh('fix', 'echo fixed > fix.txt', { best_of: 2, judge: 'smallest', verify: 'cat fix.txt', review: 'critic' }),
    sh('each', 'printf {{item}}', { for_each: ['x', 'y', 'z'], when: '{{item}} != z' }),
    {
      id: 'gate',
      approval: 'Keep {{item}}?',
      for_each: Array.from({ length: 50 }, (_, index) => index),
      depends_on: 'fix',
    },
  ];
  const plan = { budget: { max_tokens: '1M' }, agents: { critic: reviewer }, tasks };
  const { run_id } = await mcp.call('start_run', { plan });
  await expect.poll(async () => (await mcp.wait(run_id)).status).toBe('waiting');
  const first = await mcp.call('run_status', { run_id });
  expect(first).toMatchObject({ task_counts: { done: 3, skipped: 1, waiting: 50 }, next_offset: 40 });
  expect(first.waiting_for_person[1]).toEqual({
    kind: 'approval',
    task: 'gate[1]',
    question: 'Keep 1?',
    command: `fanfold approve ${run_id} 'gate[1]'`,
  });
  const rest = await mcp.call('run_status', { run_id, offset: 40 });
  expect(taskOf(rest, 'fix')).toMatchObject({ verified: true, accepted: true, winner: '1 of 2, by smallest' });
  expect(taskOf(rest, 'each').items).toBe('2 of 3 done · 1 skipped');
  expect(taskOf(rest, 'each[2]')).toMatchObject({ item: 'z', skipped_because: expect.stringContaining('z') });

  expect(await mcp.call('get_receipt', { run_id, task: 'fix' })).toMatchObject({
    verify: { command: 'cat fix.txt', output: expect.stringContaining('fixed') },
    review: { agent: 'critic', reasons: 'Sound.' },
    candidates: [{ status: 'chosen', lines: '+1 -0' }, { status: 'passed' }],
  });
  expect(await mcp.call('get_receipt', { run_id, task: 'each' })).toMatchObject({ text: 'x\ny', value: ['x', 'y'] });

  const again = await mcp.call('start_run', { plan: { ...plan, tasks: [tasks[1]] }, reuse: run_id });
  const reused = await mcp.wait(again.run_id);
  expect([taskOf(reused, 'each[0]').reused, reused.budget.spent_tokens]).toEqual([true, 0]);
});

test('a run survives the kill of its server, being in neither its tree nor its session', async () => {
  await using lab = await openLab();
  await using mcp = await connect(lab);
  const plan = [sh('slow', 'echo $$ > $LAB/agent; mark slow; await go')];
  const { run_id } = await mcp.call('start_run', { plan: { tasks: plan }, max_tokens: 100_000 });
  await lab.awaitMark('slow');
  const stat = (pid: number) => readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').map(Number);
  const line = [Number(readFileSync(lab.path('agent'), 'utf8'))];
  while (line.at(-1)! > 1) line.push(stat(line.at(-1)!)[1]);
  const owner = line.find((pid) => pid > 0 && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('owner.js'))!;
  expect(line).not.toContain(mcp.pid);
  expect(stat(owner).slice(2, 4)).toEqual([owner, owner]);

  process.kill(mcp.pid, 'SIGKILL');
  lab.mark('go');
  await expect.poll(() => lab.events().at(-1)).toMatchObject({ type: 'run.ended', outcome: 'completed' });
  expect(lab.events()[0].info.id).toBe(run_id);
});

test('the real Claude Code starts a run over MCP, exits, and the run finishes', async () => {
  await using lab = await openLab({ real: true });
  const tasks = [sh('auth', 'mark started; await go; echo login > auth.txt')];
  const steps = [
    { tool: 'mcp__fanfold__fanfold_decompose', input: { goal } },
    { tool: 'mcp__fanfold__fanfold_save_plan', input: { goal, plan: { name: 'Auth', tasks } } },
    { tool: 'mcp__fanfold__fanfold_start_run', input: { goal, file: '.fanfold/auth.yaml', max_tokens: 100_000 } },
    { say: 'It is under way.' },
  ];
  const servers = { mcpServers: { fanfold: { command: process.execPath, args: [launcher, 'mcp'] } } };
  const claude = await lab.start(
    [script(steps), '--mcp-config', JSON.stringify(servers), '--allowedTools', 'mcp__fanfold'],
    {
      node: join(lab.env.PATH.split(':')[0], 'claude'),
      entry: '-p',
    },
  ).ended;
  expect([claude.code, claude.stdout.trim()], claude.stderr).toEqual([0, 'It is under way.']);
  await lab.awaitMark('started');
  expect(lab.events().map(({ type }) => type)).not.toContain('run.ended');

  lab.mark('go');
  await expect.poll(() => lab.events().at(-1).type).toBe('run.ended');
  const report = await lab.status();
  expect(report.status).toBe('completed');
  expect(lab.patchOf(report, 'auth')).toContain('+login');
  expect(JSON.stringify(lab.requests().at(-1)!.body.messages.at(-1))).toContain(report.run_id);
});

test('no other command loads the MCP SDK', () => {
  const out = new URL('../../out/main/', import.meta.url);
  const holdsSdk = (file: URL, seen = new Set<string>()): boolean => {
    if (seen.has(file.href)) return false;
    seen.add(file.href);
    const code = readFileSync(file, 'utf8');
    const imported = [...code.matchAll(/^import (?:.* from )?"(\.[^"]+)"/gm)].map(([, path]) => new URL(path, file));
    return code.includes('function serveStdio') || imported.some((each) => holdsSdk(each, seen));
  };
  const files = readdirSync(out, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.js'));
  expect(files.filter((name) => holdsSdk(new URL(name, out)))).toEqual([expect.stringMatching(/\bmcp-/)]);
});
