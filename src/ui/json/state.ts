import { LANGUAGE_VERSION } from "../../config/mod.ts";
import type { Schemas } from "../../runtime/mod.ts";
import { isEmptyState, type State } from "../../state/mod.ts";
import { type JsonObject, parseJson, typeToJson, valueToJson } from "../../values/mod.ts";
import { type AddressedObject, objectsInOrder, storedValue } from "../stored_value.ts";
import { checksJson } from "./checks.ts";
import { instanceHead, moduleTree } from "./module_tree.ts";
import { byName, objectOf, present, sensitiveMirror, unlessEmpty } from "./value.ts";

const FORMAT_VERSION = "1.0";

function objectJson(addressed: AddressedObject, schemas: Schemas): JsonObject {
  const { address, provider, deposed, object } = addressed;
  const { value } = storedValue(addressed, schemas);
  return present({
    ...instanceHead(address, provider),
    schema_version: object.schemaVersion,
    values: valueToJson(value),
    sensitive_values: sensitiveMirror(value),
    depends_on: unlessEmpty([...object.dependencies]),
    tainted: object.tainted || undefined,
    deposed_key: deposed,
    identity_schema_version: object.identity?.schemaVersion,
    identity: object.identity && parseJson(object.identity.json),
  });
}

/** What `show -json` gives where there is no state. */
export function noStateJson(): JsonObject {
  return { format_version: FORMAT_VERSION };
}

/**
 * A state in the JSON format of Terraform and OpenTofu. It includes the sensitive values, and says which they
 * are.
 */
export function stateJson(state: State, schemas: Schemas): JsonObject {
  if (isEmptyState(state)) return noStateJson();
  const outputs = byName(state.outputs).map(([name, { value, sensitive }]) =>
    [name, { sensitive, value: valueToJson(value), type: typeToJson(value.type) }] as const
  );
  return present({
    format_version: FORMAT_VERSION,
    terraform_version: LANGUAGE_VERSION,
    values: present({
      outputs: unlessEmpty(objectOf(outputs)),
      root_module: moduleTree(
        objectsInOrder(state).map((addressed) => [addressed.address.module, objectJson(addressed, schemas)]),
      ),
    }),
    checks: checksJson(state.checkResults),
  });
}
