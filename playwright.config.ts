import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: 'test/window',
  testMatch: '*.spec.ts',
  grepInvert: process.env.FANFOLD_TEST_FULL ? undefined : /@full/,
  // Real mouse drags need the display to themselves.
  workers: 1,
  // These limits only catch a hang. No test asserts a time.
  timeout: 300_000,
  expect: { timeout: 120_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
});
