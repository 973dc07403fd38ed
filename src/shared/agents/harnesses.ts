import { acp } from './acp.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { generic } from './generic.ts';

/** The order matters: see `defaultHarnesses`. Each also needs a driver in `main/harness/registry.ts`. */
export const HARNESSES = { codex, claude, acp, generic };
export type Harness = keyof typeof HARNESSES;
export const HARNESS_NAMES = Object.keys(HARNESSES) as [Harness, ...Harness[]];

/** The harnesses that stand for one vendor's CLI, which is found on PATH by the same name. */
export const VENDOR_CLIS = HARNESS_NAMES.filter((name) => !HARNESSES[name].template);
export type Installed = Partial<Record<Harness, boolean>>;

/** People often keep these files out of git, so a snapshot may lack them. */
export const SETTINGS_NAMES = new Set(Object.values(HARNESSES).flatMap((info) => info.settingsNames));

export function isHarness(name: unknown): name is Harness {
  return HARNESS_NAMES.some((each) => each === name);
}

/** For the built-in agents: the first installed CLI writes, and the second, if there is one, reviews and plans. */
export function defaultHarnesses(installed: Installed): { writer: Harness; reader: Harness } {
  const found = VENDOR_CLIS.filter((name) => installed[name]);
  const [writer = HARNESS_NAMES[0], reader = writer] = found.length > 0 ? found : VENDOR_CLIS;
  return { writer, reader };
}
