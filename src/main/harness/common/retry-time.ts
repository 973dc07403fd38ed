// Finds in a CLI's error message the time at which its rate limit resets.

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const AMOUNT =
  '(\\d+(?:\\.\\d+)? ?|(?:an?|one|next) )(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?)(?![a-z])';
const WAIT_WORDS = '\\b(?:in|after|for|wait):? (?:about |another |the )?';
const DURATION = new RegExp(`${WAIT_WORDS}((?:${AMOUNT}(?:,? (?:and )?)?)+)`, 'i');
const CLOCK_TIME =
  /\b(?:at|resets?|until) (?:([a-z]{3})[a-z]* (\d{1,2})(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?(\d{1,2})(?::(\d\d))? ?([ap]m)?(?: \(?(UTC|\w+\/[\w/+-]+))?/gi;
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];

/** "try again in 1h 30m", "for the next hour", "Retry-After: 20" */
export function waitIn(words: string): number | undefined {
  const phrase = DURATION.exec(words)?.[1];
  if (phrase === undefined) {
    const seconds = /retry[- _]after\W{1,3}(\d+)(?![\d:-])/i.exec(words)?.[1];
    return seconds === undefined ? undefined : Number(seconds) * 1000;
  }
  let total = 0;
  for (const [, count = '', unit = ''] of phrase.toLowerCase().matchAll(new RegExp(AMOUNT, 'g'))) {
    const unitMs = UNIT_MS[/^(ms|milli)/.test(unit) ? 'ms' : unit.charAt(0)] ?? 0;
    total += (/\d/.test(count) ? Number(count) : 1) * unitMs;
  }
  return Math.ceil(total);
}

/** How far a zone's clocks are ahead of UTC. With no zone, or an unknown one, this machine's. */
function zoneOffset(at: number, timeZone: string | undefined): number {
  try {
    const name = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }).format(at);
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(name) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  } catch {
    return -new Date(at).getTimezoneOffset() * 60_000;
  }
}

/** "at Mar 17th, 2030 5:46 PM", "resets 3pm (Europe/Paris)" */
function clockTime(words: string, now: number): number | undefined {
  const match = [...words.matchAll(CLOCK_TIME)].find(([, , , , , minute, half]) => minute || half);
  if (!match) return undefined;
  const [, monthName, day, year, hour, minute = 0, half, zone] = match;
  const month = MONTHS.indexOf(monthName?.toLowerCase() ?? '');
  const wall = new Date(now + zoneOffset(now, zone));
  if (month >= 0) wall.setUTCFullYear(Number(year ?? wall.getUTCFullYear()), month, Number(day));
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(hour);
  wall.setUTCHours(hours, Number(minute), 0, 0);

  const instant = (): number => wall.getTime() - zoneOffset(wall.getTime() - zoneOffset(now, zone), zone);
  // The time is rounded to the minute, so one that has only just passed does not mean tomorrow.
  if (instant() < now - 5 * 60_000 && !year) {
    if (month >= 0) wall.setUTCFullYear(wall.getUTCFullYear() + 1);
    else wall.setUTCDate(wall.getUTCDate() + 1);
  }
  return instant();
}

export function retryTime(words: string, now: number): number | undefined {
  const stamps = words.match(/(?<=\b(?:at|until|after|resets?) )\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)?/gi) ?? [];
  const stamp = stamps.map((text) => Date.parse(text)).find((at) => at > now);
  if (stamp !== undefined) return stamp;
  const epoch = /limit reached\|(\d{10})\b/.exec(words)?.[1];
  if (epoch) return Number(epoch) * 1000;
  const wait = waitIn(words);
  return wait === undefined ? clockTime(words, now) : now + wait;
}
