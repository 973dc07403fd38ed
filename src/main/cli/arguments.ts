// Parsers for commander's options.
import { InvalidArgumentError } from 'commander';
import { parseCount } from '../../shared/yaml/count.ts';

export function count(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = parseCount(text);
    if (value !== undefined && value >= least && value <= most) return value;
    const range = most === Number.MAX_SAFE_INTEGER ? 'such as 12, 30k or 20M' : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number, ${range}.`);
  };
}

export function dollars(text: string): number {
  if (/^\$?(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text.replace('$', ''));
  throw new InvalidArgumentError('Give a number of dollars, such as 2.50.');
}

export function keyValue(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const split = text.indexOf('=');
  if (split < 1) throw new InvalidArgumentError('Write it as KEY=VALUE.');
  return { ...earlier, [text.slice(0, split)]: text.slice(split + 1) };
}

export function days(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number of days, such as 7, or 0 for all.');
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Of an issue or a pull request, with or without its `#`. */
export function numberOnForge(typed: string): number {
  if (/^#?[1-9]\d{0,8}$/.test(typed)) return Number(typed.replace('#', ''));
  throw new InvalidArgumentError('Give its number, such as 12.');
}
