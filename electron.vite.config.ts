import tailwindcss from '@tailwindcss/vite';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';

// The bundles hold other people's code, so their notices go along.
const license = { fileName: 'LICENSES.md' };

export default defineConfig({
  main: {
    build: {
      // Node 22 has no `using`.
      target: 'node22',
      // One bundle starts several times faster than the same code in hundreds of files.
      externalizeDeps: false,
      license,
      rolldownOptions: {
        external: ['better-sqlite3'],
        preserveEntrySignatures: 'strict',
        input: {
          desktop: 'src/main/desktop/main.ts',
          cli: 'src/main/cli/main.ts',
          library: 'src/main/library/index.ts',
          'script-host': 'src/main/owner/script/host-main.ts',
          'window-service': 'src/main/desktop/service/main.ts',
          owner: 'src/main/owner/start/main.ts',
          supervisor: 'src/main/process/supervisor-main.ts',
        },
      },
    },
  },
  preload: {
    build: {
      externalizeDeps: false,
      // A sandboxed preload cannot be an ES module.
      rolldownOptions: { output: { format: 'cjs' } },
    },
  },
  renderer: {
    plugins: [react(), tailwindcss()],
    worker: { format: 'es' },
    build: {
      // The content security policy allows no data: address, so small fonts stay files.
      assetsInlineLimit: 0,
      reportCompressedSize: false,
      license,
      // React's own directives in dependencies mean nothing in a bundle.
      rolldownOptions: { checks: { moduleLevelDirective: false } },
    },
  },
});
