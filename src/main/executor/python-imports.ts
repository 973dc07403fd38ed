import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { findExecutable } from '../process/environment.ts';

const PATIENCE_MS = 10_000;
// An editable install is a folder on the path or, with setuptools, a module that maps packages to their folders.
const QUESTION = `import os, sys
mapped = [p for name, m in list(sys.modules.items()) if name.startswith('__editable__') for p in getattr(m, 'MAPPING', {}).values()]
print('\\n'.join(sys.path + [os.path.dirname(p) for p in mapped]))`;

/** The folders that the user's Python imports from by itself. None if it cannot say. */
export async function pythonImportPaths({ PYTHONPATH: _, ...env }: Record<string, string>): Promise<string[]> {
  const python = await findExecutable('python3', env.PATH);
  if (!python) return [];
  const asking = promisify(execFile)(python, ['-B', '-c', QUESTION], { cwd: '/', env, timeout: PATIENCE_MS });
  const { stdout } = await asking.catch(() => ({ stdout: '' }));
  return stdout.split('\n').filter(Boolean);
}
