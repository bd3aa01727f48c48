import { NUMBER, numberValue, STRING, stringValue, unknownValue, type Value } from "../../../values/mod.ts";
import { type FunctionEnvironment, FunctionError, type LanguageFunction } from "../../function.ts";
import { limitCharacters, ofStrings, textFunction } from "../define.ts";
import { formatOffset, formatWallClock, padDigits, parseTimestamp, wallClock } from "./timestamp.ts";

const MONTHS = "January February March April May June July August September October November December";
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday";

const UNIT_NS: Readonly<Record<string, number>> = {
  ns: 1,
  us: 1e3,
  "\u00b5s": 1e3,
  "\u03bcs": 1e3,
  ms: 1e6,
  s: 1e9,
  m: 60e9,
  h: 3600e9,
};

/** The texts that a run of this letter stands for in `formatdate`, indexed by the run's length minus one. */
function spellings(letter: string, clock: Date, offsetMinutes: number): (string | undefined)[] {
  const numeric = (number: number): string[] => [String(number), padDigits(number, 2)];
  const named = (names: string, index: number): (string | undefined)[] => {
    const name = names.split(" ")[index];
    return [name?.slice(0, 3), name];
  };
  const hour = clock.getUTCHours();
  switch (letter) {
    case "Y":
      return [
        undefined,
        padDigits(clock.getUTCFullYear() % 100, 2),
        undefined,
        padDigits(clock.getUTCFullYear(), 4),
      ];
    case "M":
      return [...numeric(clock.getUTCMonth() + 1), ...named(MONTHS, clock.getUTCMonth())];
    case "D":
      return numeric(clock.getUTCDate());
    case "E":
      return [undefined, undefined, ...named(WEEKDAYS, clock.getUTCDay())];
    case "h":
      return numeric(hour);
    case "H":
      return numeric(hour % 12 || 12);
    case "A":
      return [undefined, hour < 12 ? "AM" : "PM"];
    case "a":
      return [undefined, hour < 12 ? "am" : "pm"];
    case "m":
      return numeric(clock.getUTCMinutes());
    case "s":
      return numeric(clock.getUTCSeconds());
    case "Z": {
      const [compact, full] = [formatOffset(offsetMinutes, ""), formatOffset(offsetMinutes, ":")];
      return [
        offsetMinutes === 0 ? "Z" : full,
        undefined,
        offsetMinutes === 0 ? "UTC" : compact,
        compact,
        full,
      ];
    }
    default:
      return [];
  }
}

function formatDate(format: string, text: string): string {
  const timestamp = parseTimestamp(text, 1);
  limitCharacters(format);
  const clock = wallClock(timestamp);
  return format.replace(/''|'(?:[^']|'')*'?|([A-Za-z])\1*/g, (found, letter?: string) => {
    if (letter === undefined) {
      if (found.length > 1 && found.endsWith("'")) return found.slice(1, -1).replaceAll("''", "'") || "'";
      throw new FunctionError(
        "The format opens a quote that it never closes. Write '' for a quote itself.",
        0,
      );
    }
    const spelling = spellings(letter, clock, timestamp.offsetMinutes)[found.length - 1];
    if (spelling !== undefined) return spelling;
    throw new FunctionError(`"${found}" is not a part of a date. Put literal letters in single quotes.`, 0);
  });
}

function parseDurationNs(text: string): bigint {
  const unsigned = text.replace(/^[+-]/, "");
  let totalNs = 0n;
  const rest = unsigned.replace(
    /(?=\.?\d)(\d*)(?:\.(\d*))?([nu\u00b5\u03bcm]?s|m|h)/gy,
    (_, whole: string, fraction: string | undefined, unit: string) => {
      const unitNs = UNIT_NS[unit] ?? 0;
      // Terraform and OpenTofu read as much of the fraction as fits in 63 bits, and scale it in floating point.
      let digits = (fraction ?? "").slice(0, 40);
      while (BigInt(digits) > 2n ** 63n) digits = digits.slice(0, -1);
      const fractionNs = Math.trunc(Number(digits) * (unitNs / 10 ** digits.length));
      totalNs += BigInt(whole) * BigInt(unitNs) + BigInt(fractionNs);
      return "";
    },
  );
  if (unsigned === "" || (rest !== "" && unsigned !== "0")) {
    throw new FunctionError(
      `${JSON.stringify(text)} is not a duration such as "1h30m". The units are ns, us, ms, s, m and h.`,
      1,
    );
  }
  const signedNs = text.startsWith("-") ? -totalNs : totalNs;
  if (BigInt.asIntN(64, signedNs) === signedNs) return signedNs;
  throw new FunctionError(`A duration can be at most 292 years, and ${text} is longer.`, 1);
}

function timeAdd(text: string, duration: string): string {
  const { epochNs, offsetMinutes } = parseTimestamp(text, 0);
  const clock = wallClock({ epochNs: epochNs + parseDurationNs(duration), offsetMinutes });
  return formatWallClock(clock, offsetMinutes);
}

function timeCompare(first: string, second: string): Value {
  const differenceNs = parseTimestamp(first, 0, true).epochNs - parseTimestamp(second, 1, true).epochNs;
  return numberValue(Math.sign(Number(differenceNs)));
}

function moment(date: Date | undefined): Value {
  return date ? stringValue(formatWallClock(date, 0)) : unknownValue(STRING);
}

export function functions({ phase, planTimestamp }: FunctionEnvironment): Record<string, LanguageFunction> {
  return {
    formatdate: textFunction(["format", "time"], formatDate),
    plantimestamp: ofStrings([], STRING, () => moment(planTimestamp ? new Date(planTimestamp) : undefined)),
    // Terraform and OpenTofu make no promise that an unknown result of this one is not null.
    timeadd: { ...textFunction(["timestamp", "duration"], timeAdd), mayReturnNull: true },
    timecmp: ofStrings(["timestamp_a", "timestamp_b"], NUMBER, timeCompare),
    timestamp: ofStrings([], STRING, () => moment(phase === "apply" ? new Date() : undefined)),
  };
}
