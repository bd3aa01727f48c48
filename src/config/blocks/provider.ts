import { collect, type Diagnostic, error, warning } from "../../diagnostics/mod.ts";
import type { BodySchema } from "../../hcl/mod.ts";
import { type Layers, refuseReserved, splitMeta } from "./bodies.ts";
import { checkName, isSetToNull, stringArgument } from "./constants.ts";
import type { ProviderBlock } from "../model.ts";
import type { ProviderTable } from "./required_providers.ts";

const SCHEMA: BodySchema = {
  attributes: ["alias", "version", "for_each", "count", "depends_on", "source"],
  blocks: { lifecycle: [], locals: [] },
};

export function readProviderBlock(
  blocks: Layers,
  isRoot: boolean,
  providers: ProviderTable,
  into: Diagnostic[],
): ProviderBlock | undefined {
  const { labels: [localName = ""], range } = blocks[0];
  const split = splitMeta(blocks, SCHEMA, into);
  if (split === undefined) return undefined;
  const { meta, rest } = split;
  refuseReserved(meta, ["count", "depends_on", "source", "lifecycle", "locals"], into);
  const alias = stringArgument(meta, "alias", into);
  if (alias !== undefined) checkName(alias, "provider alias", meta.attributes.get("alias")!, into);
  const version = meta.attributes.get("version");
  if (version) {
    const summary = "Version constraints in provider blocks are deprecated";
    into.push(warning(summary, "Move this one to required_providers.", version.range));
  }
  const forEach = meta.attributes.get("for_each")?.expression;
  if (forEach && !meta.attributes.has("alias")) {
    const detail = "The default configuration of a provider has one instance. Give this block an alias.";
    into.push(error("Provider for_each needs an alias", detail, forEach.range));
  }
  const proxy = !isRoot && !version && !forEach && collect([], () => rest.content({})) !== undefined;
  const provider = providers.use(
    localName,
    range,
    version && !isSetToNull(version) ? version.expression : undefined,
  );
  return { localName, alias, provider, forEach, body: rest, proxy, range };
}
