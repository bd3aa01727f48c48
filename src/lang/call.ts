/** Evaluates function calls. */
import {
  asLimitError,
  collect,
  type Diagnostic,
  DiagnosticError,
  LimitError,
  type SourceRange,
  withLimitAt,
} from "../diagnostics/mod.ts";
import { didYouMean, type Expression } from "../hcl/mod.ts";
import {
  ConversionError,
  deepMarks,
  describeType,
  DYNAMIC,
  isSequence,
  type Type,
  unknownValue,
  unmarkDeep,
  type Value,
  withMarks,
} from "../values/mod.ts";
import { evaluate, valueOf } from "./evaluate.ts";
import { type Evaluation, orThrow, report, tryConvert, withholdDetails } from "./evaluation.ts";
import {
  type CallContext,
  FunctionError,
  type Parameter,
  type SyntaxFunction,
  type ValueFunction,
} from "./function.ts";
import { functionNames, isPure } from "./functions/mod.ts";
import { memoized } from "./memoized.ts";

type CallExpression = Expression & { readonly kind: "call" };

interface CallSite {
  readonly name: string;
  readonly range: SourceRange;
  /** The arguments as written, where there are any. */
  readonly args: readonly Expression[];
  readonly context: CallContext;
  readonly errors: Diagnostic[];
}

/** Calls `fn` under the rules that its parameters state for types, nulls, unknowns and marks. */
export function callFunction(
  name: string,
  fn: ValueFunction,
  args: readonly Value[],
  context: CallContext,
  range: SourceRange,
): Value {
  return orThrow((errors) => invoke(fn, args, { name, range, args: [], context, errors }));
}

export function evaluateCall(node: CallExpression, evaluation: Evaluation): Value {
  const { scope, errors } = evaluation;
  const errorsBefore = errors.length;
  const fn = collect(errors, () => scope.lookupFunction(node.name));
  if (!fn) return errors.length > errorsBefore ? unknownValue() : reportUnknownFunction(node, errors);
  let args = node.args;
  if (node.expand) {
    const last = args.at(-1)!;
    const list = expandable(last, evaluation);
    if (!isSequence(list)) return withMarks(unknownValue(), list.marks);
    const literals = list.items.map((item): Expression => (
      { kind: "literal", value: withMarks(item, list.marks), range: last.range }
    ));
    args = args.slice(0, -1).concat(literals);
  }
  const site = { name: node.name, range: node.range, args, context: { scope }, errors };
  if ("callWithSyntax" in fn) return invokeWithSyntax(fn, site);
  const values = args.map((argument) => valueOf(argument, evaluation));
  if (errors.length > errorsBefore) return unknownValue();
  return isPure(node.name)
    ? memoized(node, values, () => invoke(fn, values, site), errors)
    : invoke(fn, values, site);
}

function reportUnknownFunction({ name, range }: CallExpression, errors: Diagnostic[]): Value {
  const names = functionNames();
  const nameRange = { ...range, end: Math.min(range.start + name.length, range.end) };
  if (names.includes(name)) {
    return report(
      errors,
      "Function calls not allowed",
      `${name}() cannot be called here. Use a constant.`,
      nameRange,
    );
  }
  const advice = name.startsWith("provider::")
    ? " Check that the provider is in this module's required_providers, and that its version has the function."
    : didYouMean(name, names);
  return report(
    errors,
    "Call to unknown function",
    `There is no function named "${name}".${advice}`,
    nameRange,
  );
}

/** Evaluates the argument before `...`. The result is a sequence or an unknown value. */
function expandable(node: Expression, evaluation: Evaluation): Value {
  const value = valueOf(node, evaluation);
  const { kind } = value.type;
  if (value.kind !== "null" && ["list", "set", "tuple", "dynamic"].includes(kind)) return value;
  const found = value.kind === "null" ? "null" : describeType(value.type);
  const detail = `The argument before ... must be a list, set or tuple, not ${found}.`;
  return report(evaluation.errors, "Invalid expanding argument", detail, node.range);
}

