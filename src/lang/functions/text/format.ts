import {
  DYNAMIC,
  hasKnownLength,
  isSequence,
  isWhollyKnown,
  limitElements,
  listType,
  listValue,
  STRING,
  stringValue,
  unknownValue,
  type Value,
} from "../../../values/mod.ts";
import { FunctionError, type LanguageFunction, type Parameter } from "../../function.ts";
import { stablePrefix } from "../../template.ts";
import { stringOf, stringParameter } from "../define.ts";
import { applyVerb, type Verb } from "./format_verb.ts";

const MAX_WIDTH = 1_000_000;

/** A verb with its flags, width, precision and argument; or else `%%`, or a `%` that starts neither. */
const SEQUENCE = /%([0#+ -]*)([1-9]\d*)?(?:\.(\d*))?(?:\[([1-9]\d*)\])?([A-Za-z])|%%?/g;

function parseFormat(format: string): (string | Verb)[] {
  const parts: (string | Verb)[] = [];
  let end = 0;
  let argument = 0;
  for (const match of format.matchAll(SEQUENCE)) {
    const [text, flags = "", width, precision, index, letter] = match;
    limitElements(parts.length);
    parts.push(format.slice(end, match.index));
    end = match.index + text.length;
    if (text === "%%") {
      parts.push("%");
      continue;
    }
    if (letter === undefined) {
      throw new FunctionError(
        `The % at offset ${match.index} starts no verb. Write %% for a per cent sign.`,
        0,
      );
    }
    if (Number(width) > MAX_WIDTH || Number(precision) > MAX_WIDTH) {
      throw new FunctionError(`Width and precision can be at most ${MAX_WIDTH}, and ${text} has more.`, 0);
    }
    argument = index === undefined ? argument + 1 : Number(index);
    parts.push({
      text,
      flags,
      width: Number(width ?? 0),
      precision: precision === undefined ? undefined : Number(precision),
      argument,
      letter,
    });
  }
  parts.push(format.slice(end));
  return parts;
}

function render(parts: readonly (string | Verb)[], values: readonly Value[]): Value {
  let text = "";
  let lastUsed = 0;
  for (const part of parts) {
    if (typeof part === "string") {
      text += part;
      continue;
    }
    const value = values[part.argument - 1];
    if (value === undefined) {
      throw new FunctionError(
        `${part.text} needs value ${part.argument}, but the call gives ${values.length}.`,
      );
    }
    lastUsed = Math.max(lastUsed, part.argument);
    text += applyVerb(part, value);
  }
  if (lastUsed < values.length) {
    throw new FunctionError(
      `The format uses ${lastUsed} of the ${values.length} values. Add a verb, or remove this one.`,
      lastUsed + 1,
    );
  }
  return stringValue(text);
}

function format([first, ...values]: readonly Value[]): Value {
  const text = stringOf(first);
  if (values.every(isWhollyKnown)) return render(parseFormat(text), values);
  const prefix = stablePrefix(text.slice(0, Math.max(0, text.indexOf("%"))));
  return unknownValue(STRING, { notNull: true, prefix });
}

/** Whether `formatlist` cannot tell yet how many results this argument makes. */
function hasUnknownLength(value: Value): boolean {
  if (value.kind === "set") return !hasKnownLength(value);
  return value.kind === "unknown" && ["list", "set", "tuple", "dynamic"].includes(value.type.kind);
}

function formatList([first, ...values]: readonly Value[]): Value {
  let length: number | undefined;
  values.forEach((value, index) => {
    if (!isSequence(value) || hasUnknownLength(value)) return;
    length ??= value.items.length;
    if (value.items.length !== length) {
      throw new FunctionError(
        `All lists must have one length. This has ${value.items.length} elements, an earlier one ${length}.`,
        index + 1,
      );
    }
  });
  if (values.some(hasUnknownLength)) return unknownValue(listType(STRING), { notNull: true });
  if (length === 0) return listValue(STRING, []);
  const parts = parseFormat(stringOf(first));
  const results = Array.from({ length: length ?? 1 }, (_, index) => {
    const row = values.map((value) => isSequence(value) ? value.items[index] ?? value : value);
    return row.every(isWhollyKnown) ? render(parts, row) : unknownValue(STRING, { notNull: true });
  });
  return listValue(STRING, results);
}

export function functions(): Record<string, LanguageFunction> {
  const parameters = [stringParameter("format")];
  const variadic: Parameter = { name: "args", type: DYNAMIC, allowNull: true, allowUnknown: true };
  return {
    format: { parameters, variadic, returns: STRING, call: format },
    formatlist: { parameters, variadic, returns: listType(STRING), call: formatList },
  };
}
