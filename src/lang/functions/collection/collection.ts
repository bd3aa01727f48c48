import { DYNAMIC } from "../../../values/mod.ts";
import { FunctionError, type LanguageFunction, type ValueFunction } from "../../function.ts";
import * as inspect from "./inspect.ts";
import * as lists from "./lists.ts";
import * as maps from "./maps.ts";
import * as sets from "./sets.ts";

function removed(replacement: string): ValueFunction {
  return {
    parameters: [],
    variadic: { name: "vals", type: DYNAMIC, allowNull: true, allowUnknown: true },
    returns: DYNAMIC,
    call() {
      throw new FunctionError(`this function is no longer part of the language; write ${replacement}`);
    },
  };
}

export function functions(): Record<string, LanguageFunction> {
  return {
    ...inspect,
    ...lists,
    ...maps,
    ...sets,
    list: removed("tolist([a, b])"),
    map: removed("tomap({ key = value })"),
  };
}
