import { formatInstance } from "../../addresses/mod.ts";
import { DiagnosticError, diagnosticsOf, messageOf } from "../../diagnostics/mod.ts";
import type { ObjectChange } from "../../state/mod.ts";
import {
  impliedType,
  isWhollyKnown,
  pathsWithMark,
  SENSITIVE,
  unknownValue,
  type Value,
} from "../../values/mod.ts";
import { encodeObject, NO_METADATA, visibleValue } from "../stored_object.ts";
import { idIn } from "../structure/node.ts";
import { logCondition } from "./check_log.ts";
import {
  checkPostconditions,
  type Instance,
  publish,
  reported,
  type ResourceHandle,
  stepOf,
} from "./instance.ts";
import { addressIn } from "./module_instance.ts";
import { providerFault } from "./replies.ts";
import { ask } from "./retrying.ts";
import { validateConfig } from "./validation.ts";
import { type Walk, warn } from "./walk.ts";

async function fetchValue(
  walk: Walk,
  instance: Instance,
  handle: ResourceHandle,
  config: Value,
): Promise<Value> {
  await validateConfig(walk, handle, config);
  const { value } = await reported(walk, stepOf(instance, "read"), async () => {
    const reply = await ask(
      walk,
      handle,
      (provider) =>
        provider.readData(instance.address.type, config, handle.meta, formatInstance(instance.address)),
      config,
    );
    if (reply.value.kind === "null" || !isWhollyKnown(reply.value)) {
      const problem = "reading gave no object, or one with unknown values";
      throw new DiagnosticError([providerFault(instance, "Provider produced invalid object", [problem])]);
    }
    return { value: visibleValue(instance.block, reply.value, pathsWithMark(config, SENSITIVE)) };
  });
  return value;
}

/**
 * Reads a data source whose `config` is wholly known, and hands the result to `store`. Inside a `check`
 * block a failure is only a warning, and fails that check. The assertions then see an unknown value while
 * planning, and in the apply, where they must come to an answer, the arguments alone.
 */
export async function readDataSource(
  walk: Walk,
  instance: Instance,
  handle: ResourceHandle,
  config: Value,
  store: (change: ObjectChange, value: Value) => void,
): Promise<void> {
  const keep = (value: Value): void => {
    const object = encodeObject(handle.schema, { value }, NO_METADATA);
    store({ kind: "object", address: instance.address, provider: handle.connection.address, object }, value);
    publish(instance, value);
  };
  let value: Value | undefined;
  try {
    value = await fetchValue(walk, instance, handle, config);
    keep(value);
    await checkPostconditions(walk, instance, value);
  } catch (thrown) {
    const { node, module } = instance;
    if (node.resource.check === undefined) throw thrown;
    for (const diagnostic of diagnosticsOf(thrown)) warn(walk, diagnostic);
    if (value !== undefined) return;
    const name = `check.${node.resource.check}`;
    const check = walk.structure.nodes.get(idIn(node.config, name))!;
    logCondition(walk.checks, check, addressIn(module, name), "fail", messageOf(thrown));
    if (walk.phase === "apply") keep(visibleValue(instance.block, config, []));
    else publish(instance, unknownValue(impliedType(instance.block)));
  }
}
