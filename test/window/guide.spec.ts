// The guide's four jobs, by its own commands and plans. With SCREENSHOTS set, this takes its pictures.
import { execFile } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { connect } from '../support/forge.ts';
import { startGitea } from '../support/gitea.ts';
import { launcher, SYSTEM_PATH } from '../support/launcher.ts';
import { git, makeRepo, writeFiles } from '../support/repo.ts';
import { expect, showView, test } from './support/launch.ts';
import { runStatus } from './support/run-view.ts';
import { lookAt } from './support/screenshots.ts';

const guide = readFileSync(new URL('../../docs/guide.md', import.meta.url), 'utf8');
const blockWith = (text: string) =>
  Array.from(guide.matchAll(/^```\w+\n(.*?)^```/gms), ([, block]) => block).find((block) => block.includes(text))!;

const AGENT = `prompt=$(cat)
case $prompt in
  *packages/pkg-*) name=$(echo "$prompt" | grep -o 'pkg-[0-9]*' | head -n 1)
    echo "Reading packages/$name"; echo 'export default {};' > packages/$name/index.js; echo "Replaced require() with import in index.js"
    [ $name \\< pkg-20 ] || until [ -e "$1" ]; do sleep 0.2; done ;;
  *'Round to whole cents'*) sed -i 's/return sum/return Math.round(sum)/' total.js ;;
  *'shipping'*) printf 'export function total(items, shipping) {\\n  const sum = items.reduce((all, item) => all + item.price, shipping);\\n  return sum;\\n}\\n' > total.js ;;
  *) echo "// $FANFOLD_TASK" > "$FANFOLD_TASK.js" ;;
esac
echo Done.`;

const READER = `#!/bin/sh
cat >/dev/null
echo '{"type":"item.completed","item":{"id":"i","type":"agent_message","text":"Change total.js."}}'
echo '{"type":"turn.completed","usage":{"input_tokens":900,"output_tokens":20}}'`;

const packages = Array.from({ length: 60 }, (_, index) => `pkg-${String(index).padStart(2, '0')}`);
const files = {
  'package.json': JSON.stringify({ workspaces: ['packages/*'], scripts: { test: 'true' } }),
  ...Object.fromEntries(
    packages.flatMap((name) => [
      [`packages/${name}/package.json`, JSON.stringify({ name, scripts: { test: 'grep -q export index.js' } })],
      [`packages/${name}/index.js`, 'module.require;\n'],
    ]),
  ),
};

test('the four jobs of the guide', { tag: '@full' }, async ({ launch, scratch }) => {
  test.setTimeout(600_000);
  const forge = await startGitea();
  try {
    const repo = makeRepo(scratch.path('shop'), files);
    const remote = connect(forge, repo, scratch.dir, `${scratch.path('bin')}:${SYSTEM_PATH}`);
    const coder = {
      harness: 'generic',
      cmd_template: ['sh', '-c', AGENT, 'sh', scratch.path('go')],
      price: { input: 30, output: 150 },
    };
    const reviewer = { harness: 'codex', bin: scratch.path('bin', 'reader') };
    writeFiles(scratch.dir, {
      'bin/reader': READER,
      'data/config.yaml': JSON.stringify({ ...forge.config, agents: { coder, reviewer, planner: reviewer } }),
      'bin/fanfold': `#!/bin/sh\nexec node '${launcher}' "$@"\n`,
    });
    for (const name of ['fanfold', 'reader']) chmodSync(scratch.path('bin', name), 0o755);
    const { page, env } = await launch({ folder: repo, env: remote.env });
    async function paste(lines: string): Promise<string> {
      const { stdout, stderr } = await promisify(execFile)('sh', ['-ec', lines], { cwd: repo, env });
      if (process.env.SCREENSHOTS) console.log(`$ ${lines}${stderr}${stdout}`);
      return stdout;
    }

    await page.keyboard.press('Control+n');
    await page.getByRole('textbox', { name: 'Prompt' }).fill('Reject a cart with no items');
    await lookAt(page, 'guide-composer');
    await page.keyboard.press('Escape');
    await paste(blockWith('Reject a cart'));
    await paste(blockWith('fanfold followup'));
    expect(git(repo, 'status', '--porcelain').trim().split('\n')).toHaveLength(2);

    writeFiles(repo, {
      '.fanfold/coupons.yaml': blockWith('name: Coupons'),
      '.fanfold/esm.yaml': blockWith('name: Move to'),
    });
    expect(await paste(blockWith('coupons.yaml'))).toMatch(/Applied 3 files/);
    await paste('git add -A; git commit -qm Coupons; git push -q\n');

    const night = paste(blockWith('esm.yaml'));
    await showView(page, 'Run');
    await page.getByRole('button', { name: /^Move to ES modules/ }).click();
    await expect(page.getByRole('region', { name: 'Group migrate' })).toContainText('20 of 60 done', {
      timeout: 120_000,
    });
    await expect(page.getByRole('log').filter({ hasText: 'Replaced' })).toHaveCount(6);
    await lookAt(page, 'guide-migration');
    writeFiles(scratch.dir, { go: '' });
    expect(await night).toContain('60 of 60 done');
    await expect(runStatus(page)).toHaveText('Completed');
    await showView(page, 'Home');
    await expect(page.getByRole('region', { name: 'Ready to review' })).toContainText('verified');
    await lookAt(page, 'guide-home');

    await forge.issue('mate', 'Add shipping to the total', 'The total leaves out shipping.');
    await paste(blockWith('--issue'));
    const [branch] = remote.branches().filter((name) => name !== 'main');
    await forge.review('mate', 2, [{ path: 'total.js', line: 3, body: 'Round to whole cents here.' }]);
    await forge.check(remote.tipOf(branch), 'tests', true);
    await paste('fanfold pr last --show\n');
    await page
      .getByRole('button', { name: /: Add shipping to the total/ })
      .first()
      .click();
    await showView(page, 'Review');
    await expect(page.getByRole('article', { name: 'Comment by mate on total.js:3' }).first()).toBeVisible();
    await lookAt(page, 'guide-pull-request');
    const [first, watching] = [remote.tipOf(branch), paste(blockWith('--watch'))];
    await expect.poll(() => remote.tipOf(branch), { timeout: 120_000 }).not.toBe(first);
    await forge.check(remote.tipOf(branch), 'tests', true);
    expect(await watching).toContain('green');
    expect(git(remote.clone(branch), 'show', 'HEAD:total.js')).toContain('Math.round');
  } finally {
    await forge[Symbol.asyncDispose]();
  }
});