function invokeWithSyntax(fn: SyntaxFunction, site: CallSite): Value {
  try {
    return fn.callWithSyntax(site.args, (argument) => evaluate(argument, site.context.scope), site.context);
  } catch (thrown) {
    if (asLimitError(thrown)) throw withLimitAt(thrown, site.range);
    return reportFailure(thrown, site);
  }
}

function invoke(fn: ValueFunction, given: readonly Value[], site: CallSite): Value {
  const { errors } = site;
  const { length } = fn.parameters;
  if (given.length < length || (given.length > length && !fn.variadic)) {
    return reportArity(fn, given.length, site);
  }
  const errorsBefore = errors.length;
  let marks = 0;
  let callable = true;
  const args = given.map((value, index) => {
    const parameter = fn.parameters[index] ?? fn.variadic!;
    const argument = argumentFor(parameter, value, site.args[index]?.range ?? site.range, site);
    if (argument.kind === "unknown" && !parameter.allowUnknown) callable = false;
    const found = parameter.allowMarks ? 0 : deepMarks(argument);
    marks |= found;
    return found ? unmarkDeep(argument) : argument;
  });
  if (errors.length > errorsBefore) return unknownValue();
  try {
    const result = callable ? fn.call(args, site.context) : unknownResult(fn, args);
    return withMarks(fn.mayReturnNull ? result : asNotNull(result), marks);
  } catch (thrown) {
    const limit = asLimitError(thrown);
    // The error always points at the call. A range inside a template would show the template's text, which may be
    // sensitive.
    if (limit) throw new LimitError(limit.summary, limit.message, site.range);
    reportFailure(thrown, site);
    withholdDetails(errors, errorsBefore, given.reduce((all, value) => all | deepMarks(value), 0));
    return unknownValue();
  }
}

function argumentFor(parameter: Parameter, value: Value, range: SourceRange, site: CallSite): Value {
  const argument = value.kind === "null" && !parameter.allowNull
    ? "it must not be null"
    : tryConvert(value, parameter.type);
  if (typeof argument !== "string") return argument;
  const detail = `Invalid value for the parameter "${parameter.name}" of ${site.name}(): ${argument}.`;
  return report(site.errors, "Invalid function argument", detail, range);
}

function unknownResult({ returns }: ValueFunction, args: readonly Value[]): Value {
  const untyped = args.some(({ kind, type }) => kind === "unknown" && type.kind === "dynamic");
  const type: Type = typeof returns !== "function" ? returns : untyped ? DYNAMIC : returns(args);
  return withMarks(unknownValue(type), args.reduce((all, { marks }) => all | marks, 0));
}

function asNotNull(value: Value): Value {
  if (value.kind !== "unknown" || value.type.kind === "dynamic" || value.refinement?.notNull) return value;
  return withMarks(unknownValue(value.type, { ...value.refinement, notNull: true }), value.marks);
}

function reportArity({ parameters, variadic }: ValueFunction, count: number, site: CallSite): Value {
  const names = [...parameters.map(({ name }) => name), ...variadic ? [`${variadic.name}...`] : []];
  const summary = count < parameters.length ? "Not enough function arguments" : "Too many function arguments";
  const detail = `Call it as ${site.name}(${names.join(", ")}); this call has ${count}.`;
  return report(site.errors, summary, detail, site.args[parameters.length]?.range ?? site.range);
}

function reportFailure(thrown: unknown, { name, range, args, errors }: CallSite): Value {
  if (thrown instanceof DiagnosticError) {
    for (const diagnostic of thrown.diagnostics) {
      errors.push({ ...diagnostic, range: diagnostic.range ?? range });
    }
    return unknownValue();
  }
  // A RangeError comes from arithmetic that has no result.
  const refused = thrown instanceof FunctionError || thrown instanceof ConversionError ||
    thrown instanceof RangeError;
  if (!refused) throw thrown;
  const argument = thrown instanceof FunctionError ? thrown.argument : undefined;
  const detail = `The call to ${name}() failed: ${thrown.message.replace(/\.$/, "")}.`;
  if (argument === undefined) return report(errors, "Error in function call", detail, range);
  return report(errors, "Invalid function argument", detail, args[argument]?.range ?? range);
}
