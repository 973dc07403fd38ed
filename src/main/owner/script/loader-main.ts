// Node's module hooks for a script's process.
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';

export interface Addresses {
  script: string;
  library: string;
}

/** What Amaro throws, which is no Error. */
interface SyntaxFault {
  message: string;
  startLine: number;
}

let addresses: Addresses;

export const initialize: InitializeHook<Addresses> = (given) => {
  addresses = given;
};

/** Lets a script import `fanfold` without installing it, and be an ES module in a CommonJS package. */
export const resolve: ResolveHook = async (specifier, context, next) => {
  if (specifier === 'fanfold') return { url: addresses.library, shortCircuit: true };
  const found = await next(specifier, context);
  if (specifier !== addresses.script) return found;
  return { ...found, format: found.url.endsWith('ts') ? 'module-typescript' : 'module' };
};

/** From version 26, Node only strips types, and so refuses enums and the like. This is the compiler that it had. */
export const load: LoadHook = async (url, context, next) => {
  const loaded = await next(url, context);
  if (!loaded.format?.endsWith('-typescript')) return loaded;
  const { transformSync } = await import('amaro');
  const filename = fileURLToPath(url);
  try {
    const { code, map = '' } = transformSync(String(loaded.source), { mode: 'transform', sourceMap: true, filename });
    const source = `${code}\n//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString('base64')}`;
    return { format: loaded.format.replace('-typescript', ''), source };
  } catch (fault) {
    const { message, startLine } = fault as SyntaxFault;
    throw Object.assign(new SyntaxError(message), { stack: `${filename}:${startLine}` });
  }
};
