import { mkdirSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import AxeBuilder from '@axe-core/playwright';
import { _electron, test as base, type ElectronApplication, expect, type Page } from '@playwright/test';
import { makeScratch, type Scratch } from '../../support/scratch.ts';

export { expect };

const packageRoot = fileURLToPath(new URL('../../..', import.meta.url));

export interface Fanfold {
  app: ElectronApplication;
  page: Page;
  /** The whole environment of the app, for a `fanfold` command that shares its data folder. */
  env: Record<string, string>;
  /** What the page has thrown or logged as an error. The test fails unless this ends up empty. */
  errors: string[];
}

interface Fixtures {
  /** A folder for the test's repositories and files. */
  scratch: Scratch;
  /** Opens the real window, on `folder` if given. Launches within one test share a data folder. */
  launch(options?: { folder?: string; env?: Record<string, string> }): Promise<Fanfold>;
}

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  scratch: async ({}, use) => {
    const scratch = makeScratch('window');
    await use(scratch);
    scratch.remove();
  },

  launch: async ({ scratch }, use) => {
    const bareEnv = bareEnvironment(scratch);
    const launched: Fanfold[] = [];
    await use(async ({ folder, env: extraEnv } = {}) => {
      const env = { ...bareEnv, ...extraEnv };
      const app = await _electron.launch({
        executablePath: createRequire(import.meta.url)('electron'),
        // Chromium refuses to start its sandbox as root.
        args: [packageRoot, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []), ...(folder ? [folder] : [])],
        cwd: scratch.dir,
        env,
      });
      const page = await app.firstWindow();
      const fanfold = { app, page, env, errors: [] as string[] };
      launched.push(fanfold);
      page.on('pageerror', (error) => fanfold.errors.push(error.stack ?? error.message));
      // Chromium reports a breach of the content security policy here too.
      page.on('console', (message) => message.type() === 'error' && fanfold.errors.push(message.text()));
      await page.getByRole('heading', { name: 'Fanfold', exact: true }).waitFor({ timeout: 60_000 });
      return fanfold;
    });
    for (const fanfold of launched) await quit(fanfold);
    expect(launched.flatMap(({ errors }) => errors)).toEqual([]);
  },
});

// No SHELL, so that Fanfold asks no login shell for this machine's PATH.
function bareEnvironment(scratch: Scratch): Record<string, string> {
  for (const name of ['home', 'bin']) mkdirSync(scratch.path(name));
  symlinkSync(process.execPath, scratch.path('bin', 'node'));
  const display = ['DISPLAY', 'XAUTHORITY', 'WAYLAND_DISPLAY', 'XDG_RUNTIME_DIR'].flatMap((name) =>
    process.env[name] ? [[name, process.env[name]]] : [],
  );
  return {
    ...Object.fromEntries(display),
    PATH: `${scratch.path('bin')}:/usr/bin:/bin`,
    HOME: scratch.path('home'),
    FANFOLD_HOME: scratch.path('data'),
    LANG: 'C.UTF-8',
  };
}

/** Quits the app, saying yes if it asks about a live run. */
export async function quit({ app, page }: Fanfold): Promise<void> {
  if (!page.isClosed()) await answerMessageBoxes(app, 'Quit');
  await app.close();
}

// Playwright cannot reach the system's own dialogs, so these two stand in for the person.

/** Presses the button whose label begins with `button` in every message box from now on. */
export async function answerMessageBoxes(app: ElectronApplication, button: string): Promise<() => Promise<string[]>> {
  const asked = await app.evaluateHandle(({ dialog }, label) => {
    const messages: string[] = [];
    dialog.showMessageBox = (async (_window: unknown, { message, buttons }: any) => {
      messages.push(message);
      return { response: buttons.findIndex((each: string) => each.startsWith(label)) };
    }) as any;
    return messages;
  }, button);
  return () => asked.jsonValue();
}

/** Picks `path` in every file or folder dialog from now on. */
export async function answerFileDialogs(app: ElectronApplication, path: string): Promise<void> {
  await app.evaluate(({ dialog }, chosen) => {
    dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [chosen] });
    dialog.showSaveDialog = async () => ({ canceled: false, filePath: chosen });
  }, path);
}

export async function showView(page: Page, view: 'Plan' | 'Run' | 'Review' | 'Agents'): Promise<void> {
  await page.getByRole('navigation', { name: 'Views' }).getByRole('button', { name: view }).click();
}

/** axe finds no serious or critical fault, in light or in dark. */
export async function expectAccessible(page: Page): Promise<void> {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    // Electron refuses the blank page that axe otherwise opens.
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().options({ preload: false }).analyze();
    const faults = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map((node) => `${colorScheme} ${id}: ${node.html} ${node.failureSummary}`));
    expect(faults).toEqual([]);
  }
}
