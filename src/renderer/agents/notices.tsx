import type { ReactNode } from 'react';
import { listNames } from '../../shared/text.ts';
import type { AgentsListing } from '../../shared/window/agents.ts';
import { isError } from '../../shared/yaml/finding.ts';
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
  const errors = problems.filter(isError);
  const hasError = errors.length > 0;
  const broken = [...new Set(errors.flatMap(({ agent }) => agent ?? []))];
  const blocked = errors.every(({ agent }) => agent) ? `No plan that uses ${listNames(broken)}` : 'No plan';
  const short = (file = ''): string => ([files.user.path, files.local.path].includes(file) ? file : baseName(file));
  return (
    <Notice
      tone={hasError ? 'bad' : 'warn'}
      title={hasError ? `${blocked} can run until the config is mended` : 'Check the config'}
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
