import { singleQuoted } from '../shell-words.ts';
import { abbreviate } from '../text.ts';
import type { Command } from './plan.ts';
import { readableShell } from './shell.ts';

/** A command whose templates have been filled, for a person or an agent to read. */
export function describeCommand(command: Command): string {
  return typeof command === 'string' ? readableShell(command) : formatCommand(command);
}

/** A command as it would be typed at a shell. */
export function formatCommand(command: Command): string {
  if (typeof command === 'string') return command;
  return command
    .map((argument) => (/^[\p{L}\p{N}_@%+=:,./{}-]+$/u.test(argument) ? argument : singleQuoted(argument)))
    .join(' ');
}

/** The same, short enough for a report. */
export function showCommand(command: Command): string {
  return abbreviate(describeCommand(command).trim(), 500);
}
