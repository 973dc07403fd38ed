import { chmodSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { rounds } from '../support/depth.ts';
import { contents, lines, openLab } from './lab.ts';

// Few names, so that edits collide: a file becomes a folder, a folder a link, and so on.
const path = fc.array(fc.constantFrom('a', 'b c', 'é'), { minLength: 1, maxLength: 3 });
const text = fc
  .tuple(fc.nat(20), fc.string(), fc.constantFrom('\n', '\r\n'))
  .map(([line, words, ending]) => lines({ [line]: words }, ending));
const operation = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      path,
      content: fc.oneof(text, fc.uint8Array()),
      permissions: fc.constantFrom(0o644, 0o755, 0o600, 0o700),
    }),
  },
  fc.record({ path, target: fc.constantFrom('a', '..', 'nowhere') }),
  fc.record({ path, moveFrom: fc.nat() }),
  fc.record({ path, chmod: fc.nat() }),
  fc.record({ path }),
);

function perform(dir: string, step: any) {
  const files = Object.entries(contents(dir))
    .filter(([, entry]) => !entry.startsWith('link'))
    .map(([name]) => join(dir, Buffer.from(name, 'latin1').toString()));
  const chosen = files[(step.moveFrom ?? step.chmod) % files.length];
  if ('chmod' in step) return chosen && chmodSync(chosen, lstatSync(chosen).mode ^ 0o100);
  const moving = join(dir, '.moving');
  if (chosen) renameSync(chosen, moving);

  let file = dir;
  for (const name of step.path) {
    if (!lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) {
      if (lstatSync(file, { throwIfNoEntry: false })) unlinkSync(file);
      mkdirSync(file, { mode: step.permissions === 0o700 ? 0o700 : 0o755 });
    }
    file = join(file, name);
  }
  if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) unlinkSync(file);
  rmSync(file, { recursive: true, force: true });
  if (chosen) renameSync(moving, file);
  else if ('target' in step) symlinkSync(step.target, file);
  else if ('content' in step) writeFileSync(file, step.content, { mode: step.permissions });
}

test("for random trees and edits, capture then apply gives the agent's bytes, and undo the old bytes and modes", async () => {
  // One repository and one slot throughout, so that each case also tests the lasting index and the scrub.
  const lab = openLab({});
  const steps = fc.array(operation, { minLength: 3, maxLength: 10 });
  await fc.assert(
    fc.asyncProperty(steps, steps, fc.boolean(), async (mine, agents, committed) => {
      for (const step of mine) perform(lab.top, step);
      if (committed) lab.user('git add -A; git commit -q --allow-empty -m mine');
      await lab.snapshot();
      const task = await lab.roundTrip((dir) => {
        expect(contents(dir)).toEqual(contents(lab.top));
        for (const step of agents) perform(dir, step);
      }, 'pooled');
      expect(task.applied).toEqual(contents(task.dir));
    }),
    { seed: Number(process.env.FANFOLD_TEST_SEED ?? 20), numRuns: rounds(10, 20), endOnFailure: true },
  );
});
