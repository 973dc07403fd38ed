import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['**/node_modules/**'],
    // These limits only catch a hang. No test asserts a time.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
    maxWorkers: 3,
    tags: [{ name: 'full', description: 'Slow, so only with --full.', skip: !process.env.FANFOLD_TEST_FULL }],
  },
});
