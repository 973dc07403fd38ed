import type { ReactNode } from 'react';
import { REVIEW_KEYS } from '../review/keys.tsx';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { type Shortcut, ShortcutList } from '../ui/keys.tsx';
import { SidebarSection } from '../ui/sidebar.tsx';

const SECTIONS: Record<string, Shortcut[]> = {
  Everywhere: [
    [['Control+N'], 'Write a prompt, and run it'],
    [['Control+K'], 'Command palette'],
    [['Control+Shift+H'], 'Home'],
    [['Control+1…4'], 'Plan, Run, Review, Agents'],
    [['Control+O'], 'Open a repository'],
    [['Control+S'], 'Save the plan or the agent'],
    [['Control+/'], 'This list'],
  ],
  Plan: [
    [['Control+Enter'], 'Run the plan'],
    [['Control+E'], 'Graph or YAML'],
    [['Control+Z', 'Control+Y'], 'Undo and redo'],
    [['n', 'Shift+N'], 'New agent task or command'],
    [['Enter', 'F2'], 'Edit the prompt or the id'],
    [['Control+Space'], 'Add a task to the selection'],
    [['Control+A'], 'Select every task'],
    [['Control+C', 'Control+V'], 'Copy and paste tasks'],
    [['Control+D', 'Delete'], 'Duplicate, delete'],
    [['←', '↑', '↓', '→'], 'Move the selection'],
    [['t', 'f', '+', '−'], 'Tidy, fit, zoom'],
    [['Esc'], 'Back to the graph'],
  ],
  Run: [
    [['Enter'], 'Open the task’s pane'],
    [['Control+F'], 'Search the transcript'],
    [['Shift+Enter'], 'New line in a message'],
    [['Esc'], 'Back from an enlarged pane'],
  ],
  Review: REVIEW_KEYS,
};

export function ShortcutsDialog({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <Dialog wide title="Keyboard shortcuts" onClose={onClose} actions={<Button onClick={onClose}>Close</Button>}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long list must scroll by keyboard. */}
      <div tabIndex={0} className="columns-2 gap-8 outline-none *:mb-4 *:break-inside-avoid">
        {Object.entries(SECTIONS).map(([title, shortcuts]) => (
          <SidebarSection key={title} title={title}>
            <ShortcutList shortcuts={shortcuts} />
          </SidebarSection>
        ))}
      </div>
    </Dialog>
  );
}
