/** Works around the inconsistent answers of providers that are built on the legacy plugin SDK. */
import {
  type BlockSchema,
  emptyObject,
  identical,
  isSingle,
  isWhollyKnown,
  type Type,
  unknownValue,
  type Value,
} from "../../values/mod.ts";
import { mapParts, partOf } from "./nesting.ts";

/**
 * Providers on the legacy SDK answer null for blocks that are absent, where a configuration gives an empty
 * collection. This makes the two agree. Unknown blocks stay unknown, since their number is not known either.
 */
export function normalizeLegacyObject(block: BlockSchema, value: Value): Value {
  if (block.blocks.size === 0) return value;
  return mapParts(value, (part, name) => {
    const nested = block.blocks.get(String(name));
    if (!nested) return part;
    if (part.kind === "null") return nested.nesting === "single" ? part : partOf(emptyObject(block), name);
    if (isSingle(nested.nesting)) return normalizeLegacyObject(nested.block, part);
    return mapParts(part, (item) => normalizeLegacyObject(nested.block, item));
  });
}

function isWrittenAsBlocks(type: Type): boolean {
  return (type.kind === "list" || type.kind === "set") && type.element.kind === "object";
}

/**
 * When the configuration has an unknown set of objects, as a `dynamic` block with an unknown `for_each` gives,
 * the legacy SDK plans to keep the old objects. This makes them unknown in the plan too, so that the change is
 * shown and can be applied. As in Terraform and OpenTofu, an unknown attribute that is written as blocks causes
 * an update, while unknown nested blocks alone do not.
 *
 * Those two never make nested blocks unknown. So the blocks that `isNeeded` names stay as the provider planned them,
 * since an unknown value could replace the resources that read them.
 */
export function keepUnknownBlocks(
  block: BlockSchema,
  { prior, config, planned }: Readonly<Record<"prior" | "config" | "planned", Value>>,
  isNeeded: (name: string) => boolean,
): Value {
  const reveal = (schema: BlockSchema, written: Value, object: Value, blocksToo: boolean): Value =>
    mapParts(object, (part, name) => {
      const given = partOf(written, name);
      if (isWhollyKnown(given) || (blocksToo && written === config && isNeeded(String(name)))) return part;
      const nested = schema.blocks.get(String(name));
      if (given.kind === "unknown") {
        return (nested ? blocksToo : isWrittenAsBlocks(part.type)) ? unknownValue(part.type) : part;
      }
      if (nested === undefined || nested.nesting === "set") return part;
      if (isSingle(nested.nesting)) return reveal(nested.block, given, part, blocksToo);
      return mapParts(part, (item, key) => reveal(nested.block, partOf(given, key), item, blocksToo));
    });
  const result = reveal(block, config, planned, false);
  return identical(prior, result) ? result : reveal(block, config, result, true);
}
