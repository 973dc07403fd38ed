import type { Command } from './plan.ts';

/** A command as it would be typed at a shell. */
export function formatCommand(command: Command): string {
  if (typeof command === 'string') return command;
  return command
    .map((argument) =>
      /^[\p{L}\p{N}_@%+=:,./{}-]+$/u.test(argument) ? argument : `'${argument.replaceAll("'", `'\\''`)}'`,
    )
    .join(' ');
}
