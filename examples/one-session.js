// fanfold run examples/one-session.js --arg bug='the total is wrong for an empty cart' --max-tokens 10M

/** @type {import('fanfold').Script<{ bug: string }>} */
export default async function run(wf, { bug }) {
  const test = await wf.code(`Write a test that fails because of this bug, and do not fix it yet: ${bug}`, {
    label: 'test',
    isolation: 'worktree',
  });
  // The same session, so the agent need not read the code again. Its new clone holds the test.
  const fix = await wf.code('Now fix the bug, so that your test passes.', {
    label: 'fix',
    isolation: 'worktree',
    continue_id: test.session_id,
  });
  return { test: test.patch?.files, fix: fix.patch?.files };
}
