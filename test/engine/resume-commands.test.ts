import { expect, test } from 'vitest';
import { commandsToGoOn } from '../../src/main/project/consent/resume-commands.ts';
import { acceptCommands } from '../../src/main/project/plans/editor-state.ts';
import { describeProject } from '../../src/main/project/repository/project.ts';
import { readRun } from '../../src/main/reading/read-run.ts';
import { openEngine } from '../../src/main/storage/engine.ts';
import { openLab } from '../support/lab.ts';

test('going on with a run asks only about what has changed since it started', async () => {
  await using lab = await openLab();
  const script = (body: string) => lab.write('repo/flow.mjs', `export default async () => { ${body} }`);
  const { json } = await lab.fanfold('run', script('throw new Error("No.")'), '--json');
  using engine = await openEngine(lab.home);
  const [project, run] = [await describeProject(lab.repo), await readRun(engine, json.run_id)];
  /** What the window would ask about, which is then allowed. */
  async function asked(isRedo = false) {
    const news = (await commandsToGoOn(engine, project, run, isRedo)).filter(({ accepted }) => !accepted);
    acceptCommands(
      engine.home,
      project,
      news.map(({ fingerprint }) => fingerprint),
    );
    return news.map(({ command }) => command);
  }
  expect(await asked()).toEqual([]);

  lab.write('repo/.flow.yaml', 'agents: { sh: { bin: ./other } }');
  expect([await asked(), await asked()]).toEqual([[lab.path('repo', 'other')], []]);

  lab.write('repo/.codex/hooks.json', '{ "hooks": { "Stop": [{ "command": "./hook" }] } }');
  expect([await asked(), await asked(true)]).toEqual([[], ['./hook']]);

  for (const body of ['return 1', 'return 2']) {
    script(body);
    expect([await asked(), await asked()]).toEqual([['# flow.mjs has changed since this run started.'], []]);
  }
});
