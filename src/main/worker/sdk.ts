// Temporal's worker package. It holds some 250 MB of native code and tools, so only a worker's machine installs it.

import { createRequire } from 'node:module';
import { join } from 'node:path';
import { formatCommand } from '../../shared/plan/command-line.ts';
import { FanfoldError, ignoringErrors } from '../../shared/problem.ts';
import { packageRoot } from '../process/package-paths.ts';

const PACKAGE = '@temporalio/worker';
/** Standalone activities are new in Temporal's SDK, so this is the version that is tested, as is the client's. */
const PINNED = '1.28.0';

export interface ActivityContext {
  heartbeat(details: unknown): void;
  cancellationSignal: AbortSignal;
}

export interface Poller {
  /** Resolves after `shutdown`, once its activities have ended. */
  run(): Promise<void>;
  shutdown(): void;
  getState(): string;
}

type Log = (entry: { level: string; message: string }) => void;

/** The part of it that is used here. */
export interface Sdk {
  Runtime: { install(options: object): void };
  DefaultLogger: new (level: 'ERROR', log: Log) => object;
  NativeConnection: { connect(options: object): Promise<object> };
  Worker: { create(options: object): Promise<Poller> };
  Context: { current(): ActivityContext };
}

/** From the data folder, or from beside Fanfold. */
export function loadSdk(home: string): Sdk {
  for (const folder of [home, packageRoot]) {
    const entry = ignoringErrors(() => createRequire(join(folder, 'index.js')).resolve(PACKAGE));
    if (!entry) continue;
    const load = createRequire(entry);
    if (load('../package.json').version === PINNED)
      return { ...load(entry), Context: load('@temporalio/activity').Context };
  }
  throw new FanfoldError('refused', {
    message: `A worker needs the package ${PACKAGE} ${PINNED}, which is not installed.`,
    next: `Install it: ${formatCommand(['npm', 'install', '--prefix', home, `${PACKAGE}@${PINNED}`])}`,
  });
}
