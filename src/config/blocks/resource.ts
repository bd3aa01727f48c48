import type { ResourceMode } from "../../addresses/mod.ts";
import type { Diagnostic } from "../../diagnostics/mod.ts";
import type { BodySchema } from "../../hcl/mod.ts";
import { blocksOf, type Layers, refuseReserved, splitMeta } from "./bodies.ts";
import { checkName } from "./constants.ts";
import { LIFECYCLE_SCHEMA, readLifecycle } from "./lifecycle.ts";
import { readDependsOn, readLifecycles, readRepetition } from "./meta_arguments.ts";
import type { Resource } from "../model.ts";
import { readProvisioners } from "./provisioner.ts";
import { providerReference } from "./references.ts";
import type { ProviderTable } from "./required_providers.ts";

const ATTRIBUTES = ["count", "for_each", "provider", "depends_on"];
const SCHEMA: BodySchema = { attributes: ATTRIBUTES, blocks: { lifecycle: [], locals: [] } };
const MANAGED_SCHEMA: BodySchema = {
  attributes: ATTRIBUTES,
  blocks: { lifecycle: [], locals: [], connection: [], provisioner: ["type"] },
};

/** Reads a `resource`, `data` or `ephemeral` block. */
export function readResource(
  blocks: Layers,
  providers: ProviderTable,
  into: Diagnostic[],
): Resource | undefined {
  const [block] = blocks;
  const { labels: [type = "", name = ""], range } = block;
  const mode: ResourceMode = block.type === "data" || block.type === "ephemeral" ? block.type : "managed";
  checkName(type, "resource type", block, into);
  checkName(name, "resource", block, into);
  const split = splitMeta(blocks, mode === "managed" ? MANAGED_SCHEMA : SCHEMA, into);
  if (split === undefined) return undefined;
  const { layers, meta, rest } = split;
  refuseReserved(meta, ["locals"], into);
  const lifecycles = readLifecycles(layers, LIFECYCLE_SCHEMA, into);
  const written = meta.attributes.get("provider")?.expression;
  const reference = (written && providerReference(written, into)) ??
    { localName: type.split("_")[0]!, range };
  return {
    mode,
    type,
    name,
    body: rest,
    repetition: readRepetition(layers, lifecycles, into),
    providerReference: reference,
    provider: providers.use(reference.localName, reference.range),
    dependsOn: readDependsOn(layers, into),
    ...readLifecycle(lifecycles, mode, into),
    provisioners: readProvisioners(meta, into),
    connection: blocksOf(meta, "connection")[0]?.body,
    range,
  };
}
