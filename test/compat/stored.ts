// What a version of Fanfold stored, packed with what it reported of it. See "Compatibility" in docs/development.md.

import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { stringify } from 'yaml';
import { projectId } from '../../src/main/storage/data-folder.ts';
import { openFarm } from '../support/farm.ts';
import { type Lab, openLab } from '../support/lab.ts';

export const archives = fileURLToPath(new URL('../fixtures/stored', import.meta.url));

const CONFIG = `# Paths would become part of a leaf's identity, so these agents name none.
agents:
  coder: { bin: /absent }
  reviewer: { bin: /absent }
  planner: { bin: /absent }
  sh:
    harness: generic
    cmd_template: [sh, -c, '. "$LAB/agent.sh"']
    reserve_tokens: 1k
    timeout_s: 600
    max_parallel: 4
    env: { GREETING: hello }
    price: { input: 1, cached_input: 0.1, output: 5 }
`;

const PROJECT_CONFIG = (lab: Lab) => `other_tool: { ignored: true }
fanfold: { concurrency: 3 }
agents:
  fake: { harness: codex, bin: ${lab.path('agent.sh')}, sandbox: workspace-write, model: scripted, reserve_tokens: 1000 }
`;

const PLAN = `# A plan as a person keeps it.
version: 1
name: Stored plan
args: { word: kept }
budget: { max_tokens: 2M, max_usd: 15 }
concurrency: 1
context_limit: 5000
setup: echo ready > setup.log
tasks:
  - id: design
    agent: sh
    role: Designer
    prompt: |
      SH echo '{"routes":["a","b"]}'
    schema: { type: object, required: [routes] }
  - id: api
    agent: fake
    depends_on: design
    prompt: |
      SH thread 1; echo {{args.word}} >> api.txt; answer Built. 2000 500
  - id: more
    agent: fake
    continue: api
    prompt: |
      SH thread 1; echo more >> api.txt; answer Extended. 2600 500
  - id: docs
    agent: sh
    required: false
    prompt: SH echo half > docs.txt; exit 3
  - id: check
    depends_on: [more, docs]
    run: [cat, api.txt]
layout: { design: [0, 120] }
`;

const SCRIPT = `export default async function run(wf) {
  wf.phase('write');
  const first = await wf.code('SH echo 1 > one.txt; echo One.', { agent: 'sh', isolation: 'worktree', label: 'one' });
  const options = { agent: 'sh', isolation: 'worktree', label: 'two', after: [first] };
  return (await wf.code('SH cat one.txt', options)).text;
}
`;

const ASKING = `tasks:
  - id: asks
    agent: fake
    prompt: |
      SH thread 2; echo draft > asked.txt; answer 'BLOCKED: Which colour?' 100
`;

const CHECKED = `tasks:
  - id: each
    agent: sh
    for_each: [a, b, c]
    when: "{{item}} != c"
    prompt: SH echo {{item}} > {{item}}.txt
    verify: test -s {{item}}.txt
  - id: best
    agent: sh
    best_of: 2
    judge: smallest
    prompt: SH echo best > best.txt
  - id: gate
    depends_on: [each, best]
    approval: Go on?
  - id: last
    depends_on: gate
    run: cat a.txt b.txt best.txt
`;

const STEERED = `tasks:
  - { id: first, agent: sh, prompt: SH echo 1 > first.txt }
  - { id: pick, agent: sh, best_of: 2, judge: me, prompt: SH mktemp -u > pick.txt }
  - { id: picked, depends_on: pick, run: cp pick.txt picked.txt }
  - { id: each, agent: sh, depends_on: first, for_each: [a, b], prompt: "SH cp first.txt {{item}}.txt" }
  - { id: never, depends_on: first, when: "{{first.text}} == yes", run: "false" }
  - { id: maybe, depends_on: first, required: false, run: "false" }
  - { id: joined, depends_on: [each, never, maybe], run: cat a.txt b.txt }
  - { id: apart, agent: sh, prompt: SH echo apart > apart.txt }
`;

const RETRIED = `concurrency: 1
tasks:
  - { id: plain, agent: sh, prompt: SH echo plain > plain.txt }
  - id: retried
    agent: sh
    depends_on: plain
    prompt: SH echo x >> tries.txt
    verify: test $(wc -l < tries.txt) -ge 3
    retries: 1
`;

/** A run that is stale in two ways, and one that reuses another and was killed half way. */
async function steer(lab: Lab, run: (file: string, crashAt?: string, ...flags: string[]) => Promise<string>) {
  lab.write('repo/.fanfold/steered.yaml', STEERED);
  lab.write('repo/.fanfold/retried.yaml', RETRIED);
  const steered = await run('.fanfold/steered.yaml');
  for (const candidate of ['1', '2']) await lab.fanfold('choose', steered, 'pick', candidate);
  await lab.fanfold('revise', steered, 'first', 'Again.');
  const retried = await run('.fanfold/retried.yaml');
  await lab.fanfold('resume', retried);
  return { steered, retried, reusing: await run('.fanfold/retried.yaml', 'committed:plain', '--reuse', retried) };
}

