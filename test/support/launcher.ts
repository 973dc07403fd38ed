import { fileURLToPath } from 'node:url';

/** The `fanfold` command of this checkout. */
export const launcher = fileURLToPath(new URL('../../bin/fanfold.js', import.meta.url));
