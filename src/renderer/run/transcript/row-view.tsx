import { ChevronRight } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { ToolAction } from '../../../shared/transcript.ts';
import { classes } from '../../ui/classes.ts';
import { Folded } from '../../ui/folded.tsx';
import { LineCounts } from '../../ui/line-counts.tsx';
import { Markdown } from '../../ui/markdown.tsx';
import { Notice } from '../../ui/notice.tsx';
import { AnsiText, withoutCodes } from './ansi-text.tsx';
import type { Row, ToolRow } from './rows.ts';
import { StreamingMessage } from './streaming-message.tsx';

const NOTICE_TONES = { info: 'neutral', warning: 'warn', error: 'bad' } as const;
const DIFF_LINES: Record<string, string> = { '+': 'bg-good/12', '-': 'bg-bad/12', '@': 'text-muted' };
const ACTIONS: Partial<Record<ToolAction, string>> = { run: 'Run', edit: 'Edit', read: 'Read', search: 'Search' };

interface Folding {
  /** Absent until the person folds or unfolds the row. */
  isOpen: boolean | undefined;
  onOpen: (isOpen: boolean) => void;
}

interface RowViewProps {
  row: Row;
  isLive: boolean;
  isCommand: boolean;
  isOpen: Folding['isOpen'];
  onOpen: (key: string, isOpen: boolean) => void;
}

export const RowView = memo(function RowView({ row, isLive, isCommand, isOpen, onOpen }: RowViewProps): ReactNode {
  const folding: Folding = { isOpen, onOpen: (opens) => onOpen(row.key, opens) };
  switch (row.kind) {
    case 'message':
      return (
        <div className="py-1">
          {row.partial && isLive ? (
            <StreamingMessage text={withoutCodes(row.text)} />
          ) : (
            <Folded text={row.text} omitted={row.omitted}>
              {(text) => <Markdown text={withoutCodes(text)} />}
            </Folded>
          )}
        </div>
      );
    case 'raw':
      return (
        <div className="border-b py-1">
          <Folded text={row.text}>
            {(text) => <pre className="wrap-anywhere whitespace-pre-wrap font-mono text-xs">{text}</pre>}
          </Folded>
        </div>
      );
    case 'output':
      return (
        <div className={classes(row.stream === 'stderr' && 'text-muted')}>
          <Output text={row.text} omitted={row.omitted} />
        </div>
      );
    case 'prompt':
    case 'thinking':
      return (
        <Card
          label={row.kind === 'thinking' ? 'Thinking' : isCommand ? 'Command' : 'Prompt'}
          title={<span className="truncate text-muted">{withoutCodes(row.text.slice(0, 200))}</span>}
          {...folding}
        >
          <Folded text={row.text} omitted={row.omitted}>
            {(text) => <p className="wrap-anywhere whitespace-pre-wrap">{withoutCodes(text)}</p>}
          </Folded>
        </Card>
      );
    case 'tool':
      return <ToolCard row={row} isLive={isLive} {...folding} />;
    case 'notice':
      return (
        <div className="py-1 text-sm">
          <Folded text={row.text} omitted={row.omitted}>
            {(text) => <Notice tone={NOTICE_TONES[row.level]} title={withoutCodes(text)} />}
          </Folded>
        </div>
      );
    case 'attempt':
      return (
        <p className="flex items-center gap-3 py-2 text-muted text-sm before:grow before:border-t after:grow after:border-t">
          Attempt {row.number}
        </p>
      );
  }
});

function ToolCard({ row, isLive, isOpen, onOpen }: Folding & { row: ToolRow; isLive: boolean }): ReactNode {
  const { action, title, detail, result } = row;
  const hasFailed = result?.ok === false;
  const diff = action === 'edit' ? detail : undefined;
  const count = (sign: string): number => diff?.split('\n').filter((line) => line.startsWith(sign)).length ?? 0;

  let note: ReactNode = diff && <LineCounts added={count('+')} removed={count('-')} />;
  // After a crash, a command has no result at all.
  if (result ? result.isCutOff : !isLive && action === 'run') note = <span className="text-warn">cut off</span>;
  else if (hasFailed)
    note = <span className="text-bad">{result.exitCode ? `failed, exit ${result.exitCode}` : 'failed'}</span>;
  else if (!result && isLive) note = <span className="text-link">running</span>;

  return (
    <Card
      label={ACTIONS[action] ?? row.name}
      title={
        <span className={classes('font-mono', isOpen ? 'wrap-anywhere whitespace-pre-wrap' : 'truncate')}>
          {withoutCodes(title)}
        </span>
      }
      note={note}
      hasFailed={hasFailed}
      isOpen={isOpen ?? hasFailed}
      onOpen={onOpen}
    >
      {detail && (
        <Folded text={detail} omitted={row.omitted}>
          {(text) => (diff ? <DiffLines text={withoutCodes(text)} /> : <AnsiText text={text} />)}
        </Folded>
      )}
      {result?.text && (!diff || hasFailed) && <Output text={result.text} omitted={result.omitted} />}
      {!detail && !result?.text && <p className="text-muted">No output.</p>}
    </Card>
  );
}

function Output({ text, omitted }: { text: string; omitted?: number }): ReactNode {
  return (
    <Folded text={text} omitted={omitted}>
      {(shown) => <AnsiText text={shown} />}
    </Folded>
  );
}

function DiffLines({ text }: { text: string }): ReactNode {
  const lines = text.trimEnd().split('\n');
  return (
    <pre className="wrap-anywhere overflow-hidden whitespace-pre-wrap rounded-sm font-mono">
      {lines.map((line, index) => (
        <span key={index} className={classes('flex px-2', DIFF_LINES[line.charAt(0)])}>
          <span className="w-4 shrink-0 select-none">{line[0] !== '@' && line[0]}</span>
          {line.slice(1)}
        </span>
      ))}
    </pre>
  );
}

interface CardProps extends Folding {
  label: string;
  title: ReactNode;
  note?: ReactNode;
  hasFailed?: boolean;
  children: ReactNode;
}

function Card({ label, title, note, hasFailed, isOpen = false, onOpen, children }: CardProps): ReactNode {
  return (
    <div className="py-1">
      <div className={classes('rounded-lg border bg-card text-sm', hasFailed && 'border-bad/50')}>
        <button
          type="button"
          aria-expanded={isOpen}
          className="flex w-full gap-2 rounded-lg py-1.75 pr-2.5 pl-1.5 text-left hover:bg-hover"
          onClick={() => onOpen(!isOpen)}
        >
          <span className="flex shrink-0 gap-0.5 text-muted">
            <ChevronRight className={classes('mt-0.5', isOpen && 'rotate-90')} />
            {label}
          </span>
          {title}
          <span className="ml-auto shrink-0">{note}</span>
        </button>
        {isOpen && <div className="flex flex-col gap-1 px-2.5 pt-0.5 pb-2">{children}</div>}
      </div>
    </div>
  );
}
