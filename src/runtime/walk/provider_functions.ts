import { type ProviderAddress, providerIdentity } from "../../addresses/mod.ts";
import type { Module } from "../../config/mod.ts";
import { createLimiter, type Limiter } from "../../graph/mod.ts";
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

/** A walk's calls of providers' functions. */
export interface FunctionCalls {
  /** By function and arguments. The functions are pure, so each call is made once. */
  readonly results: Map<string, { answer?: FunctionReply; readonly answered: Promise<void> }>;
  readonly limiter: Limiter;
}

/** One `for` can ask for thousands of calls at once, and each takes memory in the provider while it runs. */
const MAX_CONCURRENT_CALLS = 50;

export function createFunctionCalls(): FunctionCalls {
  return { results: new Map(), limiter: createLimiter(MAX_CONCURRENT_CALLS) };
}

async function callFunction(
  walk: Walk,
  provider: ProviderAddress,
  name: string,
  args: readonly Value[],
): Promise<FunctionReply> {
  return await walk.functionCalls.limiter(async () =>
    (await walk.engine.providers.any(provider)).callFunction(name, args)
  );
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
      let result = walk.functionCalls.results.get(key);
      if (result === undefined) {
        const answered = callFunction(walk, provider, name, args).then((answer) =>
          void (result!.answer = answer)
        );
        walk.functionCalls.results.set(key, result = { answered });
      }
      const { answer } = result;
      if (answer !== undefined && "error" in answer) throw new FunctionError(answer.error, answer.argument);
      if (answer === undefined) pending.push(result.answered);
      return answer?.value ?? unknownValue(signature.returns);
    },
  };
}
