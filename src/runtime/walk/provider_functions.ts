import { type ProviderAddress, providerIdentity } from "../../addresses/mod.ts";
import type { Module } from "../../config/mod.ts";
import { FunctionError, type LanguageFunction } from "../../lang/mod.ts";
import type { Provider } from "../../providers/mod.ts";
import {
  DYNAMIC,
  isWhollyKnown,
  stringifyJson,
  unknownValue,
  type Value,
  valueToJson,
} from "../../values/mod.ts";
import type { Walk } from "./walk.ts";

type FunctionReply = Awaited<ReturnType<Provider["callFunction"]>>;

/** Calls of providers' functions, by function and arguments. They are pure, so each is made once. */
export type FunctionResults = Map<string, { answer?: FunctionReply; readonly answered: Promise<void> }>;

async function callFunction(
  walk: Walk,
  provider: ProviderAddress,
  name: string,
  args: readonly Value[],
): Promise<FunctionReply> {
  return await (await walk.engine.providers.any(provider)).callFunction(name, args);
}

/**
 * The function `provider::LOCAL_NAME::NAME`. Evaluation cannot wait, so a call that has no answer yet gives
 * an unknown value and adds to `pending`; the caller waits for those and evaluates again.
 */
export function providerFunction(
  walk: Walk,
  module: Module,
  qualified: string,
  pending: Promise<void>[],
): LanguageFunction | undefined {
  const [, localName = "", name = ""] = /^provider::([^:]+)::(?:[^:]+::)?([^:]+)$/.exec(qualified) ?? [];
  const provider = module.requiredProviders.get(localName)?.provider;
  const signature = provider && walk.structure.schemas.get(providerIdentity(provider))?.function(name);
  if (provider === undefined || signature === undefined) return undefined;
  return {
    ...signature,
    mayReturnNull: true,
    call(args: readonly Value[]): Value {
      if (!args.every(isWhollyKnown)) return unknownValue(signature.returns);
      const key = stringifyJson([
        providerIdentity(provider),
        name,
        ...args.map((arg) => valueToJson(arg, DYNAMIC)),
      ]);
      let result = walk.functionResults.get(key);
      if (result === undefined) {
        const answered = callFunction(walk, provider, name, args).then((answer) =>
          void (result!.answer = answer)
        );
        walk.functionResults.set(key, result = { answered });
      }
      const { answer } = result;
      if (answer !== undefined && "error" in answer) throw new FunctionError(answer.error, answer.argument);
      if (answer === undefined) pending.push(result.answered);
      return answer?.value ?? unknownValue(signature.returns);
    },
  };
}
