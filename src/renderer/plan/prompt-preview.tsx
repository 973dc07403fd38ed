import type { ReactNode } from 'react';
import type { Agent } from '../../shared/agents/agent.ts';
import { instructionsFor, takesInstructions } from '../../shared/agents/instructions.ts';
import type { Draft, DraftTask } from '../../shared/plan/draft.ts';
import { DEFAULT_CONTEXT_LIMIT } from '../../shared/plan/plan.ts';
import { previewPrompt } from '../../shared/plan/task-prompt.ts';
import { messageOf } from '../../shared/problem.ts';

interface PromptPreviewProps {
  draft: Draft;
  task: DraftTask;
  agent: Agent | undefined;
}

export function PromptPreview({ draft, task, agent }: PromptPreviewProps): ReactNode {
  let prompt: string;
  try {
    prompt = previewPrompt(draft, task);
  } catch (error) {
    return <p className="wrap-anywhere text-bad text-sm">{messageOf(error)}</p>;
  }
  const standing = agent && takesInstructions(agent) ? instructionsFor(agent) : agent?.system_prompt;
  const limit = (draft.settings.context_limit ?? DEFAULT_CONTEXT_LIMIT).toLocaleString('en-US');
  const notes = [
    task.depends_on.length > 0 &&
      `The marked parts are filled in by the run. A text after [id]: is cut at ${limit} characters.`,
    task.values.schema && 'The answer schema goes with it.',
  ].filter(Boolean);
  return (
    <>
      <div className="flex flex-col gap-1.5">
        <section
          aria-label="Prompt preview"
          className="wrap-anywhere whitespace-pre-wrap rounded-lg border bg-card px-2.5 py-1.5"
        >
          {Array.from(prompt.matchAll(/(‹[^‹›\n]*›)|[^‹]+|‹/g), ({ 0: text, 1: unknown, index }) =>
            unknown ? (
              <span key={index} className="rounded-sm bg-accent/10 text-link">
                {text}
              </span>
            ) : (
              text
            ),
          )}
        </section>
        {notes.length > 0 && <p className="text-muted text-sm">{notes.join(' ')}</p>}
      </div>
      {standing && (
        <div className="mb-1 flex flex-col gap-1.5">
          <p className="caption">Standing instructions</p>
          <p className="wrap-anywhere whitespace-pre-wrap text-muted text-sm">{standing}</p>
        </div>
      )}
    </>
  );
}
