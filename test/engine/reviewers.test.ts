import { expect, test } from 'vitest';
import { defaultReviewer } from '../../src/shared/plan/reviewers.ts';
import { validatePlan } from '../../src/shared/plan/validate.ts';
import { openLab, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';

test.each([
  ['both CLIs', true, true, '{}', 'coder', 'reviewer claude'],
  ['only Codex', true, false, '{}', 'coder', 'reviewer codex'],
  ['only Claude Code', false, true, '{}', 'coder', 'reviewer claude'],
  ['an author on Claude Code', true, true, '{ mine: { harness: claude } }', 'mine', 'coder codex'],
  ['every agent on Claude Code', true, true, '{ coder: { harness: claude } }', 'coder', 'codex-reviewer codex'],
  ['a reviewer that may write', true, true, '{ reviewer: { skip_permissions: true } }', 'coder', 'reviewer claude'],
])(
  'the default reviewer with %s is read-only, and another vendor’s if there is one',
  (_, codex, claude, own, author, expected) => {
    const text = `agents: ${own}\ntasks: [{ id: a, agent: ${author}, prompt: Go, review: true }]`;
    const reviewer = defaultReviewer(validatePlan(text, { installed: { codex, claude } }).agents, author);
    expect(`${reviewer.name} ${reviewer.harness}`).toBe(expected);
    expect(reviewer.sandbox ?? reviewer.allowed_tools).toEqual(
      reviewer.harness === 'codex' ? 'read-only' : ['Read', 'Grep', 'Glob'],
    );
    expect(reviewer.skip_permissions).toBeUndefined();
  },
);

test('the real Codex and Claude Code review each other, and one of them judges', async () => {
  await using lab = await openLab({ real: true });
  // Reviewers and the judge are shown the answer, so that holds their script. The judge's first reply is the
  // reviewers', which does not fit its schema, so it is asked again.
  const replies = [
    { reasons: 'Sound.', accepted: true },
    { reasons: 'Tidier.', winner: 2 },
  ];
  const answer = script(
    replies.map((say) => ({ say })),
    'Done.',
  );
  const pinned = (name: string) => ({ harness: name, bin: `${lab.env.PATH.split(':')[0]}/${name}` });
  const { json } = await lab.run({
    agents: { reviewer: pinned('claude'), coder: pinned('codex'), planner: pinned('claude') },
    tasks: [
      {
        id: 'a',
        prompt: script([{ run: 'echo new > a.txt' }, { say: answer }]),
        best_of: ['codex', 'claude'],
        review: true,
        judge: 'coder',
      },
    ],
  });

  const { error, choice, candidates, receipt } = taskOf(json, 'a');
  expect([error, choice]).toEqual([null, { candidate: 2, by: 'judge', reasons: 'Tidier.' }]);
  expect(candidates.map(({ review }: any) => [review.agent, review.accepted])).toEqual([
    ['reviewer', true],
    ['coder', true],
  ]);
  expect([receipt.text.trim(), receipt.patch.files]).toEqual([answer.trim(), ['a.txt']]);
  const reviews = lab.requests().filter(({ body }) => JSON.stringify(body).includes('Review the work that'));
  const [claude, codex] = ['/messages', '/responses'].map(
    (api) => reviews.find(({ path }) => path.endsWith(api))!.body,
  );
  const tools = claude.tools.map(({ name }: any) => name).filter((name: string) => name !== 'DeferredToolPlaceholder');
  expect(tools.sort()).toEqual(['Glob', 'Grep', 'Read', 'StructuredOutput']);
  expect(JSON.stringify(codex.input)).toMatch(/sandbox_mode` is `read-only.*\+new/s);
});
