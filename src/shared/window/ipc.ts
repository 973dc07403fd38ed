// All that the window may ask of the main process, and all that it is told unasked.

import { z } from 'zod';
import type { LineCount } from '../changes.ts';
import type { ApplyPreview, Tested } from '../landing.ts';
import type { PlannedCommand } from '../plan/stored.ts';
import type { Problem } from '../problem.ts';
import type { Project } from '../project.ts';
import type { RunUpdate } from '../run/model/events.ts';
import type { RunSummary } from '../run/views/summary.ts';
import type { TranscriptMatch } from '../transcript.ts';
import { MAX_TASKS } from '../yaml/limits.ts';
import { budget, leafId, nothing, offset, path, runId, taskId } from './arguments.ts';
import type { EditorReplies } from './editor-requests.ts';
import { editorRequests } from './editor-requests.ts';
import type { PromptReplies } from './prompt-requests.ts';
import { promptRequests } from './prompt-requests.ts';
import type { PullReplies } from './pull-requests.ts';
import { pullRequests } from './pull-requests.ts';
import type { Ticks } from './review.ts';
import { ReviewNotes, ShownRange } from './review.ts';

export const MOST_READS = 16;

export const THEMES = ['system', 'light', 'dark'] as const;
export type Theme = (typeof THEMES)[number];

const cursor = z.union([
  z.literal('tail'),
  z.strictObject({ after: offset }),
  z.strictObject({ before: offset }),
  z.strictObject({ attempt: z.int().positive() }),
]);
const candidate = z.int().min(1);
const transcripts = { runId, leafIds: z.array(leafId).max(1000), raw: z.boolean() };
/** One task, or with none the run's selection. */
const result = z.strictObject({ runId, taskIds: z.array(taskId).default([]) });
const landing = result.extend({ force: z.boolean().optional() });
/** A diff on show, and the task whose own change it is. */
const shown = z.strictObject({ runId, range: ShownRange, taskId: taskId.optional() });
const message = z.strictObject({ id: z.uuid(), text: z.string().max(1_000_000), network: z.literal(true).optional() });
const prompts = z.array(z.string().max(10_000)).max(MAX_TASKS);
const taskIds = z.array(taskId).max(MAX_TASKS);
const wanted = { tasks: z.array(z.record(z.string(), z.json())).max(MAX_TASKS), removed: taskIds };
/** From the editor, of proposals, or to follow the plan's file. */
const edit = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('tasks'), ...wanted, mayRedo: taskIds }),
  z.strictObject({ kind: z.literal('accept'), prompts }),
  z.strictObject({ kind: z.literal('update'), budget }),
]);
/** Those of a run's commands that the page may send. */
const command = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('stop'), taskId: taskId.optional() }),
  z.strictObject({ type: z.literal('resume'), budget, carry: z.boolean().optional() }),
  z.strictObject({ type: z.literal('raise'), budget }),
  z.strictObject({ type: z.literal('skip'), taskId, undo: z.boolean().optional() }),
  z.strictObject({ type: z.literal('decline'), proposals: prompts }),
  z.strictObject({ type: z.literal('retry'), taskId }),
  z.strictObject({ type: z.literal('revise'), taskId, message }),
  z.strictObject({
    type: z.literal('approve'),
    taskId: taskId.optional(),
    approved: z.boolean(),
    askedAt: z.number().optional(),
  }),
  z.strictObject({ type: z.literal('choose'), taskId, candidate }),
  z.strictObject({ type: z.literal('restore'), taskId, revision: z.int().min(1) }),
]);
/** The arguments of each request. The main process parses them on arrival. */
export const requests = {
  ...editorRequests,
  ...promptRequests,
  ...pullRequests,
  'project.current': nothing,
  'project.browse': nothing,
  'project.reopen': z.strictObject({ folder: path }),
  'project.close': nothing,
  'project.demo': nothing,
  'project.theme': z.strictObject({ theme: z.enum(THEMES) }),

  /** The newest runs that have every word of `search` in their name, id or tasks' ids. */
  'run.list': z.strictObject({ search: z.string().max(200).optional(), limit: z.int().positive().optional() }),
  'run.start': z.strictObject({ file: path, reuse: runId.optional() }),
  /** Answers once there is news, or with none after a while. The page asks when it is ready for more. */
  'run.update': z.strictObject({ runId, position: offset, hasNoOwner: z.boolean() }),
  'run.send': z.strictObject({ runId, command }),
  /** Writes it as a new plan in the repository. */
  'run.save': z.strictObject({ runId }),
  'run.edit': z.strictObject({ runId, edit }),
  'run.editCommands': z.strictObject({ runId, edit }),
  /** Writes these, and the edits that the run has, into its plan. */
  'run.saveEdits': z.strictObject({ runId, ...wanted }),
  'run.planChanges': z.strictObject({ runId }),
  'run.changedSince': z.strictObject({ runId }),
  'run.again': z.strictObject({ runId }),
  'run.changedFiles': z.strictObject({ runId, leafId }),
  /** A page of each, so that all the panes need one request a frame. */
  'run.transcripts': z.strictObject({
    runId,
    reads: z.array(z.strictObject({ leafId, raw: z.boolean(), cursor })).max(MOST_READS),
  }),
  /** A new search ends the one before. */
  'run.search': z.strictObject({ ...transcripts, text: z.string().min(1).max(200) }),
  'run.copy': z.strictObject(transcripts),

  'review.diff': result.extend({ firstOnly: z.boolean().optional(), candidate: candidate.optional() }),
  /** With `since`, what changed from that revision to this one. */
  'review.revision': z.strictObject({ runId, taskId, revision: offset, since: offset.optional() }),
  'review.thread': z.strictObject({ runId }),
  'review.counts': z.strictObject({ runId }),
  'review.side': z.strictObject({ runId, taskId, blob: z.string().regex(/^[0-9a-f]{40,64}$/) }),
  'review.notes': z.strictObject({ runId }),
  'review.keep': z.strictObject({ runId, notes: ReviewNotes }),
  'review.ticks': shown,
  'review.tick': shown.extend({ paths: z.array(path), hunk: offset.optional(), isTicked: z.boolean() }),
  /** Replaces the list of unticked tasks. */
  'review.untick': result,
  'review.author': shown.extend({ path, side: z.enum(['additions', 'deletions']), line: offset }),
  'review.check': result,
  'review.verify': result,
  /** Ends the command of any `review.verify` or `review.branch` that is under way. */
  'review.stopVerify': nothing,
  'review.apply': landing,
  'review.branch': landing.extend({
    name: path,
    isOnto: z.boolean(),
    withUncommitted: z.boolean(),
    include: z.array(path),
  }),
  'review.undo': z.strictObject({ runId }),
  'review.export': result,
  'review.resolve': result,
  'review.checkout': result.extend({ candidate: candidate.optional() }),
  'review.open': z.strictObject({ dir: path, kind: z.enum(['editor', 'terminal']) }),
  'review.copy': z.strictObject({ text: z.string().max(100_000) }),
};

