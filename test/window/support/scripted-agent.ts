import { writeFileSync } from 'node:fs';
import type { Scratch } from '../../support/scratch.ts';

const PRELUDE = `#!/usr/bin/env node
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
const print = (data) => new Promise((done) => process.stdout.write(data, done));
const emit = (event) => print(JSON.stringify(event) + '\\n');
const until = async (gate) => { while (!fs.existsSync(new URL(gate + '.gate', import.meta.url))) await sleep(20); };
fs.readFileSync(0);
`;

/** Writes a program in which `fs`, `sleep`, `print`, `emit` (a JSON line) and `until` (a gate) are at hand. */
export function writeProgram(scratch: Scratch, name: string, body: string): string {
  const file = scratch.path(`${name}.mjs`);
  writeFileSync(file, PRELUDE + body, { mode: 0o755 });
  return file;
}

/** A generic agent that runs `body`. */
export function genericAgent(scratch: Scratch, name: string, body: string): object {
  return { harness: 'generic', cmd_template: [writeProgram(scratch, name, body)] };
}

/** Lets every program that awaits `until(gate)` go on. */
export function openGate(scratch: Scratch, gate: string): void {
  writeFileSync(scratch.path(`${gate}.gate`), '');
}
