export const MAX_PLAN_BYTES = 5 * 1024 * 1024;
export const MAX_TASKS = 5000;
/** Of one `for_each`. */
export const MAX_ITEMS = 1000;
/** Of the attempts on one machine, and of those of a run that has a pool. */
export const MAX_CONCURRENCY = 64;
export const MAX_POOL_CONCURRENCY = 256;
export const MAX_NESTING = 100;
/** Timers hold 32 bits of milliseconds. */
export const MAX_TIMEOUT_S = 2_000_000;
/** How many tasks are kept of a plan that a model wrote. */
export const DEFAULT_MAX_TASKS = 12;
/** Keys, values and punctuation in one file: 200 for each of the most tasks. */
export const MAX_SYMBOLS = 1_000_000;
