import tailwindcss from '@tailwindcss/vite';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import { build, type Plugin } from 'vite';

// The bundles hold other people's code, so their notices go along.
const license = { fileName: 'LICENSES.md' };

// Node 22 has no `using`.
const target = 'node22';
const external = ['better-sqlite3'];

/**
 * An entry that shares no chunk with the others. Shared code is split by who uses it, and every run would wait for its
 * owner to open a hundred small files.
 */
function bundledAlone(name: string, entry: string): Plugin {
  const output = { entryFileNames: `${name}.js`, chunkFileNames: `chunks/${name}-[name]-[hash].js` };
  const options = { target, ssr: entry, outDir: 'out/main', emptyOutDir: false, rolldownOptions: { external, output } };
  return {
    name,
    async closeBundle() {
      await build({ configFile: false, logLevel: 'warn', publicDir: false, ssr: { noExternal: true }, build: options });
    },
  };
}

export default defineConfig({
  main: {
    plugins: [
      bundledAlone('owner', 'src/main/owner/start/main.ts'),
      bundledAlone('worker', 'src/main/worker/main.ts'),
      bundledAlone('supervisor', 'src/main/process/supervisor-main.ts'),
    ],
    build: {
      target,
      // One bundle starts several times faster than the same code in hundreds of files.
      externalizeDeps: false,
      license,
      rolldownOptions: {
        external,
        preserveEntrySignatures: 'strict',
        input: {
          desktop: 'src/main/desktop/main.ts',
          cli: 'src/main/cli/main.ts',
          library: 'src/main/library/index.ts',
          'script-host': 'src/main/owner/script/host-main.ts',
          'script-loader': 'src/main/owner/script/loader-main.ts',
          watcher: 'src/main/pull/watcher-main.ts',
          'window-service': 'src/main/desktop/service/main.ts',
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
