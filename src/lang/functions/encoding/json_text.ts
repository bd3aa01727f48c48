import { escapeMarkup, formatNum, isInfinite, type Value } from "../../../values/mod.ts";
import { FunctionError } from "../../function.ts";

/** A JSON string as Terraform and OpenTofu write it, which is also safe inside HTML and JavaScript. */
export function quoteJson(text: string): string {
  return escapeMarkup(JSON.stringify(text));
}

/** Compact JSON for a wholly known value. */
export function jsonText(value: Value): string {
  switch (value.kind) {
    case "null":
      return "null";
    case "unknown":
      throw new FunctionError("A value that is not known yet cannot be written as JSON.");
    case "bool":
      return String(value.value);
    case "string":
      return quoteJson(value.value);
    case "number":
      if (isInfinite(value.value)) throw new FunctionError("JSON has no way to write infinity.");
      return formatNum(value.value);
    case "list":
    case "set":
    case "tuple":
      return `[${value.items.map(jsonText).join(",")}]`;
    case "map":
    case "object":
      return `{${
        Array.from(value.entries, ([key, item]) => `${quoteJson(key)}:${jsonText(item)}`).join(",")
      }}`;
  }
}
