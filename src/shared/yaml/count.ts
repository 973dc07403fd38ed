const COUNT = /^(\d{1,3}(?:[,_]\d{3})+|\d+)(?:\.(\d+))? ?([km])?$/i;

/** A whole number from 30000, "30,000", "30k" or "1.5M". */
export function parseCount(value: unknown): number | undefined {
  if (typeof value === 'number') return Number.isSafeInteger(value) && value >= 0 ? value : undefined;
  const match = typeof value === 'string' ? COUNT.exec(value.trim()) : null;
  if (!match) return undefined;
  const [, whole = '', fraction = '0', unit] = match;
  const exponent = unit === undefined ? 0 : unit.toLowerCase() === 'k' ? 3 : 6;
  // In some countries "30.000" is thirty thousand, so it must not pass for thirty.
  if (exponent === 0 && fraction !== '0') return undefined;
  return parseCount(Number(`${whole.replace(/[,_]/g, '')}.${fraction}e${exponent}`));
}
