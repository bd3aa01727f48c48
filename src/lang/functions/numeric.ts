import {
  asSafeInteger,
  compareNums,
  DYNAMIC,
  isInfinite,
  negateNum,
  type Num,
  NUMBER,
  numberValue,
  numFromFloat64,
  numFromInt64,
  numToJs,
  roundNum,
  signOf,
  STRING,
} from "../../values/mod.ts";
import { FunctionError, type LanguageFunction, type ValueFunction } from "../function.ts";
import { numOf } from "./define.ts";

const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
/** Up to this base, a capital letter is the same digit as a small one. */
const MAX_CASELESS_BASE = 36;

function ofNumbers(names: readonly string[], compute: (...operands: Num[]) => Num): ValueFunction {
  return {
    parameters: names.map((name) => ({ name, type: NUMBER })),
    returns: NUMBER,
    call: (args) => numberValue(compute(...args.map(numOf))),
  };
}

/** Terraform and OpenTofu work these out in machine floats, and the rounding shows: `log(1000, 10)` is not 3. */
function ofFloats(names: readonly string[], compute: (a: number, b: number) => number): ValueFunction {
  return ofNumbers(names, (...operands) => {
    const [a, b] = operands.map((operand, i) => {
      const float = numToJs(operand);
      if (Number.isFinite(float) || isInfinite(operand)) return float;
      throw new FunctionError("the number is too large for a 64-bit float", i);
    });
    const result = compute(a!, b!);
    if (Number.isNaN(result)) throw new FunctionError("the result is not a real number");
    return numFromFloat64(result);
  });
}

/**
 * Computes a power by repeated squaring, which rounds as Terraform and OpenTofu do. `**` differs from them in the
 * last digit.
 */
function power(base: number, exponent: number): number {
  const estimate = base ** exponent;
  if (base === 1 || (base === -1 && !Number.isFinite(exponent))) return 1;
  if (exponent === 0.5 && base > 0) return Math.sqrt(base);
  if (exponent === -0.5 && base > 0) return 1 / Math.sqrt(base);
  const size = Math.abs(exponent);
  const inRange = Math.abs(estimate) > 1e-305 && Math.abs(estimate) < 1e305;
  if (!inRange || !Number.isFinite(base) || !Number.isFinite(size)) return estimate;
  let whole = size % 1 > 0.5 ? Math.ceil(size) : Math.floor(size);
  let result = whole === size ? 1 : Math.exp((size - whole) * Math.log(base));
  for (let square = base; whole > 0; whole = Math.floor(whole / 2), square *= square) {
    if (whole % 2 === 1) result *= square;
  }
  if (!Number.isFinite(result) || result === 0) return estimate;
  return exponent < 0 ? 1 / result : result;
}

function extreme(direction: 1 | -1): ValueFunction {
  return {
    parameters: [],
    variadic: { name: "numbers", type: NUMBER },
    returns: NUMBER,
    call(args) {
      if (args.length === 0) throw new FunctionError("at least one number is required");
      return args.reduce((best, next) => compareNums(numOf(next), numOf(best)) === direction ? next : best);
    },
  };
}

function signum(n: Num): Num {
  const whole = compareNums(roundNum(n, "down"), n) === 0;
  if (
    !whole || compareNums(n, numFromInt64(-(2n ** 63n))) < 0 || compareNums(n, numFromInt64(2n ** 63n)) >= 0
  ) {
    throw new FunctionError("a whole number that fits 64 bits is required", 0);
  }
  return numFromInt64(signOf(n));
}

const parseint: ValueFunction = {
  parameters: [{ name: "number", type: DYNAMIC }, { name: "base", type: NUMBER }],
  returns([text]) {
    if (text!.type.kind === "dynamic") return DYNAMIC;
    if (text!.type.kind !== STRING.kind) throw new FunctionError("a string is required", 0);
    return NUMBER;
  },
  call([text, baseValue]) {
    if (text?.kind !== "string") throw new FunctionError("a string is required", 0);
    const base = asSafeInteger(numOf(baseValue));
    if (base === undefined || base < 2 || base > DIGITS.length) {
      throw new FunctionError(`the base must be a whole number from 2 to ${DIGITS.length}`, 1);
    }
    const digits = Array.from(
      text.value.replace(/^[+-]/, ""),
      (character) => DIGITS.indexOf(character),
    ).map((digit) => base <= MAX_CASELESS_BASE && digit >= MAX_CASELESS_BASE ? digit - 26 : digit);
    if (digits.length === 0 || digits.some((digit) => digit < 0 || digit >= base)) {
      throw new FunctionError(`${JSON.stringify(text.value)} is not a whole number in base ${base}`, 0);
    }
    const integer = digits.reduce((sum, digit) => sum * BigInt(base) + BigInt(digit), 0n);
    return numberValue(numFromInt64(text.value[0] === "-" ? -integer : integer));
  },
};

export function functions(): Record<string, LanguageFunction> {
  return {
    abs: ofNumbers(["num"], (n) => signOf(n) < 0 || Object.is(n, -0) ? negateNum(n) : n),
    ceil: ofNumbers(["num"], (n) => roundNum(n, "up")),
    floor: ofNumbers(["num"], (n) => roundNum(n, "down")),
    log: ofFloats(["num", "base"], (n, base) => Math.log(n) / Math.log(base)),
    max: extreme(1),
    min: extreme(-1),
    parseint,
    pow: ofFloats(["num", "power"], power),
    signum: ofNumbers(["num"], signum),
  };
}
