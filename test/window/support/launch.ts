import { mkdirSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { _electron, test as base, type ElectronApplication, expect, type Page } from '@playwright/test';
import { SYSTEM_PATH } from '../../support/launcher.ts';
import { makeScratch, type Scratch } from '../../support/scratch.ts';

export { expectAccessible } from './axe.ts';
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
  /**
   * Opens `folder` in a fresh page of the one app that tests share, which costs a fraction of a launch. A test that
   * quits, or depends on the app's environment or data folder, needs `launch`.
   */
  open(folder: string): Promise<Fanfold>;
  /** Starts the app, on `folder` if given. Launches within one test share a data folder. */
  launch(options?: { folder?: string; env?: Record<string, string> }): Promise<Fanfold>;
}

export const test = base.extend<Fixtures, { sharedApp: Fanfold }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  scratch: async ({}, use) => {
    const scratch = makeScratch('window');
    await use(scratch);
    scratch.remove();
  },

  // Playwright starts a new worker after a failure, so no test inherits a broken app.
  sharedApp: [
    // biome-ignore lint/correctness/noEmptyPattern: as above.
    async ({}, use) => {
      const scratch = makeScratch('shared-window');
      const fanfold = await start(scratch, bareEnvironment(scratch));
      await use(fanfold);
      await quit(fanfold);
      scratch.remove();
    },
    { scope: 'worker' },
  ],

  // It names `scratch` so that the runs end before their repository is removed.
  open: async ({ sharedApp, scratch: _ }, use) => {
    const { app, page, errors } = sharedApp;
    await use(async (folder) => {
      await answerFileDialogs(app, folder);
      expect(await ask(page, 'project.browse')).toMatchObject({ ok: true });
      // As if the person had just chosen it. Earlier tests' runs would have the page open on Home.
      await page.evaluate(() =>
        sessionStorage.setItem('navigation', JSON.stringify({ state: { view: 'plan' }, version: 0 })),
      );
      errors.length = 0;
      await page.reload();
      await shellOf(page).waitFor({ timeout: 60_000 });
      return sharedApp;
    });
    expect(errors).toEqual([]);
    await tidyUp(sharedApp);
  },

  launch: async ({ scratch }, use) => {
    const bareEnv = bareEnvironment(scratch);
    const launched: Fanfold[] = [];
    await use(async ({ folder, env } = {}) => {
      const fanfold = await start(scratch, { ...bareEnv, ...env }, folder);
      launched.push(fanfold);
      return fanfold;
    });
    for (const fanfold of launched) await quit(fanfold);
    expect(launched.flatMap(({ errors }) => errors)).toEqual([]);
  },
});

const SWITCHES = [
  // The test's display has no GPU to look for, and there a spinner is drawn by the CPU, 60 times a second.
  '--disable-gpu',
  '--force-prefers-reduced-motion',
];

const shellOf = (page: Page) => page.getByRole('heading', { name: 'Fanfold', exact: true });

async function start(scratch: Scratch, env: Record<string, string>, folder?: string): Promise<Fanfold> {
  const app = await _electron.launch({
    executablePath: createRequire(import.meta.url)('electron'),
    args: [packageRoot, ...SWITCHES, ...(folder ? [folder] : [])],
    // Playwright turns it off unless told otherwise. Chromium refuses to start it as root.
    chromiumSandbox: process.getuid?.() !== 0,
    cwd: scratch.dir,
    env,
  });
  const page = await app.firstWindow();
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
  // Chromium reports a breach of the content security policy here too.
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await shellOf(page).waitFor({ timeout: 60_000 });
  return { app, page, env, errors };
}

/** Stops the test's runs, and takes the shared app back to its welcome screen. */
async function tidyUp({ app, page }: Fanfold): Promise<void> {
  const live = async () => (await ask(page, 'run.list')).value.filter((run: any) => run.status === 'running');
  for (const { id } of await live()) await ask(page, 'run.send', { runId: id, command: { type: 'stop' } });
  await expect.poll(live).toEqual([]);
  await app.evaluate(({ BrowserWindow, clipboard }) => {
    const [window] = BrowserWindow.getAllWindows();
    window.webContents.send('push:menu', 'close');
    window.setContentSize(1440, 900);
    clipboard.clear();
  });
  await expect(page.getByRole('button', { name: 'Run the demo' })).toBeVisible();
  await page.mouse.move(0, 0);
}

/** A request straight over the bridge. Resolves to `{ok, value}` or `{ok, problem}`. */
export function ask(page: Page, channel: string, args: unknown = {}): Promise<any> {
  return page.evaluate(([name, value]) => (window as any).fanfold.request(name, value), [channel, args]);
}

// No SHELL, so that Fanfold asks no login shell for this machine's PATH.
function bareEnvironment(scratch: Scratch): Record<string, string> {
  for (const name of ['home', 'bin']) mkdirSync(scratch.path(name));
  symlinkSync(process.execPath, scratch.path('bin', 'node'));
  const display = ['DISPLAY', 'XAUTHORITY', 'WAYLAND_DISPLAY', 'XDG_RUNTIME_DIR'].flatMap((name) =>
    process.env[name] ? [[name, process.env[name]]] : [],
  );
  return {
    ...Object.fromEntries(display),
    PATH: `${scratch.path('bin')}:${SYSTEM_PATH}`,
    HOME: scratch.path('home'),
    FANFOLD_HOME: scratch.path('data'),
    LANG: 'C.UTF-8',
  };
}

/** Quits the app, stopping any run that it asks about. */
export async function quit({ app, page }: Fanfold): Promise<void> {
  if (!page.isClosed()) await answerMessageBoxes(app, 'Stop');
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

export async function showView(page: Page, view: 'Home' | 'Plan' | 'Run' | 'Review' | 'Agents'): Promise<void> {
  await page.getByRole('navigation', { name: 'Views' }).getByRole('button', { name: view }).click();
}
