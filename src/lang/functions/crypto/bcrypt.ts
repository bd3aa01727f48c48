import { genSaltSync, hashSync } from "bcryptjs";
import { STRING, stringValue, unknownValue, type Value } from "../../../values/mod.ts";
import { type FunctionEnvironment, FunctionError, type LanguageFunction } from "../../function.ts";
import { encodeUtf8 } from "../encoding/bytes.ts";
import { integerAt, numberParameter, stringOf, stringParameter } from "../define.ts";

const MIN_COST = 4;
const DEFAULT_COST = 10;
const MAX_COST = 31;
const MAX_PASSWORD_BYTES = 72;

function bcrypt(args: readonly Value[]): Value {
  if (args.length > 2) throw new FunctionError("Only a string and a cost can be given.", 2);
  const password = stringOf(args[0]);
  const cost = args.length === 2 ? integerAt(args, 1) : DEFAULT_COST;
  if (cost > MAX_COST) throw new FunctionError(`The cost can be at most ${MAX_COST}, not ${cost}.`, 1);
  if (encodeUtf8(password).length > MAX_PASSWORD_BYTES) {
    throw new FunctionError(`bcrypt takes at most ${MAX_PASSWORD_BYTES} bytes, and the string has more.`, 0);
  }
  // Terraform and OpenTofu write revision 2a, which is the same algorithm for passwords of this length.
  const salt = "$2a" + genSaltSync(cost < MIN_COST ? DEFAULT_COST : cost).slice(3);
  return stringValue(hashSync(password, salt));
}

export function functions(environment: FunctionEnvironment): Record<string, LanguageFunction> {
  return {
    bcrypt: {
      parameters: [stringParameter("str")],
      variadic: numberParameter("cost"),
      returns: STRING,
      call: environment.phase === "apply" ? bcrypt : () => unknownValue(STRING),
    },
  };
}
