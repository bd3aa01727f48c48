import { FunctionError } from "../../function.ts";

const NS_PER_SECOND = 1_000_000_000n;

/** A moment, and the zone in which it was written. */
export interface ZonedTime {
  readonly epochNs: bigint;
  readonly offsetMinutes: number;
}

const RFC_3339 = /^(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(?:Z|([+-])(\d\d):(\d\d))$/;

/** A date and a time of day as if in UTC, or undefined when the calendar has no such moment. */
export function calendarMoment(fields: readonly number[]): Date | undefined {
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = fields;
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  if (date.getUTCMonth() !== month - 1 || hour > 23 || minute > 59 || second > 59) return undefined;
  date.setUTCHours(hour, minute, second);
  return date;
}

/** With `lenient`, also an hour of one digit, a decimal comma and a zone of 24 hours or 60 minutes. */
export function parseTimestamp(text: string, argument: number, lenient: boolean = false): ZonedTime {
  const fields = RFC_3339.exec(text)?.slice(1) ?? [];
  const date = calendarMoment(fields.slice(0, 6).map(Number));
  const [fraction = "", sign, hours = "0", minutes = "0"] = fields.slice(6);
  const isAllowed = lenient
    ? Number(hours) <= 24 && Number(minutes) <= 60
    : Number(hours) < 24 && Number(minutes) < 60 && !/,|T\d:/.test(text);
  if (!date || !isAllowed) {
    throw new FunctionError(
      `${JSON.stringify(text)} is not a real time in RFC 3339 form, such as "2024-03-09T14:05:00Z".`,
      argument,
    );
  }
  const offsetMinutes = (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  const seconds = BigInt(date.getTime() / 1000 - offsetMinutes * 60);
  return { epochNs: seconds * NS_PER_SECOND + BigInt(fraction.slice(0, 9).padEnd(9, "0")), offsetMinutes };
}

/** A date whose UTC fields are what a clock in the timestamp's zone shows, to the second. */
export function wallClock({ epochNs, offsetMinutes }: ZonedTime): Date {
  const seconds = epochNs / NS_PER_SECOND - (epochNs % NS_PER_SECOND < 0n ? 1n : 0n);
  return new Date((Number(seconds) + offsetMinutes * 60) * 1000);
}

export function padDigits(number: number, width: number): string {
  return (number < 0 ? "-" : "") + String(Math.abs(number)).padStart(width, "0");
}

export function formatOffset(offsetMinutes: number, separator: string): string {
  const minutes = Math.abs(offsetMinutes);
  const sign = offsetMinutes < 0 ? "-" : "+";
  return sign + padDigits(Math.floor(minutes / 60), 2) + separator + padDigits(minutes % 60, 2);
}

/** RFC 3339, without a fraction of a second. */
export function formatWallClock(clock: Date, offsetMinutes: number): string {
  const zone = offsetMinutes === 0 ? "Z" : formatOffset(offsetMinutes, ":");
  return padDigits(clock.getUTCFullYear(), 4) + clock.toISOString().slice(-20, -5) + zone;
}
