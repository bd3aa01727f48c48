/** Functions that convert types, change marks or catch errors. */
import { collect, type Diagnostic } from "../../diagnostics/mod.ts";
import {
  BOOL,
  boolValue,
  ConversionError,
  convert,
  deepMarks,
  DYNAMIC,
  EPHEMERAL,
  formatPath,
  isWhollyKnown,
  listType,
  mapMembers,
  mapType,
  nullValue,
  NUMBER,
  SENSITIVE,
  setType,
  STRING,
  type Type,
  unknownValue,
  unmarkDeep,
  type Value,
  withMarks,
  withoutMarks,
} from "../../values/mod.ts";
import {
  FunctionError,
  type LanguageFunction,
  type SyntaxFunction,
  type ValueFunction,
} from "../function.ts";
import { convertToConstraint, parseTypeConstraint } from "../type_constraint.ts";

/** A function of one argument, which it receives unchanged even if that is null, unknown or marked. */
function ofAnyValue(call: (value: Value) => Value, name: string = "value"): ValueFunction {
  return {
    parameters: [{ name, type: DYNAMIC, allowNull: true, allowUnknown: true, allowMarks: true }],
    returns: DYNAMIC,
    mayReturnNull: true,
    call: ([value]) => call(value!),
  };
}

function converting(value: Value, type: Type, conversion: (value: Value) => Value): Value {
  // Terraform and OpenTofu neither check an unknown argument nor keep what is known of it, and their plans show
  // that.
  if (value.kind === "unknown") return withMarks(unknownValue(type), value.marks);
  try {
    return conversion(value);
  } catch (thrown) {
    if (!(thrown instanceof ConversionError)) throw thrown;
    const showPath = thrown.path.length > 0 && deepMarks(value) === 0;
    throw new FunctionError(
      showPath ? `at ${formatPath(thrown.path)}, ${thrown.message}` : thrown.message,
      0,
    );
  }
}

function to(type: Type): ValueFunction {
  return ofAnyValue((given) => converting(given, type, (value) => convert(value, type)), "v");
}

const convertFunction: SyntaxFunction = {
  callWithSyntax([subject, type, ...extra], evaluate) {
    if (subject === undefined || type === undefined || extra.length > 0) {
      throw new FunctionError("two arguments are required: a value and a type");
    }
    const constraint = parseTypeConstraint(type);
    return converting(
      evaluate(subject),
      constraint.type,
      (value) => withMarks(convertToConstraint(unmarkDeep(value), constraint), deepMarks(value)),
    );
  },
};

const can: SyntaxFunction = {
  callWithSyntax([expression, ...extra], evaluate) {
    if (expression === undefined || extra.length > 0) throw new FunctionError("one expression is required");
    const value = collect([], () => evaluate(expression));
    // What is unknown now may still fail once it is known.
    if (value !== undefined && !isWhollyKnown(value)) return unknownValue(BOOL);
    return boolValue(value !== undefined);
  },
};

const tryFunction: SyntaxFunction = {
  callWithSyntax(expressions, evaluate) {
    if (expressions.length === 0) throw new FunctionError("at least one expression is required");
    const failures: Diagnostic[] = [];
    for (const expression of expressions) {
      const value = collect(failures, () => evaluate(expression));
      if (value !== undefined) return isWhollyKnown(value) ? value : unknownValue();
    }
    const reasons = failures.map(({ summary, detail }) => `\n- ${summary}${detail ? `: ${detail}` : ""}`);
    throw new FunctionError(
      `no expression succeeded, so add a last one that cannot fail:${reasons.join("")}`,
    );
  },
};

function ephemeralAsNull(value: Value): Value {
  if (value.marks & EPHEMERAL) {
    const blank = value.kind === "unknown" ? unknownValue(value.type) : nullValue(value.type);
    return withMarks(blank, value.marks & ~EPHEMERAL);
  }
  return deepMarks(value) & EPHEMERAL ? mapMembers(value, ephemeralAsNull) : value;
}

function isSensitive(value: Value): Value {
  if (value.marks & SENSITIVE) return boolValue(true);
  return value.kind === "unknown" ? unknownValue(BOOL) : boolValue(false);
}

export function functions(): Record<string, LanguageFunction> {
  return {
    can,
    convert: convertFunction,
    ephemeralasnull: ofAnyValue(ephemeralAsNull),
    issensitive: ofAnyValue(isSensitive),
    nonsensitive: ofAnyValue((value) => withoutMarks(value, SENSITIVE)),
    sensitive: ofAnyValue((value) => withMarks(value, SENSITIVE)),
    tobool: to(BOOL),
    tolist: to(listType(DYNAMIC)),
    tomap: to(mapType(DYNAMIC)),
    tonumber: to(NUMBER),
    toset: to(setType(DYNAMIC)),
    tostring: to(STRING),
    try: tryFunction,
  };
}
