import type { ReactNode } from 'react';
import { plural } from '../../shared/format.ts';
import { baseName } from '../ui/base-name.ts';
import { ToneIcon } from '../ui/notice.tsx';
import { useFollow } from './focus.ts';
import { type OpenPlan, select, useEditor } from './store/editor.ts';

const MOST_SHOWN = 200;

/** Sets what stands between backticks as code. */
export function WithCode({ text }: { text: string }): ReactNode {
  return Array.from(text.matchAll(/`([^`]+)`|[^`]+|`/g), ({ 0: plain, 1: code, index }) =>
    code === undefined ? (
      plain
    ) : (
      <code key={index} className="font-mono text-[0.92em]">
        {code}
      </code>
    ),
  );
}

export function ProblemList({ plan }: { plan: OpenPlan }): ReactNode {
  const follow = useFollow();
  const reveal = (task: string | undefined, line: number | undefined): void => {
    if (useEditor.getState().tab === 'yaml') useEditor.setState({ wantedLine: line });
    else follow(() => select(task === undefined ? [] : [task]));
  };
  const shown = new Map(plan.problems.slice(0, MOST_SHOWN).map((problem) => [JSON.stringify(problem), problem]));
  return (
    <ul aria-label="Problems" className="p-1.5 text-left">
      {[...shown].map(([key, { severity, message, fix, file = plan.file, line, task }]) => (
        <li key={key}>
          <button
            type="button"
            className="flex w-full gap-2 rounded-md px-2 py-1 text-left hover:bg-hover"
            onClick={() => reveal(task, file === plan.file ? line : undefined)}
          >
            <ToneIcon tone={severity === 'error' ? 'bad' : 'warn'} className="mt-0.75" />
            <span className="wrap-anywhere min-w-0 grow text-ink">
              <span className="sr-only">{severity}: </span>
              <WithCode text={message} />{' '}
              <span className="text-muted">
                <WithCode text={fix ?? ''} />
              </span>
            </span>
            <span className="shrink-0 font-mono text-muted text-xs leading-5" title={file}>
              {file === plan.file ? 'line ' : `${baseName(file)}:`}
              {line}
            </span>
          </button>
        </li>
      ))}
      {plan.problems.length > MOST_SHOWN && (
        <li className="px-2 py-1 text-muted">and {plural(plan.problems.length - MOST_SHOWN, 'more problem')}</li>
      )}
    </ul>
  );
}
