// Classifies a failure from the text of a CLI's error message.
import { retryTime } from './retry-time.ts';

/** `billing`: the account has no credit, so waiting will not help. */
export type FailureKind = 'auth' | 'billing' | 'rate_limit' | 'outage' | 'agent_error';

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'i');

const STATUS = '(?:status|http|error|code)(?: code)?\\W{1,3}';
const BILLING = anyOf(
  `${STATUS}402\\b|payment required|billing_error|insufficient[ _](?:quota|credits?|balance|funds)`,
  'credit balance is too low|out of credits|check your plan and billing|billing hard limit',
);
const RATE_LIMIT = anyOf(
  `${STATUS}429\\b`,
  'too many requests',
  'rate[ _-]?limited\\b|rate_limit_error|insufficient_quota|resource_exhausted',
  '(?:rate[ _-]?limit|usage[ _]limit|quota)\\b.{0,40}\\b(?:exceeded|reached|hit|spent|exhausted|used up|resets?|try again|retry)',
  'rate_limit_exceeded|usage_limit_reached',
  "(?:exceed(?:ed)?|reached|hit|spent|exhausted|out of) (?:[\\w'’]+ ){0,3}(?:rate[ -]?limit|usage limit|quota)",
  'hit your (?:\\w+ )?limit|(?:hour|daily|weekly|session) limit reached|out of extra usage',
);
const AUTH = anyOf(
  `${STATUS}401\\b|401 unauthorized|not logged in|failed to authenticate|authentication[ _](?:failed|error)`,
  '(?:invalid|incorrect|missing)[ _-](?:x-)?api[ _-]key|api key (?:is )?(?:not valid|invalid|missing)',
  '(?:log|sign) in again|please run /login|missing environment variable|(?:oauth|access|refresh) token (?:has )?expired',
);
const FORBIDDEN = anyOf(
  `${STATUS}403\\b`,
  '(?:account|organi[sz]ation) (?:has been|is|was) (?:disabled|deactivated|suspended)',
);
/** Phrases that only a model provider uses. */
const OUTAGE = anyOf(
  'overloaded_error|(?:\\b(?:is|are|currently|error|529)\\W+|^\\W*)overloaded\\b|at capacity|experiencing high demand|stream disconnected|api error\\W{1,3}5\\d\\d\\b',
  '\\b5\\d\\d\\W{1,3}(?:service unavailable|bad gateway|gateway time|internal server)',
);
/** General network errors. They mean an outage only if the message is known to be about the model's API. */
const CONNECTION = anyOf(
  `${STATUS}5\\d\\d\\b|service unavailable|bad gateway|gateway time|internal server error|\\bserver_error`,
  'error sending request|(?:unable|failed) to connect|connection (?:error|failed|reset|refused|closed|dropped|lost)',
  'socket (?:hang up|connection was closed)|request timed out|\\bE(?:CONNRESET|CONNREFUSED|TIMEDOUT|NOTFOUND|AI_AGAIN)\\b',
  'overloaded|fetch failed|error: terminated|idle timeout|premature close|network error',
  'an error occurred while processing your request|stream (?:closed|ended) (?:before|unexpectedly)',
);
/** The API rejected the session's contents, so another request in that session would fail too. */
export const REFUSED_CONVERSATION = anyOf(
  `${STATUS}4(?:00|13)\\b|invalid_request_error|context[ _](?:length|window)|prompt is too long`,
);
const NOTICE_OPENINGS = [
  "you(?:['’]ve| have|['’]re)? (?:hit|reached|exceeded|out of) (?:[\\w-]+ ){0,3}(?:limit|quota|usage|credits)",
  '(?:claude(?: ai)? |5-hour |weekly |daily |session )?(?:usage |rate )?(?:limit|quota) (?:reached|exceeded|exhausted)',
  '(?:your )?credit balance is too low|not logged in|invalid api key',
];
/** Matches only if the phrase is the whole first clause, so that an answer which discusses limits does not match. */
const NOTICE = anyOf(
  `^\\W*(?:(?:api )?error\\W+)?(?:${NOTICE_OPENINGS.join('|')})(?=\\s*(?:$|[^\\w\\s]|(?:for|until|resets?|try|please|to access)\\b)|\\n)`,
);
const LONGEST_NOTICE = 400;

/** `isOfApi`: the CLI gave these words as the reason why a request to the model failed. */
export function kindOf(words: string, isApiError = false): FailureKind {
  // Some providers mention billing in a rate limit too, and then say when it lifts.
  if (BILLING.test(words) && retryTime(words, Date.now()) === undefined) return 'billing';
  // "Disk quota exceeded" is the file system's.
  if (RATE_LIMIT.test(words.replace(/dis[kc] quota/gi, ''))) return 'rate_limit';
  if (AUTH.test(words) || (isApiError && FORBIDDEN.test(words))) return 'auth';
  return OUTAGE.test(words) || (isApiError && CONNECTION.test(words)) ? 'outage' : 'agent_error';
}

/** Some CLIs print a limit or login notice in place of an answer. Returns its kind, if this is one. */
export function kindOfNotice(answer: string): FailureKind | undefined {
  const kind = answer.length <= LONGEST_NOTICE && NOTICE.test(answer) ? kindOf(answer) : 'agent_error';
  return kind === 'agent_error' ? undefined : kind;
}
