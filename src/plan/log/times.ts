const CLOCK = String.raw`\d\d?:\d\d:\d\d(?:[.,]\d+)?`;
const YEAR_FIRST = String.raw`\d{4}[-/]\d\d[-/]\d\d`;
const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)";
const NAMED_MONTH = String.raw`\d\d/${MONTH}/\d{4}|${MONTH} +\d\d?(?:,? \d{4})?`;
/** Such as `12/11/26`, or Tornado's `261112`. Which part is the day cannot be told. */
const AMBIGUOUS_DATE = String.raw`\d\d?[-/.]\d\d?[-/.]\d{2,4}|\b\d{6}`;
const ZONE = String.raw`Z| ?[+-]\d\d:?\d\d| UTC`;

/** The source of a regular expression for a date and a time, in the spellings that logs and their viewers use. */
export const STAMP = `(?:${YEAR_FIRST}|${NAMED_MONTH}|${AMBIGUOUS_DATE})(?:[T :]|, | @ )${CLOCK}(?: [AP]M)?(?:${ZONE})?`;
const STAMP_PARTS = new RegExp(
  `(?:(${YEAR_FIRST})|(${NAMED_MONTH})|(${AMBIGUOUS_DATE}))(?:[T :]|, | @ )(${CLOCK})( [AP]M)?(${ZONE})?`,
);

/** A time that can be compared with others on the same scale. */
export interface Instant {
  scale: string;
  milliseconds: number;
}

/** The first date and time near the start of a text. */
export function instantIn(text: string): Instant | undefined {
  const [, yearFirst, named, ambiguous, clock, half = "", zone = ""] = STAMP_PARTS.exec(text.slice(0, 120)) ?? [];
  if (clock === undefined) return undefined;
  const [whole, fraction = "0"] = clock.split(/[.,]/);
  const date = yearFirst?.replaceAll("-", "/") ?? named?.replaceAll("/", " ") ?? "2000/01/01";
  const milliseconds = Date.parse(`${date} ${whole}${half} ${zone.trim() || "Z"}`) + Number(`0.${fraction}`) * 1000;
  const scale = ambiguous ?? `${yearFirst ? "numbers" : "names"}${zone && " with a zone"}`;
  return Number.isNaN(milliseconds) ? undefined : { scale, milliseconds };
}

/** Writes a count of seconds, milliseconds, microseconds or nanoseconds since 1970 as ISO 8601. Keeps any other time. */
export function readableTime(time: string | number): string {
  const [, seconds, digits = "", decimals = ""] = /^(\d{10})(\d{0,9})(?:\.(\d+))?$/.exec(String(time)) ?? [];
  if (seconds === undefined) return String(time);
  const fraction = (digits + decimals).slice(0, 9);
  return new Date(Number(seconds) * 1000).toISOString().replace(".000", fraction && `.${fraction}`);
}

const RECORD_SIGN = new RegExp(
  String.raw`${STAMP}|^\W?(?:DEBUG|INFO|WARN(?:ING)?|ERROR|CRITICAL)\b| (?:DEBUG|INFO|WARNING|ERROR) |(?:^|[ "])(?:GET|POST|PUT|PATCH|DELETE|HEAD) /`,
);

/** Whether a line starts a log record, rather than going on with a traceback or an exception's message. */
export function startsRecord(text: string): boolean {
  return RECORD_SIGN.test(text.slice(0, 100));
}
