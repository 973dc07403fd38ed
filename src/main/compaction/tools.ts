import type { Confidence } from '../../shared/compaction.ts';

/** The tools of Fanfold and of swarm-tools, by how strongly a call shows that work is being coordinated. */
export const TOOL_CLASSES = {
  fanfold_decompose: 'high',
  fanfold_save_plan: 'high',
  fanfold_start_run: 'high',
  hive_create_epic: 'high',
  swarm_decompose: 'high',
  swarm_spawn_subtask: 'high',
  swarm_complete: 'high',
  swarmmail_init: 'high',
  swarmmail_reserve: 'high',

  fanfold_run_status: 'medium',
  fanfold_wait: 'medium',
  fanfold_get_receipt: 'medium',
  fanfold_stop_run: 'medium',
  fanfold_resume_run: 'medium',
  hive_start: 'medium',
  hive_close: 'medium',
  swarm_status: 'medium',
  swarm_progress: 'medium',
  swarmmail_send: 'medium',

  fanfold_list_agents: 'low',
  fanfold_list_runs: 'low',
  fanfold_validate_plan: 'low',
  hive_create: 'low',
  hive_query: 'low',
} as const satisfies Record<string, Exclude<Confidence, 'none'>>;

export type ToolName = keyof typeof TOOL_CLASSES;

const NAMES = Object.keys(TOOL_CLASSES).join('|');
/** Claude Code writes `mcp__SERVER__TOOL`. OpenCode writes `SERVER_TOOL`, where nothing marks the server's end. */
const LISTED = new RegExp(`^(?:mcp__.*__|(?!mcp__).*[_.:/])?(${NAMES})$`);

/** The listed tool that a host calls by this name. */
export function listedTool(name: string): ToolName | undefined {
  return LISTED.exec(name)?.[1] as ToolName | undefined;
}
