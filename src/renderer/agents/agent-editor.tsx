import { type ReactNode, useState } from 'react';
import type { Agent } from '../../shared/agents/agent.ts';
import { agentWarnings, describeAgent, isReadOnly } from '../../shared/agents/describe.ts';
import { HARNESSES, isHarness } from '../../shared/agents/harnesses.ts';
import { BUILT_IN } from '../../shared/agents/resolve.ts';
import { listNames } from '../../shared/text.ts';
import type { AgentsListing } from '../../shared/window/agents.ts';
import { CONFIG_SCOPES, type ConfigScope } from '../../shared/window/agents.ts';
import { request } from '../state/bridge.ts';
import { refreshProject } from '../state/project.ts';
import { Button, TextButton } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/notice.tsx';
import { Segmented } from '../ui/segmented.tsx';
import { toast } from '../ui/toast.tsx';
import { TopBarActions } from '../ui/top-bar-actions.tsx';
import { useAction } from '../ui/use-action.ts';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { AgentFields, type FieldBinding } from './agent-fields.tsx';
import { EnvFields } from './env-fields.tsx';
import {
  agentWith,
  changesOf,
  declarationIn,
  type Edits,
  type FieldName,
  isChanged,
  NO_EDITS,
  textIn,
  withHarness,
} from './form.ts';
import { HealthCard } from './health.tsx';
import { ConfigProblems, Warnings } from './notices.tsx';
import { fileName, placesOf, SCOPE_LABELS } from './places.ts';
import { RenameDialog } from './rename-dialog.tsx';
import { editsKey, readAgentsPage, setEdits, useAgentsPage } from './store.ts';

interface AgentEditorProps {
  listing: AgentsListing;
  name: string;
  /** Absent if it is too faulty to use. */
  saved: Agent | undefined;
}

