import { collect, type Diagnostic, error } from "../../diagnostics/mod.ts";
import type { Block, BodySchema } from "../../hcl/mod.ts";
import { blocksOf, onlyBlock, readBody } from "./bodies.ts";
import { readConditions } from "./conditions.ts";
import { checkName } from "./constants.ts";
import type { Check, Resource } from "../model.ts";
import type { ProviderTable } from "./required_providers.ts";
import { readResource } from "./resource.ts";

const SCHEMA: BodySchema = { blocks: { data: ["type", "name"], assert: [] } };
const NOT_IN_CHECKS: BodySchema = { attributes: ["count", "for_each"], blocks: { lifecycle: [] } };

/** Reads a `check` block, and the data source that it may hold. */
export function readCheck(
  block: Block,
  providers: ProviderTable,
  into: Diagnostic[],
): { check: Check; data?: Resource } {
  const { labels: [name = ""], range } = block;
  checkName(name, "check", block, into);
  const content = readBody(block.body, SCHEMA, into);
  if (blocksOf(content, "assert").length === 0) {
    into.push(error("Check without an assertion", "Add at least one assert block.", range));
  }
  const check = { name, assertions: readConditions([content], "assert", into), range };
  const nested = onlyBlock(content, "data", into);
  if (nested === undefined) return { check };

  const found = collect([], () => nested.body.partialContent(NOT_IN_CHECKS));
  for (const { range } of found ? [...found.attributes.values(), ...found.blocks] : []) {
    const detail =
      "It takes no count, for_each or lifecycle. Remove this, or move the data block out of the check.";
    into.push(error("Invalid data source in a check", detail, range));
  }
  const data = readResource([nested], providers, into);
  return { check, data: data && { ...data, check: name } };
}
