// Where the window's page comes from, and what it is allowed to do.
import { join, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { app, net, protocol, type Session, session } from 'electron';

// Under file:, `'self'` in the policy would mean every file on the disk.
const SCHEME = 'fanfold';
const devServer = process.env.NODE_ENV_ELECTRON_VITE === 'development' ? process.env.ELECTRON_RENDERER_URL : undefined;

export const PAGE_URL = new URL('/', devServer ?? `${SCHEME}://window`).href;
const hotReloadUrl = devServer && PAGE_URL.replace(/^http/, 'ws');

const POLICY = [
  "default-src 'none'",
  // Hot reload injects a script and listens on a socket.
  devServer ? "script-src 'self' 'unsafe-inline'" : "script-src 'self'",
  ...(devServer ? [`connect-src 'self' ${hotReloadUrl}`] : []),
  "worker-src 'self'",
  // The diff viewer writes its theme as inline styles.
  "style-src 'self' 'unsafe-inline'",
  "font-src 'self'",
  "img-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

export function isPageUrl(url: string): boolean {
  return url.startsWith(PAGE_URL);
}

/** Must be called before the app is ready. */
export function registerPageScheme(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }]);
}

/** A session that serves the page and reaches nothing else. */
export function pageSession(): Session {
  // In memory, so that windows in several processes never contend for Chromium's files.
  const page = session.fromPartition('page');
  page.protocol.handle(SCHEME, serveFile);
  // The spell checker would download dictionaries.
  page.setSpellCheckerEnabled(false);
  page.setSpellCheckerLanguages([]);
  page.setPermissionCheckHandler(() => false);
  page.setPermissionRequestHandler((_contents, _permission, answer) => answer(false));
  page.on('will-download', (event) => event.preventDefault());
  page.webRequest.onBeforeRequest(({ url }, answer) => {
    const isOurs = isPageUrl(url) || url.startsWith('devtools:') || (hotReloadUrl && url.startsWith(hotReloadUrl));
    answer({ cancel: !isOurs });
  });
  if (devServer) {
    page.webRequest.onHeadersReceived({ urls: [`${PAGE_URL}*`] }, ({ responseHeaders }, answer) =>
      answer({ responseHeaders: { ...responseHeaders, 'Content-Security-Policy': POLICY } }),
    );
  }
  return page;
}

async function serveFile(request: Request): Promise<Response> {
  const root = join(app.getAppPath(), 'out', 'renderer');
  const { pathname } = new URL(request.url);
  const file = join(root, pathname === '/' ? 'index.html' : pathname);
  const found = file.startsWith(root + sep) && (await net.fetch(pathToFileURL(file).href).catch(() => undefined));
  if (!found) return new Response(null, { status: 404 });
  const headers = new Headers(found.headers);
  headers.set('Content-Security-Policy', POLICY);
  return new Response(found.body, { headers });
}
