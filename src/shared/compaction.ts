// The chats from which an agent coordinates runs, as the command line and the window show them.
import type { Problem } from './problem.ts';
import type { Scope } from './scope.ts';

export const HOSTS = ['claude', 'codex', 'opencode'] as const;
export type Host = (typeof HOSTS)[number];
export const HOST_NAMES: Record<Host, string> = { claude: 'Claude Code', codex: 'Codex', opencode: 'OpenCode' };

/** How sure the hook is that a chat has work in flight, least first. */
export const CONFIDENCES = ['none', 'low', 'medium', 'high'] as const;
export type Confidence = (typeof CONFIDENCES)[number];

/** What the hook concluded at one compaction. */
export interface Detection {
  at: number;
  host?: Host;
  confidence: Confidence;
  reasons: string[];
}

export interface HostState {
  host: Host;
  /** `stale`: one of the two parts is missing, or starts a Fanfold that has moved. */
  status: 'absent' | 'installed' | 'stale' | 'unreadable';
  /** Where the hook and the MCP server are declared. */
  files: { hook: string; mcp: string };
  problem?: Problem;
}

export interface HostChange {
  host: Host;
  scope: Scope;
  files: { part: 'hook' | 'mcp'; path: string; changed: boolean }[];
  /** What the person must still do. */
  next: string[];
}
