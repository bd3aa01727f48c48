/**
 * Numbers as Terraform has them: binary floats rounded half to even. What is read from text has 512 bits,
 * what comes from a machine integer 64 and from a machine float 53. A result has as many as the wider operand.
 */

/** `mantissa * 2 ** exponent`. The mantissa is odd, or both are zero. */
export interface BinaryFloat {
  readonly mantissa: bigint;
  readonly exponent: number;
  readonly precisionBits: number;
}

/**
 * A number of the language. Other files use it only through these functions. If it is a JavaScript number, it is
 * a safe integer of full precision, or an infinity.
 */
export type Num = number | BinaryFloat;

export const FULL_PRECISION_BITS = 512;
const INT64_BITS = 64;
const FLOAT64_BITS = 53;
/** Beyond this a result overflows or underflows, which bounds the cost of every operation. */
const MAX_BINARY_EXPONENT = 1 << 20;

export function magnitude(integer: bigint): bigint {
  return integer < 0n ? -integer : integer;
}

export function bitLength(integer: bigint): number {
  if (integer === 0n) return 0;
  const hex = magnitude(integer).toString(16);
  return hex.length * 4 - (Math.clz32(parseInt(hex[0]!, 16)) - 28);
}

function withOddMantissa(mantissa: bigint, exponent: number, precisionBits: number): BinaryFloat {
  if (mantissa === 0n) return { mantissa, exponent: 0, precisionBits };
  const zeros = bitLength(mantissa & -mantissa) - 1;
  return { mantissa: mantissa >> BigInt(zeros), exponent: exponent + zeros, precisionBits };
}

/** The number nearest to `mantissa * 2 ** exponent`. */
export function roundToNum(mantissa: bigint, exponent: number, precisionBits: number): Num {
  const sign = mantissa < 0n ? -1 : 1;
  let kept = magnitude(mantissa);
  const length = bitLength(kept);
  if (length > 0 && Math.abs(length + exponent) > MAX_BINARY_EXPONENT) {
    return sign * (length + exponent > 0 ? Infinity : 0);
  }
  const excess = Math.max(0, length - precisionBits);
  if (excess > 0) {
    const dropped = BigInt.asUintN(excess, kept);
    const half = 1n << BigInt(excess - 1);
    kept >>= BigInt(excess);
    if (dropped > half || (dropped === half && (kept & 1n) === 1n)) kept += 1n;
  }
  const float = withOddMantissa(sign < 0 ? -kept : kept, exponent + excess, precisionBits);
  return precisionBits === FULL_PRECISION_BITS ? asSafeInteger(float) ?? float : float;
}

/** The number nearest to `numerator / denominator * 2 ** exponent`. */
export function roundQuotient(
  numerator: bigint,
  denominator: bigint,
  exponent: number,
  precisionBits: number,
): Num {
  const shift = Math.max(0, precisionBits + 2 + bitLength(denominator) - bitLength(numerator));
  const scaled = magnitude(numerator) << BigInt(shift);
  // One more bit records that there was a remainder, so that a near tie is not taken for a tie.
  const sticky = scaled % denominator === 0n ? 0n : 1n;
  const quotient = (scaled / magnitude(denominator)) << 1n | sticky;
  const negative = numerator < 0n !== denominator < 0n;
  return roundToNum(negative ? -quotient : quotient, exponent - shift - 1, precisionBits);
}

/** `n` must be finite. */
export function toBinaryFloat(n: Num): BinaryFloat {
  return typeof n === "number" ? withOddMantissa(BigInt(n), 0, FULL_PRECISION_BITS) : n;
}

/** `n` as a JavaScript number, if it is a whole number that one holds exactly. */
export function asSafeInteger(n: Num): number | undefined {
  if (typeof n === "number") return Number.isFinite(n) ? n : undefined;
  if (n.exponent < 0) return undefined;
  const integer = Number(n.mantissa) * 2 ** n.exponent;
  return Number.isSafeInteger(integer) ? integer : undefined;
}

/** A fraction or an unsafe integer keeps a float's 53 bits, so that 0.1 prints as 0.1. Throws for NaN. */
export function numFromJs(n: number | bigint): Num {
  if (typeof n === "bigint") return roundToNum(n, 0, Math.max(FULL_PRECISION_BITS, bitLength(n)));
  return Number.isSafeInteger(n) ? n : numFromFloat64(n);
}

/** The result of a calculation in machine floats. Throws for NaN. */
export function numFromFloat64(n: number): Num {
  if (Number.isNaN(n)) throw new RangeError("the result is not a number");
  if (!Number.isFinite(n) || Object.is(n, -0)) return n;
  let exponent = 0;
  for (; !Number.isInteger(n); exponent -= 32) n *= 2 ** 32;
  return withOddMantissa(BigInt(n), exponent, FLOAT64_BITS);
}

/**
 * Converts a count or an index, with 64 bits of precision. In Terraform and OpenTofu the quotient of two such
 * numbers has 20 digits, not 155.
 */
export function numFromInt64(n: number | bigint): Num {
  if (typeof n === "number" && n > 0 && n === (n | 0)) {
    const exponent = 31 - Math.clz32(n & -n);
    return { mantissa: BigInt(n >> exponent), exponent, precisionBits: INT64_BITS };
  }
  const integer = BigInt(n);
  return withOddMantissa(integer, 0, Math.max(INT64_BITS, bitLength(integer)));
}

