import type { ReactNode } from 'react';
import type { AgentsListing } from '../../shared/window/agents.ts';
import { baseName } from '../ui/base-name.ts';
import { Notice } from '../ui/notice.tsx';

export function Warnings({ warnings }: { warnings: string[] }): ReactNode {
  return warnings.map((warning) => (
    <Notice key={warning} tone="warn" title="Safeguards are off">
      {warning}
    </Notice>
  ));
}

export function ConfigProblems({ listing: { problems, files } }: { listing: AgentsListing }): ReactNode {
  if (problems.length === 0) return null;
  const hasError = problems.some(({ severity }) => severity === 'error');
  const short = (file = ''): string => (file === files.user.path ? file : baseName(file));
  return (
    <Notice
      tone={hasError ? 'bad' : 'warn'}
      title={hasError ? 'No plan can run until the config is mended' : 'Check the config'}
    >
      {problems.map(({ file, line, message, fix }) => (
        <p key={`${file}:${line}:${message}`}>
          <span className="font-mono">
            {short(file)}:{line}
          </span>{' '}
          <span className="text-ink">{message}</span> {fix}
        </p>
      ))}
    </Notice>
  );
}
