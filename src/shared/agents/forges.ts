// The `forges` of the user's config.

import { z } from 'zod';
import type { Field, Report } from '../yaml/fields.ts';
import { field, oneOf, readFields } from '../yaml/fields.ts';
import type { SourceNode } from '../yaml/source.ts';

const address = z.url({ protocol: /^https?$/ }).refine((url) => !/^\w+:\/\/[^/]*@/.test(url));

const FORGE_KEYS = {
  url: field(
    { schema: address, expects: 'an address with no password, such as https://git.example.com' },
    'Its home page.',
  ),
  kind: field(oneOf('gitea', 'forgejo', 'github'), 'What it runs. GitHub is reached through `gh`.'),
  token_env: field(
    // A token is refused here, and not quoted.
    { schema: z.string(), expects: 'the name of a variable, such as GITEA_TOKEN' },
    'For Gitea and Forgejo: the variable that holds your token.',
  ),
};

export const FORGES_KEY: Field = field(
  { schema: z.array(z.looseObject({})), expects: 'a list, such as [{ url: …, kind: gitea, token_env: GITEA_TOKEN }]' },
  'The forges that `fanfold pr` may contact, besides GitHub.',
);

export interface ForgeSettings {
  url: string;
  kind: 'gitea' | 'forgejo' | 'github';
  token_env?: string;
}

export function readForges(list: SourceNode | undefined, report: Report): ForgeSettings[] {
  return (list?.items ?? []).flatMap((item) => {
    if (!item.entries) return [];
    const { url, kind, token_env } = readFields(item, FORGE_KEYS, 'a forge', report);
    const needed = ['url', 'kind', ...(kind === 'github' ? [] : ['token_env'])];
    for (const key of needed.filter((each) => (item.entries?.get(each)?.value ?? null) === null))
      report({ line: item.line, message: `This forge has no \`${key}\`.`, fix: 'Give `url`, `kind` and `token_env`.' });
    if (token_env !== undefined && (!/^[A-Za-z_]\w*$/.test(token_env) || /^[0-9a-f]{40}$/.test(token_env))) {
      const fix = 'Write its name alone, such as GITEA_TOKEN, and set that variable to the token.';
      report({ line: item.line, message: '`token_env` must be the name of a variable.', fix });
      return [];
    }
    return url && kind ? { url, kind, token_env } : [];
  });
}
