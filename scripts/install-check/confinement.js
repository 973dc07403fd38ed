// The items of Electron's security checklist that can be seen from inside an installed window.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { say } from '../shell.js';

/** Runs in the page. */
const probe = (/** @type {string} */ address) => `(async () => {
  const fails = (promise) => promise.then(() => false, () => true);
  const codeOf = async (channel, args) => (await fanfold.request(channel, args)).problem?.code;
  document.head.append(Object.assign(document.createElement('script'), { textContent: 'window.injected = true' }));
  const image = Object.assign(new Image(), { src: '${address}' });
  return {
    scheme: location.protocol,
    node: ['require', 'process', 'Buffer'].filter((name) => name in window),
    bridge: Object.keys(fanfold).sort(),
    inlineScript: 'injected' in window,
    refused: await Promise.all([fetch('${address}'), fetch('file:///'), image.decode()].map(fails)),
    newWindow: window.open('about:blank'),
    permission: await Notification.requestPermission(),
    codes: [await codeOf('no.such', {}), await codeOf('run.stop', { runId: '../x' })],
  };
})()`;

/** @param {import('@playwright/test').Page} page */
export async function checkConfinement(page) {
  let requests = 0;
  const server = createServer((_request, response) => response.end(String(++requests))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
    assert.deepEqual(await page.evaluate(probe(`http://127.0.0.1:${port}/`)), {
      scheme: 'fanfold:',
      node: [],
      bridge: ['request', 'subscribe'],
      inlineScript: false,
      refused: [true, true, true],
      newWindow: null,
      permission: 'denied',
      codes: ['bad_input', 'bad_input'],
    });
    assert.equal(requests, 0);
  } finally {
    server.close();
  }
  say('the page is confined');
}
