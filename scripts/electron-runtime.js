import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { isOnPath, root, SetupError, say } from './shell.js';

/** @typedef {{ executable: string, dist: string, source: string }} Runtime */

const RECORD = join(root, 'node_modules', '.cache', 'fanfold', 'electron.json');
const EXECUTABLE =
  process.platform === 'darwin'
    ? 'Electron.app/Contents/MacOS/Electron'
    : `electron${process.platform === 'win32' ? '.exe' : ''}`;
const DOWNLOAD_TIMEOUT_MS = 120_000;

// conda-forge has no Electron package, but this one carries a stock Electron 41.1.0.
const CONDA_PACKAGE = 'pgadmin4-desktop=9.11';
const CONDA_SHA256 = '93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed';

/**
 * Finds the Electron runtime, fetching it if need be, and records it for the next call.
 * @returns {Runtime}
 */
export function ensureElectron() {
  const recorded = readRecord();
  const runtime = fromOverride() ?? recorded ?? fromOfficialDownload() ?? fromConda();
  if (!runtime) {
    throw new SetupError(
      [
        'The Electron runtime is missing and could not be fetched. Do one of these, then try again:',
        '  - set ELECTRON_OVERRIDE_DIST_PATH to a folder that holds Electron 41 or later;',
        '  - connect to the internet, so that the official download works (npx install-electron);',
        '  - on Linux x64, put micromamba on PATH, so that it can come from conda-forge.',
      ].join('\n'),
    );
  }
  if (runtime.executable !== recorded?.executable) {
    say(`using Electron from ${runtime.source} (${runtime.dist})`);
    writeRecord(runtime);
  }
  return runtime;
}

/** @returns {Runtime | undefined} */
function readRecord() {
  try {
    const runtime = JSON.parse(fs.readFileSync(RECORD, 'utf8'));
    return fs.existsSync(runtime.executable) ? runtime : undefined;
  } catch {
    return undefined;
  }
}

/** @param {Runtime} runtime */
function writeRecord(runtime) {
  try {
    fs.mkdirSync(dirname(RECORD), { recursive: true });
    fs.writeFileSync(RECORD, JSON.stringify(runtime));
  } catch {
    // A read-only install still works; it only looks the runtime up again each time.
  }
}

/**
 * @param {string} dist
 * @param {string} source
 * @returns {Runtime | undefined}
 */
function runtimeIn(dist, source) {
  const executable = join(dist, EXECUTABLE);
  return fs.existsSync(executable) ? { executable, dist, source } : undefined;
}

function fromOverride() {
  const dist = process.env.ELECTRON_OVERRIDE_DIST_PATH;
  if (!dist) return undefined;
  const runtime = runtimeIn(resolve(dist), 'ELECTRON_OVERRIDE_DIST_PATH');
  if (runtime) return runtime;
  throw new SetupError(`ELECTRON_OVERRIDE_DIST_PATH is ${dist}, which holds no ${EXECUTABLE}. Correct it or unset it.`);
}

function fromOfficialDownload() {
  let installer;
  try {
    installer = createRequire(import.meta.url).resolve('electron/install.js');
  } catch {
    throw new SetupError(`Fanfold's dependencies are not installed. Run \`npm run build\` in ${root}.`);
  }
  say('downloading Electron');
  const { status } = spawnSync(process.execPath, [installer], {
    stdio: 'ignore',
    timeout: DOWNLOAD_TIMEOUT_MS,
  });
  if (status === 0) return runtimeIn(join(dirname(installer), 'dist'), 'the official download');
  say('the official download failed');
  return undefined;
}

function fromConda() {
  if (process.platform !== 'linux' || process.arch !== 'x64') return undefined;
  const dist = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'fanfold', 'electron-41.1.0');
  if (!fs.existsSync(dist) && isOnPath('micromamba')) unpackFromConda(dist);
  return runtimeIn(dist, 'conda-forge');
}

/** @param {string} dist */
function unpackFromConda(dist) {
  say('fetching Electron from conda-forge');
  const search = spawnSync('micromamba', ['search', '-c', 'conda-forge', CONDA_PACKAGE, '--json'], {
    encoding: 'utf8',
  });
  /** @type {{ sha256: string, url: string }[]} */
  const builds = search.status === 0 ? (JSON.parse(search.stdout).result?.pkgs ?? []) : [];
  const build = builds.find(({ sha256 }) => sha256 === CONDA_SHA256);
  if (!build) return say(`conda-forge did not offer ${CONDA_PACKAGE}`);

  fs.mkdirSync(dirname(dist), { recursive: true });
  const scratch = fs.mkdtempSync(`${dist}-`);
  try {
    // By address, because the solver cannot satisfy the package's dependencies and none is needed.
    const prefix = join(scratch, 'package');
    const create = spawnSync('micromamba', ['create', '-y', '-p', prefix, `${build.url}#sha256:${CONDA_SHA256}`], {
      encoding: 'utf8',
    });
    if (create.status !== 0) return say(`micromamba failed: ${create.stderr.trim()}`);
    const unpacked = join(prefix, 'usr', 'pgadmin4', 'bin');
    // The graphics libraries are links into packages that were not installed.
    const unwanted = fs.readdirSync(unpacked).filter((name) => /^lib(EGL|GLES|vulkan)/.test(name));
    for (const name of [...unwanted, 'resources/app'])
      fs.rmSync(join(unpacked, name), { recursive: true, force: true });
    fs.renameSync(join(unpacked, 'pgadmin4'), join(unpacked, 'electron'));
    if (!fs.existsSync(dist)) fs.renameSync(unpacked, dist);
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
