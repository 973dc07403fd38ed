// How figures read, in the window and at the terminal alike.
import type { Budget, Spend } from './spend.ts';

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${withCommas(count)} ${count === 1 ? noun : many}`;
}

/** 950, 2.1k, 412k, 3.2M */
export function formatTokens(count: number): string {
  if (count < 1000) return String(count);
  const [scaled, unit] = count < 999_500 ? [count / 1e3, 'k'] : [count / 1e6, 'M'];
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))}${unit}`;
}

/** 512 B, 4.1 kB, 230 MB */
export function formatBytes(count: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = units.findLastIndex((_, index) => index === 0 || count >= 0.9995 * 1000 ** index);
  const scaled = count / 1000 ** power;
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))} ${units[power]}`;
}

export function formatUsd(usd: number): string {
  return usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`;
}

export function formatSpentTokens(spend: Spend): string {
  return `${spend.estimated ? '~' : ''}${formatTokens(spend.input_tokens + spend.output_tokens)} tokens`;
}

export function formatCost(spend: Spend): string {
  if (!spend.unpriced) return formatSpentUsd(spend);
  return spend.usd > 0 ? `${formatSpentUsd(spend)}, some not priced` : 'not priced';
}

export function formatSpentUsd({ usd, estimated, usd_estimated }: Spend): string {
  if (usd === 0 || !(estimated || usd_estimated)) return formatUsd(usd);
  return `~$${usd < 0.005 ? usd.toPrecision(1) : usd.toFixed(2)}`;
}

/** 0.4 s, 58 s, 4:12, 1:02:33 */
export function formatDuration(ms: number): string {
  const seconds = Math.round(Math.max(0, ms) / 1000);
  if (ms < 9950) return `${Number((Math.max(0, ms) / 1000).toFixed(1))} s`;
  if (seconds < 60) return `${seconds} s`;
  const pad = (part: number): string => String(part).padStart(2, '0');
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}:${pad(seconds % 60)}`;
  return `${Math.floor(minutes / 60)}:${pad(minutes % 60)}:${pad(seconds % 60)}`;
}

/** just now, 4 min ago, 3 h ago, yesterday, 12 days ago */
export function formatAge(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  const days = Math.floor(minutes / (24 * 60));
  return days === 1 ? 'yesterday' : `${days} days ago`;
}

/** As `toLocaleString('en-US')`, whose first call takes 20 ms to load its data. */
export function withCommas(count: number): string {
  return String(count).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

/** "10M tokens and $5.00" */
export function formatBudget({ max_tokens: tokens, max_usd: usd }: Budget): string {
  return [tokens !== undefined && `${formatTokens(tokens)} tokens`, usd !== undefined && formatUsd(usd)]
    .filter(Boolean)
    .join(' and ');
}
