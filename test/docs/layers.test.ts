import { expect, test } from 'vitest';
import { layerFaults } from '../../scripts/layers.js';

test.each([
  ['main/cli/a.ts', "import { x } from '../owner/b.ts';"],
  ['main/executor/a.ts', "import type { X } from '../tasks/b.ts';"],
  ['main/client/a.ts', "const { x } = await import('../git/b.ts');"],
  ['main/owner/a.ts', "export { app } from 'electron';"],
  ['shared/run/model/a.ts', "import { x } from '../rules/b.ts';"],
  ['shared/a.ts', "import { join } from 'node:path';"],
  ['renderer/run/a.tsx', "import '../review/b.ts';"],
  ['main/unlisted/a.ts', "import { x } from '../../shared/b.ts';"],
  ['main/git/a.ts', "import { x } from '../../../test/b.ts';"],
])('lint refuses in %s: %s', (file, text) => {
  expect(layerFaults({ [file]: text })).toEqual([expect.stringContaining(`${file} may not import`)]);
});

test('lint finds folders of one layer that import each other, and passes one way', () => {
  const down = { 'main/owner/a.ts': "import { x } from './script/b.ts';\nimport { y } from '../tasks/c.ts';" };
  expect(layerFaults(down)).toEqual([]);
  expect(layerFaults({ ...down, 'main/owner/script/b.ts': "import { z } from '../d.ts';" })).toEqual([
    expect.stringContaining('import each other'),
  ]);
});
