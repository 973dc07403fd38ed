// Validates how a task checks its own work: `verify`, `retries`, `review`, `best_of` and `judge`.

import type { Report } from '../yaml/fields.ts';
import { isEmptyCommand } from './defaults.ts';
import type { Draft } from './draft.ts';
import { type DraftTask, isGiven, lineOf } from './draft.ts';

export function validateChecks({ id, node, values }: DraftTask, report: Report): void {
  const refuse = (key: string, message: string, fix: string): void =>
    report({ line: lineOf(node, key), task: id, message: `Task "${id}" ${message}.`, fix });
  // A value that is there but faulty has been reported already.
  const lacks = (key: string): boolean => !isGiven(node, key);
  if (values.verify !== undefined && isEmptyCommand(values.verify)) {
    refuse('verify', 'has an empty `verify`', 'Write the command that must pass, or remove the key.');
  }
  if (values.retries && lacks('verify')) {
    refuse('retries', 'has `retries` but no `verify` to fail', 'Add a `verify` command, or remove `retries`.');
  }
  if (values.judge !== undefined && lacks('best_of')) {
    refuse('judge', 'has a `judge` but no candidates', 'Add `best_of`, or remove `judge`.');
  }
  if (values.protect?.length && values.isolation === 'none') {
    refuse('protect', 'runs in place, where `verify` sees its edits of any file', 'Remove `isolation: none`.');
  }
  if (values.best_of === undefined) return;
  if (values.isolation === 'none') {
    refuse('best_of', 'runs in place, where its candidates would overwrite each other', 'Remove `isolation: none`.');
  }
  if (values.continue !== undefined) {
    const message = 'has candidates that would all continue one session, which runs one call at a time';
    refuse('best_of', message, 'Use `depends_on` instead of `continue`.');
  }
  if (Array.isArray(values.best_of) && values.agent !== undefined) {
    const message = `Task "${id}" lists its agents under \`best_of\`, so its \`agent\` is not used.`;
    report({ severity: 'warning', line: lineOf(node, 'agent'), task: id, message, fix: 'Remove `agent`.' });
  }
}

export function validatePlanChecks({ node, settings, tasks }: Draft, report: Report): void {
  const { verify, retries, protect } = settings;
  if (verify !== undefined && isEmptyCommand(verify)) {
    const fix = 'Write the command that must pass, or remove the key.';
    report({ line: lineOf(node, 'verify'), message: 'The plan has an empty `verify`.', fix });
  }
  if (retries && verify === undefined && !isGiven(node, 'verify')) {
    const fix = 'Add a `verify` command, or move `retries` to a task that has one.';
    report({ line: lineOf(node, 'retries'), message: 'The plan has `retries` but no `verify` to fail.', fix });
  }
  for (const { id, node, values } of tasks.filter(({ values }) => values.isolation === 'none')) {
    if (!protect?.length || !values.verify) continue;
    const message = `Task "${id}" runs in place, so the plan's \`protect\` does not hold for its \`verify\`.`;
    report({
      severity: 'warning',
      line: lineOf(node, 'isolation'),
      task: id,
      message,
      fix: 'Remove `isolation: none`.',
    });
  }
}