export interface Replies extends EditorReplies, PromptReplies, PullReplies {
  'project.current': Opened;
  'project.browse': Opened;
  'project.reopen': Opened;
  'project.close': Opened;
  'project.demo': Opened & { runId: string };
  'project.theme': undefined;

  'run.list': RunSummary[];
  'run.start': { runId: string };
  'run.update': RunUpdate;
  'run.send': undefined;
  'run.save': { file: string };
  'run.edit': undefined;
  'run.editCommands': PlannedCommand[];
  'run.saveEdits': { file: string };
  /** What following its plan's file would do, if that has changed. */
  'run.planChanges': { lines?: string[] };
  /** What the person has changed since its snapshot. */
  'run.changedSince': { count: number; first: string[] };
  'run.again': { runId: string };
  /** Absent unless the leaf is at work in a clone. */
  'run.changedFiles': { count?: number };
  /** `TranscriptPage[]` as JSON, because the bridge copies objects one field at a time. */
  'run.transcripts': string;
  'run.search': { matches: TranscriptMatch[]; isWhole: boolean };
  'run.copy': { isWhole: boolean };

  /** A `ResultDiff` as JSON, as for transcripts. */
  'review.diff': string;
  /** `FileDiff[]` as JSON. */
  'review.revision': string;
  'review.thread': string;
  'review.counts': Map<string, LineCount>;
  'review.side': Uint8Array;
  'review.notes': { notes: ReviewNotes; unticked: string[] };
  'review.keep': undefined;
  'review.ticks': Ticks;
  'review.tick': Ticks;
  'review.untick': undefined;
  'review.author': { taskId?: string };
  'review.check': { preview?: ApplyPreview };
  'review.verify': undefined;
  'review.stopVerify': undefined;
  'review.apply': { count: number };
  'review.branch': { commits: number; commands: string[]; uncommitted: string[]; tested?: Tested };
  'review.undo': { count: number };
  'review.export': { file?: string; uncommitted: string[] };
  /** The run in which an agent is at it. */
  'review.resolve': { runId: string };
  'review.checkout': { dir: string; resume?: string; warnings: string[] };
  'review.open': undefined;
  'review.copy': undefined;
}

export interface Pushes {
  /** The person chose a menu item that the renderer carries out. */
  menu: MenuCommand;
  'menu.recent': { folder: string };
  /** The watched plan, the list of plans or the project's config may have changed on disk. */
  'plan.changed': undefined;
  /** The person clicked a notification about this run. */
  'run.show': { runId: string };
  /** How many runs need the person, in all repositories. */
  'home.count': number;
}

export type MenuCommand =
  'open' | 'close' | 'palette' | 'shortcuts' | 'compose' | 'defaults' | 'home' | 'plan' | 'run' | 'review' | 'agents';

/** What the window has open. */
export interface Opened {
  project?: Project;
  /** Folders opened before, latest first. */
  recent: string[];
  /** In any repository. */
  hasRuns: boolean;
  /** Why the folder named on the command line could not be opened. */
  problem?: Problem;
}

export type Channel = keyof typeof requests;
export type Args<C extends Channel> = z.output<(typeof requests)[C]>;

/** An error travels as data, because a thrown one loses its fields on the way. */
export type Reply<Value> = { ok: true; value: Value } | { ok: false; problem: Problem };

/** What the preload script exposes as `window.fanfold`. */
export interface Bridge {
  request<C extends Channel>(channel: C, args: Args<C>): Promise<Reply<Replies[C]>>;
  /** Returns a function that ends the subscription. */
  subscribe<P extends keyof Pushes>(name: P, listener: (payload: Pushes[P]) => void): () => void;
}
