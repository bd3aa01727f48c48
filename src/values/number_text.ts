/** Parses and formats numbers as decimal text, exactly. */
import {
  asSafeInteger,
  type BinaryFloat,
  bitLength,
  compareNums,
  FULL_PRECISION_BITS,
  isInfinite,
  isIntegral,
  magnitude,
  type Num,
  roundQuotient,
  roundToNum,
  signOf,
  toBinaryFloat,
} from "./number.ts";

const SHORT_INTEGER = /^-?\d{1,15}$/;
const DECIMAL = /^([+-]?)(\d*)(?:\.(\d*))?(?:([eEpP])([+-]?\d+))?$/;
const INFINITY = /^[+-]?[iI]nf$/;
/** This is more than `formatNum` writes for any number, so that every number that was ever stored can be read. */
const MAX_DIGITS = 320_000;
const MAX_EXPONENT = 100_000;

/** Reads a decimal number. Returns undefined for other text, and for a number that is too long or out of range. */
export function parseNum(text: string): Num | undefined {
  if (SHORT_INTEGER.test(text)) return Number(text);
  if (INFINITY.test(text)) return text[0] === "-" ? -Infinity : Infinity;
  const [, sign, whole = "", fraction = "", marker = "e", power = "0"] = DECIMAL.exec(text) ?? [];
  const digits = whole + fraction;
  if (digits === "" || digits.length > MAX_DIGITS || Math.abs(Number(power)) > MAX_EXPONENT) return undefined;
  const integer = sign === "-" ? -BigInt(digits) : BigInt(digits);
  if (integer === 0n) return sign === "-" ? -0 : 0;
  const twos = Number(power) - fraction.length;
  const fives = marker.toLowerCase() === "e" ? twos : -fraction.length;
  const n = fives >= 0
    ? roundToNum(integer * 5n ** BigInt(fives), twos, FULL_PRECISION_BITS)
    : roundQuotient(integer, 5n ** BigInt(-fives), twos, FULL_PRECISION_BITS);
  return isInfinite(n) || signOf(n) === 0 ? undefined : n;
}

/** `0.digits * 10 ** point`, with no zero at either end of the digits. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

function decimal(digits: string, point: number): Decimal {
  let end = digits.length;
  while (end > 0 && digits[end - 1] === "0") end--;
  return { digits: digits.slice(0, end), point: end === 0 ? 0 : point };
}

function exactDecimal(mantissa: bigint, exponent: number): Decimal {
  const digits = String(exponent >= 0 ? mantissa << BigInt(exponent) : mantissa * 5n ** BigInt(-exponent));
  return decimal(digits, digits.length + Math.min(0, exponent));
}

function cut({ digits, point }: Decimal, count: number, up: boolean): Decimal {
  const kept = digits.slice(0, count);
  if (!up) return decimal(kept, point);
  const raised = String(BigInt(kept) + 1n);
  return decimal(raised, point + raised.length - count);
}

function roundHalfEven(exact: Decimal, count: number): Decimal {
  const { digits } = exact;
  if (count >= digits.length) return exact;
  if (count < 0) return decimal("", 0);
  const rest = digits.slice(count);
  return cut(exact, count, rest === "5" ? Number(digits[count - 1] ?? 0) % 2 === 1 : rest > "5");
}

/** The fewest digits that lie within half a unit of the last binary place. */
function shortestDecimal({ mantissa, exponent, precisionBits }: BinaryFloat): Decimal {
  const exact = exactDecimal(magnitude(mantissa), exponent);
  if (mantissa === 0n) return exact;
  const shift = precisionBits + 1 - bitLength(mantissa);
  const halves = magnitude(mantissa) << BigInt(shift);
  const low = exactDecimal(halves - 1n, exponent - shift).digits;
  const high = exactDecimal(halves + 1n, exponent - shift).digits;
  // A tie is read back as the even neighbour, so only an even mantissa owns the ends of its interval.
  const ownsEnds = shift > 1;
  for (let count = 1; count < exact.digits.length; count++) {
    const digit = Number(exact.digits[count - 1]);
    const room = Number(high[count - 1] ?? 0) - digit;
    const down = Number(low[count - 1] ?? 0) !== digit || (ownsEnds && count === low.length);
    const up = room !== 0 && (ownsEnds || room > 1 || count < high.length);
    if (down && up) return roundHalfEven(exact, count);
    if (down || up) return cut(exact, count, up);
  }
  return exact;
}

function fixedText({ digits, point }: Decimal, places: number = Math.max(0, digits.length - point)): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  const fraction = point >= 0 ? digits.slice(point) : "0".repeat(-point) + digits;
  return places > 0 ? `${whole}.${fraction.padEnd(places, "0")}` : whole;
}

function scientificText({ digits, point }: Decimal, places: number = digits.length - 1): string {
  const power = digits === "" ? 0 : point - 1;
  const fraction = places > 0 ? `.${digits.slice(1).padEnd(places, "0")}` : "";
  return `${digits[0] ?? "0"}${fraction}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

function unsignedText(float: BinaryFloat, style: "e" | "f" | "g", precision: number | undefined): string {
  const exact = precision === undefined
    ? shortestDecimal(float)
    : exactDecimal(magnitude(float.mantissa), float.exponent);
  const rounded = (count: number): Decimal => precision === undefined ? exact : roundHalfEven(exact, count);
  if (style === "e") return scientificText(rounded((precision ?? 0) + 1), precision);
  if (style === "f") return fixedText(rounded(exact.point + (precision ?? 0)), precision);
  const significant = Math.max(1, precision ?? 6);
  const shown = rounded(significant);
  const power = shown.point - 1;
  return power < -4 || power >= significant ? scientificText(shown) : fixedText(shown);
}

/**
 * Formats a number as `printf` would, but exactly. Without a precision, it writes as few digits as identify the
 * number.
 */
export function formatNumAs(n: Num, style: "e" | "f" | "g", precision: number | undefined): string {
  if (isInfinite(n)) return signOf(n) < 0 ? "-Inf" : "+Inf";
  const sign = signOf(n) < 0 || Object.is(n, -0) ? "-" : "";
  return sign + unsignedText(toBinaryFloat(n), style, precision);
}

const textCache = new WeakMap<BinaryFloat, string>();

/** Plain decimal notation, with as few digits as identify the number. */
export function formatNum(n: Num): string {
  const integer = asSafeInteger(n);
  if (integer !== undefined) return Object.is(integer, -0) ? "-0" : String(integer);
  if (typeof n === "number") return formatNumAs(n, "f", undefined);
  let text = textCache.get(n);
  if (text === undefined) textCache.set(n, text = formatNumAs(n, "f", undefined));
  return text;
}

/** Fractions are equal when they print alike, so that a provider's 53-bit 0.1 equals the configuration's. */
export function numsEqual(a: Num, b: Num): boolean {
  if (a === b) return true;
  return isIntegral(a) || isIntegral(b) ? compareNums(a, b) === 0 : formatNum(a) === formatNum(b);
}
