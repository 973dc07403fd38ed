import { Plus, TriangleAlert } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import type { Agent } from '../../shared/agents/agent.ts';
import { agentWarnings, describeAgent } from '../../shared/agents/describe.ts';
import type { AgentsListing } from '../../shared/window/agents.ts';
import { TextButton } from '../ui/button.tsx';
import { Failure, Loading } from '../ui/empty-state.tsx';
import { Sidebar, SidebarItem, SidebarList, SidebarSection } from '../ui/sidebar.tsx';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { AddAgentDialog } from './add-agent-dialog.tsx';
import { AgentEditor } from './agent-editor.tsx';
import { CoordinatorPage } from './coordinator-page.tsx';
import { savedAgents } from './form.ts';
import { HealthMark } from './health.tsx';
import { agentNames, placesOf } from './places.ts';
import { PoolsPage } from './pools-page.tsx';
import { hasUnsavedEdits, readAgentsPage, useAgentsPage } from './store.ts';

const readAgain = (): void => void readAgentsPage();

export function AgentsView(): ReactNode {
  const listing = useAgentsPage((page) => page.listing);
  const problem = useAgentsPage((page) => page.problem);
  useEffect(readAgain, []);
  // The person may have edited a config or installed a CLI in another program.
  useWindowEvent('focus', readAgain);

  if (listing) return <Agents listing={listing} />;
  if (!problem) return <Loading>Reading the agents</Loading>;
  return <Failure title="Could not read the agents" problem={problem} onRetry={readAgain} />;
}

function Agents({ listing }: { listing: AgentsListing }): ReactNode {
  const [isAdding, setAdding] = useState(false);
  const [page, setPage] = useState<'agent' | 'hosts' | 'pools'>('agent');
  const selected = useAgentsPage((page) => page.selected);
  const agents = useMemo(() => new Map(savedAgents(listing).map((agent) => [agent.name, agent])), [listing]);
  const names = agentNames(listing);
  const current = names.find((name) => name === selected) ?? 'coder';

  function choose(name: string): void {
    useAgentsPage.setState({ selected: name });
    setPage('agent');
  }

  function add(): void {
    setAdding(true);
    setPage('agent');
  }

  return (
    <>
      <Sidebar label="Agent list">
        <SidebarSection title="Agents">
          <SidebarList>
            {names.map((name) => (
              <SidebarItem key={name} current={name === current && page === 'agent'} onClick={() => choose(name)}>
                <AgentRow listing={listing} name={name} agent={agents.get(name)} />
              </SidebarItem>
            ))}
          </SidebarList>
          <TextButton data-command icon={Plus} className="mx-2.5 self-start" onClick={add}>
            Add an agent
          </TextButton>
        </SidebarSection>
        <SidebarSection title="Coordinator">
          <SidebarList>
            <SidebarItem current={page === 'hosts'} onClick={() => setPage('hosts')}>
              <span className="block font-semibold">From a chat</span>
              <span className="block text-muted text-sm">MCP server and hook</span>
            </SidebarItem>
          </SidebarList>
        </SidebarSection>
        <SidebarSection title="Machines">
          <SidebarList>
            <SidebarItem current={page === 'pools'} onClick={() => setPage('pools')}>
              <span className="block font-semibold">Workers</span>
              <span className="block text-muted text-sm">Pools of other machines</span>
            </SidebarItem>
          </SidebarList>
        </SidebarSection>
      </Sidebar>
      {page === 'hosts' && <CoordinatorPage />}
      {page === 'pools' && <PoolsPage />}
      {page === 'agent' && <AgentEditor key={current} listing={listing} name={current} saved={agents.get(current)} />}
      {isAdding && <AddAgentDialog listing={listing} onClose={() => setAdding(false)} />}
    </>
  );
}

function AgentRow({ listing, name, agent }: { listing: AgentsListing; name: string; agent?: Agent }): ReactNode {
  const isUnsaved = useAgentsPage(({ edits }) => hasUnsavedEdits(listing, edits, name));
  const warning = agent && agentWarnings(agent)[0];
  return (
    <>
      <span className="flex items-center gap-1.5">
        <span className="truncate font-semibold">{name}</span>
        {isUnsaved && <span role="img" aria-label="unsaved" className="size-1.5 shrink-0 rounded-full bg-warn" />}
        <span className="grow" />
        {warning && (
          <span role="img" aria-label="Safeguards off" title={warning}>
            <TriangleAlert className="text-warn" />
          </span>
        )}
        <HealthMark name={name} isUsable={agent !== undefined} />
      </span>
      <span className="block truncate text-muted text-sm">{agent ? describeAgent(agent) : 'cannot be used yet'}</span>
      <span className="block truncate text-muted text-xs">{placesOf(listing, name).join(' + ')}</span>
    </>
  );
}
