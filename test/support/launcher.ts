import { fileURLToPath } from 'node:url';

/** The `fanfold` command of this checkout. */
export const launcher = fileURLToPath(new URL('../../bin/fanfold.js', import.meta.url));

/** Where the tests' programs find git and the like. `.ci/newest` puts other versions first. */
export const SYSTEM_PATH = [process.env.FANFOLD_TEST_PATH, '/usr/bin:/bin'].filter(Boolean).join(':');
