import { contextBridge, ipcRenderer } from 'electron';
import type { Bridge } from '../shared/window/ipc.ts';

const bridge: Bridge = {
  request: (channel, args) => ipcRenderer.invoke('request', channel, args),
  subscribe(name, listener) {
    const relay = (_event: unknown, payload: Parameters<typeof listener>[0]): void => listener(payload);
    ipcRenderer.on(`push:${name}`, relay);
    return () => void ipcRenderer.off(`push:${name}`, relay);
  },
};

contextBridge.exposeInMainWorld('fanfold', bridge);