export function AgentEditor({ listing, name, saved }: AgentEditorProps): ReactNode {
  const [scope, setScope] = useState(() => firstScope(listing, name));
  const [isRemoving, setRemoving] = useState(false);
  const [isRenaming, setRenaming] = useState(false);
  const [isBusy, act] = useAction();
  const edits = useAgentsPage((page) => page.edits.get(editsKey(scope, name))) ?? NO_EDITS;
  const declared = declarationIn(listing, scope, name);
  const changes = changesOf(declared, edits);
  const keys = { ...declared?.keys, ...changes.keys };
  const agent = agentWith(listing, scope, name, keys);
  const here = agentWith(listing, scope, name, keys, scope);
  const inherited = agentWith(listing, scope, name, { harness: keys.harness ?? null }, scope);
  const { path, isBroken } = listing.files[scope];
  const file = fileName(listing, scope);
  const harness = here?.harness ?? (isHarness(keys.harness) ? keys.harness : undefined);
  const isOffline = agent && agent.harness === harness && HARNESSES[harness].isOffline?.(agent);
  const savedWarnings = saved ? agentWarnings(saved) : [];
  const newWarnings = agent ? agentWarnings(agent).filter((warning) => !savedWarnings.includes(warning)) : [];
  const change = (more: Partial<Edits>): void => setEdits(scope, name, { ...edits, ...more });

  const bind = (field: FieldName): FieldBinding => ({
    text: edits.texts[field] ?? textIn(declared?.keys, field),
    inherited: textIn(field === 'harness' ? agentWith(listing, scope, name, {}, scope) : inherited, field),
    overriddenBy: CONFIG_SCOPES.slice(CONFIG_SCOPES.indexOf(scope) + 1)
      .filter((later) => textIn(declarationIn(listing, later, name)?.keys, field) !== '')
      .map((later) => fileName(listing, later))
      .at(-1),
    set(text) {
      const to = text || agentWith(listing, scope, name, {}, scope)?.harness;
      const move = { from: harness, to, isReadOnly: here !== undefined && isReadOnly(here) };
      const moved = field === 'harness' ? withHarness(edits, declared, move) : edits;
      change({ ...moved, texts: { ...moved.texts, [field]: text } });
    },
  });

  async function afterWrite(done: string, note?: string): Promise<void> {
    await readAgentsPage(name);
    // What was typed during the write is still unsaved.
    if (useAgentsPage.getState().edits.get(editsKey(scope, name)) === edits) setEdits(scope, name, undefined);
    toast(done, note);
    void refreshProject();
  }
  const canSave = isChanged(changes) && !isBusy && !isBroken;
  const save = (): Promise<void> =>
    act(`Could not save ${name}`, async () => {
      const { sharesEnv } = edits;
      const { reached } = await request('agents.save', { scope, name, ...changes, sharesEnv });
      const isKeptOut = scope === 'project' && !sharesEnv && Object.values(changes.env).some((value) => value !== null);
      const notes = [
        isKeptOut && 'Its variables are under “Only me”, outside the repository.',
        reached.length > 0 && `This also changes ${listNames(reached)}, through a YAML anchor.`,
      ];
      await afterWrite(isKeptOut ? `Saved ${name}` : `Saved ${name} in ${file}`, notes.filter(Boolean).join('\n'));
    });
  const remove = (): Promise<void> =>
    act(`Could not remove ${name}`, async () => {
      setRemoving(false);
      await request('agents.remove', { scope, name });
      await afterWrite(`Removed ${name} from ${file}`);
    });
  useWindowEvent('keydown', (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== 's') return;
    event.preventDefault();
    if (canSave) void save();
  });

  return (
    <section aria-label={`Agent ${name}`} className="min-w-0 grow overflow-y-auto bg-panel">
      <div className="mx-auto flex max-w-200 flex-col gap-4 px-6 py-5">
        <header className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
          <h2 className="wrap-anywhere font-semibold text-lg">{name}</h2>
          <span className="wrap-anywhere grow text-muted">{agent && describeAgent(agent)}</span>
          {placesOf(listing, name).map((place) => (
            <Chip key={place}>{place}</Chip>
          ))}
          {!BUILT_IN.includes(name) && (
            <Button data-command size="small" disabled={isBusy} onClick={() => setRenaming(true)}>
              Rename…
            </Button>
          )}
        </header>
        <ConfigProblems listing={listing} />
        {saved && <HealthCard agent={saved} />}
        <Warnings warnings={savedWarnings} />
        {!isBroken && isOffline && agent.network === undefined && (
          <Notice tone="neutral" title="This agent has no network">
            <p>
              {`${HARNESSES[agent.harness].title}’s sandbox cannot download packages or open ports, so tests that start a server will fail. `}
              <TextButton className="underline" onClick={() => bind('network').set('true')}>
                Allow the network
              </TextButton>
            </p>
          </Notice>
        )}
        <div className="flex items-center gap-3">
          <Segmented
            label="File to edit"
            value={scope}
            options={CONFIG_SCOPES.map((value) => ({ value, label: SCOPE_LABELS[value] }))}
            onChange={setScope}
          />
          <span className="min-w-0 grow truncate font-mono text-muted text-sm" title={path}>
            {scope === 'project' ? file : path}
          </span>
          {declared && (
            <Button size="small" variant="danger" disabled={isBusy} onClick={() => setRemoving(true)}>
              Remove from {file}
            </Button>
          )}
        </div>
        {isBroken ? (
          <Notice tone="warn" title={`${file} cannot be edited here`}>
            Mend it in a text editor. Fanfold leaves it as it is.
          </Notice>
        ) : (
          <>
            {declared?.unknown
              .filter((key) => !edits.dropped.includes(key))
              .map((key) => (
                <p key={key} className="wrap-anywhere text-muted">
                  No agent has the key <code className="font-mono text-ink text-sm">{key}</code>.{' '}
                  <TextButton className="underline" onClick={() => change({ dropped: [...edits.dropped, key] })}>
                    Remove it
                  </TextButton>
                </p>
              ))}
            <AgentFields harness={harness} bind={bind} underPermissions={<Warnings warnings={newWarnings} />} />
            <EnvFields
              sharedFile={scope === 'project' ? file : undefined}
              saved={declared?.env ?? []}
              own={scope === 'project' ? (declarationIn(listing, 'local', name)?.env ?? []) : []}
              edits={edits}
              onChange={change}
            />
          </>
        )}
      </div>
      <TopBarActions>
        <Button disabled={!isChanged(changes) || isBusy} onClick={() => setEdits(scope, name, undefined)}>
          Revert
        </Button>
        <Button variant="primary" disabled={!canSave} onClick={save} aria-keyshortcuts="Control+S">
          Save
        </Button>
      </TopBarActions>
      {isRenaming && <RenameDialog name={name} onClose={() => setRenaming(false)} />}
      {isRemoving && (
        <Dialog
          title={`Remove ${name} from ${file}?`}
          description={`Its settings there are deleted${declared?.env.length ? ', with the values of its variables' : ''}. ${
            agentWith(listing, scope, name, {})
              ? 'The agent stays, with its other settings.'
              : 'Plans that use it will not run.'
          }`}
          onClose={() => setRemoving(false)}
          actions={
            <>
              <Button onClick={() => setRemoving(false)}>Cancel</Button>
              <Button variant="danger" onClick={remove}>
                Remove
              </Button>
            </>
          }
        />
      )}
    </section>
  );
}

/** The file with unsaved edits, or else the last that has more of the agent than its variables. */
function firstScope(listing: AgentsListing, name: string): ConfigScope {
  const { edits } = useAgentsPage.getState();
  return (
    CONFIG_SCOPES.find((scope) => edits.has(editsKey(scope, name))) ??
    CONFIG_SCOPES.findLast((scope) => Object.keys(declarationIn(listing, scope, name)?.keys ?? {}).length > 0) ??
    CONFIG_SCOPES.find((scope) => declarationIn(listing, scope, name)) ??
    'project'
  );
}
