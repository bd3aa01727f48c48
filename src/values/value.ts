/** The representation of values, and of the marks that make them sensitive or ephemeral. */
import type { Num } from "./number.ts";
import type { Type } from "./type.ts";

/** A bit set of the marks below. A mark on a container covers all that is in it. */
export type Marks = number;
export const SENSITIVE: Marks = 1;
export const EPHEMERAL: Marks = 2;
/**
 * Goes with `SENSITIVE` on an argument that is sensitive only because its block is nested in a `dynamic` block with
 * a sensitive `for_each`. Terraform and OpenTofu leave such an argument unmarked. No expression sees this mark.
 */
export const INHERITED: Marks = 4;
export const ALL_MARKS: Marks = SENSITIVE | EPHEMERAL | INHERITED;

/** What is already certain about a value that is unknown until apply. */
export interface Refinement {
  readonly notNull?: boolean;
  readonly prefix?: string;
  readonly lower?: { readonly bound: Num; readonly inclusive: boolean };
  readonly upper?: { readonly bound: Num; readonly inclusive: boolean };
  readonly minLength?: number;
  readonly maxLength?: number;
}

interface Typed {
  readonly type: Type;
  readonly marks: Marks;
}

export interface NullValue extends Typed {
  readonly kind: "null";
}

export interface UnknownValue extends Typed {
  readonly kind: "unknown";
  readonly refinement?: Refinement;
}

export interface StringValue extends Typed {
  readonly kind: "string";
  /** In normal form C. */
  readonly value: string;
}

export interface NumberValue extends Typed {
  readonly kind: "number";
  readonly value: Num;
}

export interface BoolValue extends Typed {
  readonly kind: "bool";
  readonly value: boolean;
}

/** A bit that `within` has beside the marks. It says that something inside the container is unknown. */
export const HOLDS_UNKNOWN: number = ALL_MARKS + 1;

interface Container extends Typed {
  /** The marks of all that is inside, and `HOLDS_UNKNOWN`, so that asking for them takes no walk. */
  readonly within: number;
  /**
   * The levels of containers, with this one. Like `descendants`, it lets a limit be checked without a walk. A value
   * that a library user's own provider has built may lack both.
   */
  readonly depth?: number;
  /** How many values are inside, on all levels. */
  readonly descendants?: number;
}

/** A set's items are distinct, in the order of `set_order.ts`, and unmarked. Their marks are on the set. */
export interface SequenceValue extends Container {
  readonly kind: "list" | "set" | "tuple";
  readonly items: readonly Value[];
}

export interface MappingValue extends Container {
  readonly kind: "map" | "object";
  /** Ordered by the UTF-8 bytes of the keys. */
  readonly entries: ReadonlyMap<string, Value>;
}

/**
 * An immutable value. Build one with the constructors in `construct.ts`, which keep the rules stated on each
 * kind.
 */
export type Value =
  | NullValue
  | UnknownValue
  | StringValue
  | NumberValue
  | BoolValue
  | SequenceValue
  | MappingValue;

/** An object's attribute, or an element by its index, its key or (in a set) itself. */
export type PathStep =
  | { readonly kind: "attribute"; readonly name: string }
  | { readonly kind: "index"; readonly key: Value };

export type Path = readonly PathStep[];

export interface MarkedPath {
  readonly path: Path;
  readonly marks: Marks;
}

export function isSequence(value: Value): value is SequenceValue {
  return value.kind === "list" || value.kind === "set" || value.kind === "tuple";
}

export function isMapping(value: Value): value is MappingValue {
  return value.kind === "map" || value.kind === "object";
}

/** The marks of `value` and of all in it, with `HOLDS_UNKNOWN` if any part is unknown. */
export function summaryOf(value: Value): number {
  if (value.kind === "unknown") return value.marks | HOLDS_UNKNOWN;
  return "within" in value ? value.marks | value.within : value.marks;
}

export function isWhollyKnown(value: Value): boolean {
  return (summaryOf(value) & HOLDS_UNKNOWN) === 0;
}

/** The marks of `value` and of all in it. */
export function deepMarks(value: Value): Marks {
  return summaryOf(value) & ~HOLDS_UNKNOWN;
}

/** False for a set whose unknown elements may turn out to equal others. */
export function hasKnownLength(value: SequenceValue | MappingValue): boolean {
  return value.kind !== "set" || value.items.length === 1 || isWhollyKnown(value);
}
