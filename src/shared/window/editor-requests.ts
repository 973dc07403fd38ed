// The requests of the Plan view and the Agents page. `ipc.ts` joins them to the others.

import { z } from 'zod';
import type { PoolStatus } from '../agents/pools.ts';
import type { Detection, HostChange, HostState } from '../compaction.ts';
import { HOSTS } from '../compaction.ts';
import type { PlanListing, PlannedCommand, StoredPlan } from '../plan/stored.ts';
import type { Config } from '../plan/validate.ts';
import type { ProjectFacts } from '../planner/plan-templates.ts';
import type { Forecast } from '../run/views/forecast.ts';
import { SCOPES } from '../scope.ts';
import { MAX_PLAN_BYTES, MAX_TASKS } from '../yaml/limits.ts';
import { type AgentsListing, CONFIG_SCOPES, type HealthReport, type Renamed } from './agents.ts';
import { budget, nothing, path, runId } from './arguments.ts';
import type { DraftingStatus } from './drafting.ts';

const planText = z.string().max(MAX_PLAN_BYTES);
/** `saved` is the file's text that the edits began from, or null if there was no file. */
const planVersion = z.strictObject({ file: path, text: planText, saved: planText.nullable() });
const agentName = z.string().min(1).max(1000);
const declaredAgent = { scope: z.enum(CONFIG_SCOPES), name: agentName };

export const editorRequests = {
  'agents.list': nothing,
  /** Changes only the keys and variables that it names. Null removes one. */
  'agents.save': z.strictObject({
    ...declaredAgent,
    keys: z.record(z.string(), z.json()),
    env: z.record(z.string(), z.string().nullable()),
    /** Without it, the values of variables stay out of the project's file. */
    sharesEnv: z.boolean().optional(),
  }),
  /** The agents that have unsaved edits, in any project. Quitting asks about them. */
  'agents.unsaved': z.strictObject({ names: z.array(agentName).max(10_000) }),
  'agents.remove': z.strictObject(declaredAgent),
  'agents.rename': z.strictObject({ name: agentName, to: agentName }),
  /** `allow` is the fingerprint of a check that was held back, once the person has asked for it. */
  'agents.health': z.strictObject({ name: agentName, allow: z.string().max(64).optional() }),

  'hosts.list': z.strictObject({ scope: z.enum(SCOPES) }),
  'hosts.change': z.strictObject({ host: z.enum(HOSTS), scope: z.enum(SCOPES), action: z.enum(['install', 'remove']) }),
  'hosts.detections': nothing,
  'pools.list': nothing,
  'pools.allow': z.strictObject({ name: z.string().max(100) }),

  'planner.facts': nothing,
  'planner.commands': z.strictObject({ agent: agentName }),
  'planner.start': z.strictObject({
    goal: planText,
    agent: agentName,
    maxTasks: z.int().min(1).max(MAX_TASKS),
    budget,
  }),
  /** Without `runId`, of the project's latest run of the planner. */
  'planner.status': z.strictObject({ runId: runId.optional() }),

  'plan.list': nothing,
  'plan.browse': nothing,
  'plan.read': z.strictObject({ file: path }),
  /** Stores unsaved work outside the repository. Text equal to `saved` forgets it. */
  'plan.keep': planVersion,
  'plan.save': planVersion.extend({ overwrite: z.boolean().optional() }),
  'plan.remove': z.strictObject({ file: path }),
  /** `name` has no folder and no extension. */
  'plan.rename': z.strictObject({ file: path, name: z.string().min(1).max(200) }),
  /** Replaces the earlier watch. Changes arrive as `plan.changed`. */
  'plan.watch': z.strictObject({ file: path }),
  'plan.validateSchema': z.strictObject({ schema: planText }),
  'plan.commands': z.strictObject({ file: path }),
  /** What a resume, a retry, a message or a redo would execute. What the run started with counts as accepted. */
  'plan.commandsAgain': z.strictObject({ runId, isRedo: z.boolean() }),
  'plan.lastRun': z.strictObject({ file: path }),
  /** What a run of the saved plan would take over from its last run. */
  'plan.forecast': z.strictObject({ file: path }),
  'plan.accept': z.strictObject({ fingerprints: z.array(z.string().regex(/^[0-9a-f]{64}$/)).max(20_000) }),
};

export interface EditorReplies {
  'agents.list': AgentsListing;
  /** The other agents that the change reached through a YAML anchor. */
  'agents.save': { reached: string[] };
  'agents.unsaved': undefined;
  'agents.remove': undefined;
  'agents.rename': Renamed;
  'agents.health': HealthReport;

  'hosts.list': HostState[];
  'hosts.change': HostChange;
  'hosts.detections': Detection[];
  'pools.list': PoolStatus[];
  'pools.allow': undefined;

  'planner.facts': ProjectFacts;
  'planner.commands': PlannedCommand[];
  'planner.start': { runId: string };
  'planner.status': DraftingStatus | undefined;

  'plan.list': { plans: PlanListing[]; config: Config };
  'plan.browse': { file?: string };
  'plan.read': StoredPlan;
  'plan.keep': undefined;
  /** `changed`: the file no longer holds `saved`, and nothing was written. */
  'plan.save': { changed: boolean };
  'plan.remove': undefined;
  'plan.rename': { file: string };
  'plan.watch': undefined;
  'plan.validateSchema': { fault?: string };
  'plan.commands': PlannedCommand[];
  'plan.commandsAgain': PlannedCommand[];
  'plan.lastRun': { runId?: string };
  'plan.forecast': Forecast;
  'plan.accept': undefined;
}