/** The nearest JavaScript number. */
export function numToJs(n: Num): number {
  if (typeof n === "number") return n;
  const integer = asSafeInteger(n);
  if (integer !== undefined) return integer;
  const rounded = roundToNum(n.mantissa, n.exponent, FLOAT64_BITS);
  if (typeof rounded === "number") return rounded;
  // In two steps, because 2 ** exponent alone may be out of range when the product is not.
  const half = Math.trunc(rounded.exponent / 2);
  return Number(rounded.mantissa) * 2 ** half * 2 ** (rounded.exponent - half);
}

/** Truncates towards zero. Throws a `RangeError` for an infinity. */
export function numToBigInt(n: Num): bigint {
  if (typeof n === "number") return BigInt(n);
  return n.exponent >= 0 ? n.mantissa << BigInt(n.exponent) : n.mantissa / (1n << BigInt(-n.exponent));
}

export function isIntegral(n: Num): boolean {
  return typeof n === "number" ? Number.isFinite(n) : n.exponent >= 0;
}

export function isInfinite(n: Num): boolean {
  return n === Infinity || n === -Infinity;
}

/** -1, 0 or 1. */
export function signOf(n: Num): number {
  const signed = typeof n === "number" ? n : n.mantissa;
  return signed < 0 ? -1 : signed > 0 ? 1 : 0;
}

/**
 * Reduces `n` to a JavaScript number of the same sign. That is enough for an operation with a zero or an
 * infinity, which JavaScript then gets right.
 */
function standIn(n: Num): number {
  return typeof n === "number" ? n : signOf(n);
}

function defined(result: number, problem: string): number {
  if (Number.isNaN(result)) throw new RangeError(problem);
  return result;
}

function aligned(a: BinaryFloat, b: BinaryFloat): [bigint, bigint, number] {
  const exponent = Math.min(a.exponent, b.exponent);
  return [a.mantissa << BigInt(a.exponent - exponent), b.mantissa << BigInt(b.exponent - exponent), exponent];
}

function precisionOf(n: Num): number {
  return typeof n === "number" ? FULL_PRECISION_BITS : n.precisionBits;
}

function widerPrecision(a: Num, b: Num): number {
  return Math.max(precisionOf(a), precisionOf(b));
}

/** -1, 0 or 1, by exact value. */
export function compareNums(a: Num, b: Num): number {
  const [left, right] = (typeof a === "number" && typeof b === "number") || isInfinite(a) || isInfinite(b)
    ? [standIn(a), standIn(b)]
    : aligned(toBinaryFloat(a), toBinaryFloat(b));
  return left < right ? -1 : left > right ? 1 : 0;
}

export function negateNum(n: Num): Num {
  return typeof n === "number" ? -n : { ...n, mantissa: -n.mantissa };
}

/** Throws a `RangeError` for infinities of opposite signs. */
export function addNums(a: Num, b: Num): Num {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b)) return a + b;
  if (isInfinite(a) || isInfinite(b)) {
    return defined(standIn(a) + standIn(b), "infinities of opposite signs have no sum");
  }
  const [left, right, exponent] = aligned(toBinaryFloat(a), toBinaryFloat(b));
  return roundToNum(left + right, exponent, widerPrecision(a, b));
}

export function subtractNums(a: Num, b: Num): Num {
  return addNums(a, negateNum(b));
}

/** Throws a `RangeError` for zero times infinity. */
export function multiplyNums(a: Num, b: Num): Num {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a * b)) return a * b;
  if (isInfinite(a) || isInfinite(b)) {
    return defined(standIn(a) * standIn(b), "zero cannot be multiplied by infinity");
  }
  if (Object.is(standIn(a) * standIn(b), -0)) return -0;
  const left = toBinaryFloat(a);
  const right = toBinaryFloat(b);
  // Unlike other results, a product of narrow operands widens as far as it needs to.
  const product = left.mantissa * right.mantissa;
  const precisionBits = Math.min(FULL_PRECISION_BITS, Math.max(widerPrecision(a, b), bitLength(product)));
  return roundToNum(product, left.exponent + right.exponent, precisionBits);
}

/** Division by zero gives an infinity. Throws a `RangeError` for 0 / 0 and for two infinities. */
export function divideNums(a: Num, b: Num): Num {
  if (typeof a === "number" && typeof b === "number" && a % b === 0) return a / b;
  if (isInfinite(a) || isInfinite(b) || signOf(b) === 0) {
    return defined(standIn(a) / standIn(b), "zero cannot be divided by zero, nor infinity by infinity");
  }
  if (Object.is(standIn(a) / standIn(b), -0)) return -0;
  const left = toBinaryFloat(a);
  const right = toBinaryFloat(b);
  return roundQuotient(left.mantissa, right.mantissa, left.exponent - right.exponent, widerPrecision(a, b));
}

/** Has the sign of `a`. As in Terraform and OpenTofu, `a % 0` is `a`, and with an infinity it is the product. */
export function moduloNums(a: Num, b: Num): Num {
  if (isInfinite(a) || isInfinite(b)) return multiplyNums(a, b);
  if (signOf(b) === 0) return a;
  if (typeof a === "number" && typeof b === "number") return a % b + 0;
  const precisionBits = precisionOf(a);
  const divisor = toBinaryFloat(b);
  const times = toBinaryFloat(roundToNum(numToBigInt(divideNums(a, b)), 0, precisionBits));
  const whole = roundToNum(
    divisor.mantissa * times.mantissa,
    divisor.exponent + times.exponent,
    precisionBits,
  );
  return subtractNums(a, whole);
}

/** The nearest whole number in the given direction. */
export function roundNum(n: Num, direction: "up" | "down"): Num {
  if (typeof n === "number") return n + 0;
  if (n.exponent >= 0) return n;
  const below = n.mantissa >> BigInt(-n.exponent);
  return roundToNum(direction === "up" ? below + 1n : below, 0, n.precisionBits);
}
