import { asLimitError } from "../diagnostics/mod.ts";
import {
  parseJson,
  stringifyJson,
  typeFromJson,
  typeToJson,
  valueFromJson,
  valueToJson,
} from "../values/mod.ts";
import type { Value } from "../values/mod.ts";
import type { Fields } from "./fields.ts";
import { joinObject } from "./json_text.ts";
import type { StoredOutput } from "./model.ts";

function decodeValue(fields: Fields): Value {
  const type = fields.json("type") ?? fields.reject("type", "is missing");
  try {
    return valueFromJson(parseJson(fields.json("value") ?? "null"), typeFromJson(parseJson(type)));
  } catch (thrown) {
    if (asLimitError(thrown)) throw thrown;
    return fields.reject("value", "does not have the type that is stored with it");
  }
}

export function decodeOutput(fields: Fields): StoredOutput {
  return { value: decodeValue(fields), sensitive: fields.flag("sensitive"), ...fields.unknown() };
}

export function encodeOutput(output: StoredOutput): string {
  return joinObject([
    ["value", stringifyJson(valueToJson(output.value))],
    ["type", stringifyJson(typeToJson(output.value.type))],
    ["sensitive", output.sensitive ? "true" : undefined],
    ...output.unknownFields ?? [],
  ]);
}
