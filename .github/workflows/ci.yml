# Checked with actionlint. It has not run on GitHub.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    name: Linux, ${{ matrix.job }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        job: [run, newest, as-user]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow user namespaces, which the fence and Chromium's sandbox need
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run the job as root, so that it can install what it needs
        run: sudo env "PATH=$PATH" ".ci/${{ matrix.job }}"

  # The test suite needs Linux. Here the package is built, and runs the demo and the tests that need no process table.
  other:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm run build
      - run: npm run typecheck
      - run: npx vitest run test/plan/{graph,scheduler,template,edit,fidelity}.test.ts test/edits/rules.test.ts test/fuzz
      - run: node bin/fanfold.js demo
