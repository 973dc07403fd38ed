import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

export interface ProjectCommands {
  setup?: string;
  test?: string;
}

/** The first row whose file exists wins, so lock files come before the manifests that they go with. */
const TOOLCHAINS: (ProjectCommands & { file: string })[] = [
  { file: 'pnpm-lock.yaml', setup: 'pnpm install --frozen-lockfile', test: 'pnpm test' },
  { file: '.yarnrc.yml', setup: 'yarn install --immutable', test: 'yarn test' },
  { file: 'yarn.lock', setup: 'yarn install --frozen-lockfile', test: 'yarn test' },
  { file: 'bun.lock', setup: 'bun install --frozen-lockfile', test: 'bun run test' },
  { file: 'package-lock.json', setup: 'npm ci', test: 'npm test' },
  { file: 'package.json', setup: 'npm install --no-package-lock', test: 'npm test' },
  { file: 'uv.lock', setup: 'uv sync --frozen', test: 'uv run pytest' },
  { file: 'poetry.lock', setup: 'poetry install', test: 'poetry run pytest' },
  { file: 'requirements.txt', setup: 'python3 -m venv .venv && .venv/bin/pip install -r requirements.txt' },
  { file: 'Cargo.toml', setup: 'cargo fetch', test: 'cargo test' },
  { file: 'go.mod', setup: 'go mod download', test: 'go test ./...' },
  { file: 'Gemfile.lock', setup: 'bundle install' },
  { file: 'composer.lock', setup: 'composer install' },
];

/** Guesses how a project installs its dependencies and runs its tests. */
export async function projectCommands(folder: string): Promise<ProjectCommands> {
  const read = (file: string): Promise<string | undefined> =>
    readFile(join(folder, file), 'utf8').catch(() => undefined);
  for (const { file, setup, test } of TOOLCHAINS) {
    if ((await read(file)) === undefined) continue;
    const usesScript = /^(npm|pnpm|yarn|bun) /.test(test ?? '');
    const hasScript = /"test"\s*:\s*"(?!echo \\"Error: no test)/.test((await read('package.json')) ?? '');
    return { setup, test: usesScript && !hasScript ? undefined : test };
  }
  return {};
}