/** A prompt's run that was edited, and its follow-up at a worker. */
async function editAndFollow(lab: Lab) {
  const idOf = async (...args: string[]) => (await lab.fanfold(...args, '--json')).json.run_id;
  const edited = await idOf('do', 'SH echo one > prompted.txt', '--agent', 'sh', '--on', 'farm');
  await lab.fanfold('add', edited, '--run', 'cat README.md', '--id', 'added');
  return { edited, followUp: await idOf('followup', edited, 'Again.') };
}

/** All that a person can read of the stored runs. */
export async function readBack(lab: Lab, runIds: Record<string, string>) {
  const json = async (...args: string[]) => (await lab.fanfold(...args, '--json')).json;
  const runs: Record<string, unknown> = {};
  for (const [name, id] of Object.entries(runIds)) runs[name] = await json('status', id);
  return {
    runs,
    list: await json('runs'),
    trace: await json('trace', runIds.applied),
    diff: (await lab.fanfold('diff', runIds.applied)).stdout,
    log: (await lab.fanfold('logs', runIds.applied, 'api', '--raw')).stdout,
    validated: await json('validate', '.fanfold/plan.yaml'),
  };
}

/** Fills the lab with an applied run, a plan and a script that were killed, a question and an approval, and packs it. */
export async function pack(lab: Lab, archive: string) {
  lab.write('agent.sh', readFileSync(new URL('../support/shell-agent.sh', import.meta.url), 'utf8'), 0o755);
  await using farm = await openFarm(lab);
  await farm.worker('far', { env: { GREETING: 'hello' } });
  const ownKeys = {
    notify: ['true'],
    forges: [{ url: 'https://git.example.com', kind: 'gitea', token_env: 'GITEA_TOKEN' }],
    pools: { farm: farm.pool },
  };
  lab.write('data/config.yaml', CONFIG + stringify(ownKeys));
  const files = { '.flow.yaml': PROJECT_CONFIG(lab), '.fanfold/plan.yaml': PLAN, '.fanfold/asking.yaml': ASKING };
  for (const [name, text] of Object.entries({ ...files, '.fanfold/checked.yaml': CHECKED, 'flow.mjs': SCRIPT }))
    lab.write(`repo/${name}`, text);
  const run = async (file: string, crashAt = '', ...flags: string[]) => {
    await lab.start(['run', file, ...flags], { env: { FANFOLD_TEST_CRASH_AT: crashAt } }).ended;
    return (await lab.status()).run_id;
  };
  const runIds = {
    killed: await run('.fanfold/plan.yaml', 'answered:api'),
    script: await run('flow.mjs', 'reserved:two'),
    asking: await run('.fanfold/asking.yaml'),
    checked: await run('.fanfold/checked.yaml'),
    ...(await steer(lab, run)),
    ...(await editAndFollow(lab)),
    applied: await run('.fanfold/plan.yaml'),
  };
  await lab.fanfold('apply', runIds.applied);
  lab.write('stored.json', JSON.stringify({ root: lab.path(), runIds, readBack: await readBack(lab, runIds) }));
  const contents = ['stored.json', 'agent.sh', 'repo', 'data'];
  execFileSync('tar', ['-czf', archive, '--numeric-owner', '--exclude=*.reserve', ...contents], { cwd: lab.path() });
}

/** A lab that holds an archive's files. Only the folder that they name has changed, to the lab's own. */
export async function unpack(archive: string) {
  const lab = await openLab();
  for (const dir of [lab.repo, lab.home]) rmSync(dir, { recursive: true });
  execFileSync('tar', ['-xzf', archive, '--no-same-owner'], { cwd: lab.path() });
  const read = () => JSON.parse(readFileSync(lab.path('stored.json'), 'utf8'));
  relocate(read().root, lab);
  return { ...lab, stored: read() };
}

function relocate(root: string, lab: Lab) {
  // A project's folder is named by its path.
  const [was, is] = [projectId(join(root, 'repo')), projectId(lab.repo)];
  renameSync(join(lab.home, 'projects', was), join(lab.home, 'projects', is));
  const moved = (text: string) => text.replaceAll(root, lab.path()).replaceAll(was, is);

  for (const entry of readdirSync(lab.path(), { recursive: true, withFileTypes: true })) {
    const file = join(entry.parentPath, entry.name);
    const text = entry.isFile() ? readFileSync(file, 'latin1') : '';
    if (!text.includes('\0') && moved(text) !== text) writeFileSync(file, moved(text), 'latin1');
  }

  const db = new Database(join(lab.home, 'journal.db'));
  db.function('moved', moved);
  const columns =
    "SELECT t.name AS 'table', c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'";
  for (const { table, name } of db.prepare(columns).all() as any[])
    db.exec(`UPDATE "${table}" SET "${name}" = moved("${name}") WHERE instr("${name}", '${root}')`);
  // As a rename of the repository leaves it.
  const first = "UPDATE events SET body = json_set(body, '$.info.firstFolder', ?) WHERE type = 'run.created'";
  db.prepare(first).run(join(root, 'repo'));
  db.close();
}
