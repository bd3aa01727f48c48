/** Evaluates a block of the encryption configuration. It sees what a backend block sees, and key providers. */
import { type EarlyOptions, earlyScope, type LoadedRoot, type Variable } from "../config/mod.ts";
import { fail } from "../diagnostics/mod.ts";
import { bodyExpressions, decodeBody, type Scope } from "../lang/mod.ts";
import type { Environment } from "../platform/mod.ts";
import { Arguments, isWhollyKnown, unmarkDeep, type Value } from "../values/mod.ts";
import type { LinkedKeyProvider, LinkedMethod } from "./blocks.ts";
import { keyPairValue } from "./key_pair.ts";
import type { KeyProviderBlock } from "./key_providers/key_provider.ts";
import { addressOf } from "./settings.ts";

/** The folder that the configuration is evaluated in. */
export interface EncryptionFolder extends Omit<EarlyOptions, "variables"> {
  readonly root: Pick<LoadedRoot, "module" | "functionNames">;
  readonly env: Environment;
  /** The values that root variables were given. */
  values(): Promise<ReadonlyMap<string, Value>>;
  /** Asks the user for a required variable. Returns undefined if nobody can be asked. */
  ask(variable: Variable): Promise<Value | undefined>;
}

function withKeys(scope: Scope, keys: ReadonlyMap<string, Uint8Array>): Scope {
  return {
    ...scope,
    resolve: (traversal) =>
      traversal.root === "key_provider"
        ? { value: keyPairValue(keys.get(addressOf(traversal)!)!), consumed: 2 }
        : scope.resolve(traversal),
  };
}

async function decode(
  { body, implementation: { schema }, functions }: LinkedMethod | LinkedKeyProvider,
  keys: ReadonlyMap<string, Uint8Array>,
  folder: EncryptionFolder,
): Promise<Value> {
  // Variables are read only if the block may use one, so that a mistake in a variables file cannot stop it.
  const usesValues = bodyExpressions(body, schema).traversals.some(({ root }) => root !== "key_provider");
  const values = new Map(usesValues ? await folder.values() : []);
  const root = {
    module: folder.root.module,
    functionNames: [...usesValues ? folder.root.functionNames : [], ...functions],
  };
  while (true) {
    const missing: Variable[] = [];
    const variables = (variable: Variable): Value | undefined => {
      if (!values.has(variable.name) && variable.default === undefined) missing.push(variable);
      return values.get(variable.name);
    };
    try {
      return decodeBody(body, schema, withKeys(await earlyScope(root, { ...folder, variables }), keys));
    } catch (thrown) {
      const answer = missing[0] && await folder.ask(missing[0]);
      if (!answer) throw thrown;
      values.set(missing[0]!.name, answer);
    }
  }
}

/** `keys` has the key of each provider that the block refers to, by address. */
export async function evaluateBlock(
  block: LinkedMethod | LinkedKeyProvider,
  keys: ReadonlyMap<string, Uint8Array>,
  folder: EncryptionFolder,
): Promise<KeyProviderBlock> {
  const { dir, env } = folder;
  const refuse = (problem: string): never =>
    fail("Invalid encryption setting", `In ${block.address}: ${problem}`, block.range);
  const config = unmarkDeep(await decode(block, keys, folder));
  if (!isWhollyKnown(config)) refuse("Every argument must be known before anything is planned.");
  return { config, dir, settings: new Arguments(config, dir, env, refuse) };
}
