import { plural } from '../../../shared/format.ts';
import { countedTasks } from '../../../shared/run/model/graph.ts';
import { type TaskStatus, taskStatus, waitOf } from '../../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { agentNameOf, itemIdsOf } from '../../../shared/run/model/task.ts';
import { isVerifyingWhole, taskActivity } from '../../../shared/run/rules/checks.ts';
import { tallyOf } from '../../../shared/run/views/tally.ts';
import { shortLabel, spendLine, taskFacts, taskTable } from './run-text.ts';
import { harmless, note, style } from './terminal.ts';

const REDRAW_MS = 200;

/** A run's progress on stderr: a live table on a terminal, plain lines otherwise. */
export interface Progress extends Disposable {
  update(run: Run): void;
  /** Text that stays, such as what a script prints. */
  say(text: string): void;
}

/** With a `prefix` it prints plain lines, so that several runs can share the terminal. */
export async function showProgress(onCtrlC: string, prefix: string): Promise<Progress> {
  const view =
    !prefix && process.stderr.isTTY && process.env.TERM !== 'dumb' ? await liveTable(onCtrlC) : plainLines(prefix);
  let warned = 0;
  let hasSaidWhole = false;
  return {
    ...view,
    update(run) {
      for (const { message, taskId } of run.warnings.slice(warned)) {
        view.say(`warning${taskId ? ` (${taskId})` : ''}: ${message}`);
      }
      warned = run.warnings.length;
      view.update(run);
      if (!hasSaidWhole && isVerifyingWhole(run)) view.say('verifying the merged result');
      hasSaidWhole ||= isVerifyingWhole(run);
    },
  };
}

function plainLines(prefix: string): Progress {
  let shown: Map<string, string> | undefined;
  return {
    update(run) {
      if (!shown) {
        note(harmless(`Run ${run.info.id}: ${run.info.name}`));
        shown = new Map();
      }
      for (const task of run.tasks.values()) {
        const status = taskStatus(run, task);
        const activity = status === 'running' ? taskActivity(run, task) : undefined;
        const wait = waitOf(run, task);
        // Until a group has ended, its items' lines say it all.
        const state = wait?.reason === 'pool' ? wait.message : (activity ?? status);
        if (task.stage === 'pending' || shown.get(task.id) === state) continue;
        shown.set(task.id, state);
        const facts = status === 'running' ? [activity ?? agentNameOf(task)] : taskFacts(run, task);
        const said = status === 'waiting' ? facts.slice(-1) : facts;
        note(harmless([`${prefix}${task.id}: ${status}`, shortLabel(task), ...said].filter(Boolean).join(' · ')));
      }
    },
    say: (text) => note(harmless(prefix + text)),
    [Symbol.dispose]() {
      if (shown) note('');
    },
  };
}

async function liveTable(onCtrlC: string): Promise<Progress> {
  const { createLogUpdate } = await import('log-update');
  const screen = createLogUpdate(process.stderr, { showCursor: true });
  const paint = style(process.stderr);
  let run: Run | undefined;
  const draw = (): void => {
    if (!run) return;
    const visible = mostRelevant(run, Math.max(3, process.stderr.rows - 7));
    const hidden = run.tasks.size - visible.length;
    const rows = taskTable(run, visible, paint);
    if (hidden > 0) rows.push(paint('dim', `  and ${plural(hidden, 'other')}`));
    const facts = `run ${run.info.id} · ${tallyOf(run, countedTasks(run))} · ${run.stopping ? 'stopping…' : onCtrlC}`;
    screen([`${paint('bold', run.info.name)}  ${paint('dim', facts)}`, '', ...rows, '', spendLine(run)].join('\n'));
  };
  const timer = setInterval(draw, REDRAW_MS);
  return {
    update(latest) {
      const first = !run;
      run = latest;
      if (first) draw();
    },
    say: (text) => screen.persist(harmless(text)),
    [Symbol.dispose]() {
      clearInterval(timer);
      screen.clear();
    },
  };
}

/** As many tasks as fit, in their own order: groups and those at work first, then failures, then what is next. */
function mostRelevant(run: Run, room: number): TaskState[] {
  const order: TaskStatus[] = ['running', 'failed', 'waiting', 'pending', 'cancelled', 'done', 'skipped'];
  const tasks = [...run.tasks.values()];
  // A long list of items must not crowd out the rest of the plan.
  const rankOf = (task: TaskState): number => {
    const rank = order.indexOf(taskStatus(run, task));
    if (itemIdsOf(task).length) return -1;
    return task.item && rank > order.indexOf('failed') ? rank + order.length : rank;
  };
  const ranked = tasks.map((task) => ({ task, rank: rankOf(task) })).sort((a, b) => a.rank - b.rank);
  const chosen = new Set(ranked.slice(0, room).map(({ task }) => task));
  return tasks.filter((task) => chosen.has(task));
}
