/** The interface that built-in functions and providers' functions implement. */
import type { Expression } from "../hcl/mod.ts";
import type { Type, Value } from "../values/mod.ts";
import type { Scope } from "./scope.ts";

export interface Parameter {
  readonly name: string;
  /** The argument is converted to this type before the call. */
  readonly type: Type;
  /** Unless this is set, a null argument is an error. */
  readonly allowNull?: boolean;
  /**
   * Unless this is set, an argument that is itself unknown makes the result unknown. Unknown values inside an
   * argument are always passed on.
   */
  readonly allowUnknown?: boolean;
  /** Unless this is set, the argument's marks, at any depth, are taken off and put on the result. */
  readonly allowMarks?: boolean;
}

/** What a function may know of the place that it is called from. */
export interface CallContext {
  readonly scope: Scope;
}

/** A function of evaluated arguments. */
export interface ValueFunction {
  readonly parameters: readonly Parameter[];
  readonly variadic?: Parameter;
  /** The type of the result when the call cannot be made for unknown arguments. */
  readonly returns: Type | ((args: readonly Value[]) => Type);
  /** An unknown result is known not to be null, unless this is set. */
  readonly mayReturnNull?: boolean;
  /** Throws a `FunctionError` for arguments that it cannot take. */
  call(args: readonly Value[], context: CallContext): Value;
}

/** A function that needs its arguments as written, such as `try`. */
export interface SyntaxFunction {
  callWithSyntax(
    args: readonly Expression[],
    evaluate: (argument: Expression) => Value,
    context: CallContext,
  ): Value;
}

export type LanguageFunction = ValueFunction | SyntaxFunction;

/** Why a function refused its arguments. The message is withheld when one of them is sensitive. */
export class FunctionError extends Error {
  /** The position of the argument at fault, if it is one alone. */
  readonly argument?: number;

  constructor(message: string, argument?: number) {
    super(message);
    this.argument = argument;
  }
}

/** What the functions that are not pure need to know of the run. */
export interface FunctionEnvironment {
  /** The folder that relative paths start from. */
  readonly baseDir: string;
  /** Before `apply`, functions such as `uuid` and `timestamp` give unknown values. */
  readonly phase: "validate" | "plan" | "apply";
  /** The result of `plantimestamp`, in RFC 3339 form. */
  readonly planTimestamp?: string;
}
