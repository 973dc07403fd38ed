// The page's state outlives the view, so that a look at the plan or at another project loses no edit.

import { create } from 'zustand';
import { type Problem, toProblem } from '../../shared/problem.ts';
import type { AgentsListing, HealthReport } from '../../shared/window/agents.ts';
import { CONFIG_SCOPES, type ConfigScope } from '../../shared/window/agents.ts';
import { request } from '../state/bridge.ts';
import { onProjectSwitch, useOpened } from '../state/project.ts';
import { changesOf, declarationIn, type Edits, isChanged, savedAgents } from './form.ts';
import { agentNames } from './places.ts';

interface AgentsPage {
  listing?: AgentsListing;
  problem?: Problem;
  selected?: string;
  /** By `editsKey`. */
  edits: ReadonlyMap<string, Edits>;
  /** An agent that is being checked has no entry. */
  health: ReadonlyMap<string, HealthReport>;
}

/** Each check starts a CLI, and a config may declare any number of agents. */
const CHECKS_AT_ONCE = 3;

export const useAgentsPage = create<AgentsPage>(() => ({ edits: new Map(), health: new Map() }));

/** The latest check of each agent. The answer to any other is out of date. */
const checks = new Map<string, symbol>();
let latestReading: symbol | undefined;

/** The edits in each project that the window has shown, by its folder, and the agents that they would change. */
const unsaved = new Map<string | undefined, { edits: AgentsPage['edits']; names: string[] }>();
let toldNames = '[]';

const openFolder = (): string | undefined => useOpened.getState().project?.folder;

onProjectSwitch(() => {
  checks.clear();
  latestReading = undefined;
  useAgentsPage.setState(
    { ...useAgentsPage.getInitialState(), edits: unsaved.get(openFolder())?.edits ?? new Map() },
    true,
  );
});

useAgentsPage.subscribe(({ listing, edits }) => {
  if (!listing) return;
  const names = agentNames(listing).filter((name) => hasUnsavedEdits(listing, edits, name));
  unsaved.set(openFolder(), { edits, names });
  const all = [...new Set([...unsaved.values()].flatMap((project) => project.names))];
  if (JSON.stringify(all) === toldNames) return;
  toldNames = JSON.stringify(all);
  request('agents.unsaved', { names: all }).catch(() => {
    toldNames = '';
  });
});

export function hasUnsavedEdits(listing: AgentsListing, edits: AgentsPage['edits'], name: string): boolean {
  return CONFIG_SCOPES.some((scope) => {
    const edited = edits.get(editsKey(scope, name));
    return edited !== undefined && isChanged(changesOf(declarationIn(listing, scope, name), edited));
  });
}

function withEntry<V>(map: ReadonlyMap<string, V>, key: string, value: V | undefined): Map<string, V> {
  const copy = new Map(map);
  if (value === undefined) copy.delete(key);
  else copy.set(key, value);
  return copy;
}

export function editsKey(scope: ConfigScope, name: string): string {
  return `${scope}:${name}`;
}

export function setEdits(scope: ConfigScope, name: string, value: Edits | undefined): void {
  useAgentsPage.setState(({ edits }) => ({ edits: withEntry(edits, editsKey(scope, name), value) }));
}

/** `allow` is the fingerprint of a command that the person has agreed to. The check starts once `after` has ended. */
export async function checkHealth(name: string, allow?: string, after?: Promise<void>): Promise<void> {
  const check = Symbol(name);
  const show = (report: HealthReport | undefined): void =>
    useAgentsPage.setState(({ health }) => ({ health: withEntry(health, name, report) }));
  checks.set(name, check);
  show(undefined);
  await after;
  if (checks.get(name) !== check) return;
  const report = await request('agents.health', { name, allow }).catch(
    (error: unknown): HealthReport => ({ status: 'faulty', problem: toProblem(error) }),
  );
  if (checks.get(name) === check) show(report);
}

/** Reads the files, and checks each agent that is new or changed. `touched` may differ in values that are not shown. */
export async function readAgentsPage(touched?: string): Promise<void> {
  const reading = Symbol('reading');
  latestReading = reading;
  if (touched !== undefined) checks.delete(touched);
  try {
    const listing = await request('agents.list', {});
    if (latestReading !== reading) return;
    const before = useAgentsPage.getState().listing;
    useAgentsPage.setState({ listing, problem: undefined });
    const started: Promise<void>[] = [];
    for (const { name } of savedAgents(listing)) {
      if (checks.has(name) && factsOf(listing, name) === factsOf(before, name)) continue;
      started.push(checkHealth(name, undefined, started.at(-CHECKS_AT_ONCE)));
    }
  } catch (error) {
    if (latestReading === reading) useAgentsPage.setState({ listing: undefined, problem: toProblem(error) });
  }
}

function factsOf(listing: AgentsListing | undefined, name: string): string {
  const entries = Object.values(listing?.files ?? {}).map(({ agents }) => agents.find((agent) => agent.name === name));
  return JSON.stringify([entries, listing?.installed]);
}
