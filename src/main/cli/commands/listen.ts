import { STOP_SIGNALS } from '../../client/stop-signals.ts';
import type { Listening } from '../../landing/apply/tested.ts';
import { note, style, warn } from '../output/terminal.ts';

/** Shows a `verify` command's output as it comes. Ctrl-C ends the command in good order, so that its clone is removed. */
export function listen(): Listening & Disposable {
  const stop = new AbortController();
  const onSignal = (): void => stop.abort();
  const paint = style(process.stderr);
  return {
    signal: stop.signal,
    onStart(command) {
      note(paint('dim', `Running \`${command}\` in a clean clone…`));
      for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
    },
    onOutput: (text) => void process.stderr.write(paint('dim', text)),
    onWarning: warn,
    [Symbol.dispose]: () => STOP_SIGNALS.map((signal) => process.off(signal, onSignal)),
  };
}
