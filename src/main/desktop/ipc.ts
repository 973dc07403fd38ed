import type { BrowserWindow } from 'electron';
import { ipcMain } from 'electron';
import { FanfoldError } from '../../shared/problem.ts';
import { isPageUrl } from './page.ts';
import type { Service } from './service/protocol.ts';
import { replyOf } from './service/protocol.ts';

/** Passes the page's requests on to the service, which parses them. */
export function serveRequests(window: BrowserWindow, service: Service): void {
  ipcMain.handle('request', ({ senderFrame }, channel: unknown, args: unknown) =>
    replyOf(async () => {
      if (senderFrame === window.webContents.mainFrame && isPageUrl(senderFrame.url))
        return service.request(channel, args);
      throw new FanfoldError('refused', { message: "Only Fanfold's own page may send requests." });
    }),
  );
}
