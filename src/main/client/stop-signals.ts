/** On these, a process that owns runs interrupts them, so that they can be resumed. */
export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
