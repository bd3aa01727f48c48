/** Checks that a provider's plan is consistent with the configuration. */
import {
  type AttributeSchema,
  type BlockSchema,
  identical,
  isWhollyKnown,
  type Value,
} from "../../values/mod.ts";
import {
  extendPath,
  isAbsentOrUnknown,
  isSingle,
  type Key,
  type Nested,
  partOf,
  partsOf,
  problemAt,
} from "./nesting.ts";

/** The prior, configured and planned values at one path. */
interface Comparison {
  readonly path: string;
  /** Under a sensitive attribute the path stops growing, since a map's keys are part of the secret. */
  readonly hidden: boolean;
  readonly prior: Value;
  readonly config: Value;
  readonly planned: Value;
}

/**
 * Lists the ways in which a provider's plan differs from the configuration. The messages show no values, since
 * any value may have come from a sensitive expression.
 */
export function planProblems(block: BlockSchema, prior: Value, config: Value, planned: Value): string[] {
  return [...new Set(objectProblems(block, { path: "", hidden: false, prior, config, planned }))];
}

function descend(comparison: Comparison, key: Key, sensitive: boolean = false): Comparison {
  return {
    path: comparison.hidden ? comparison.path : extendPath(comparison.path, comparison.planned, key),
    hidden: comparison.hidden || sensitive,
    prior: partOf(comparison.prior, key),
    config: partOf(comparison.config, key),
    planned: partOf(comparison.planned, key),
  };
}

/** Checks a path at which the configured or the planned value is null or unknown. */
function presenceProblems({ path, config, planned }: Comparison): string[] {
  if (config.kind === planned.kind) return [];
  if (config.kind === "null") return [problemAt(path, "is planned, but is not in the configuration")];
  if (planned.kind === "null") return [problemAt(path, "is in the configuration, but not in the plan")];
  if (planned.kind === "unknown") return [problemAt(path, "is configured, but is unknown in the plan")];
  return [problemAt(path, "is unknown in the configuration, but known in the plan")];
}

function objectProblems(block: BlockSchema, comparison: Comparison): string[] {
  if (comparison.config.kind === "null" || comparison.planned.kind === "null") {
    return presenceProblems(comparison);
  }
  const problems: string[] = [];
  for (const [name, attribute] of block.attributes) {
    problems.push(...attributeProblems(attribute, descend(comparison, name, attribute.sensitive)));
  }
  for (const [name, nested] of block.blocks) {
    problems.push(...nestedProblems(nested, descend(comparison, name)));
  }
  return problems;
}

function attributeProblems(attribute: AttributeSchema, comparison: Comparison): string[] {
  const { path, prior, config, planned } = comparison;
  if (attribute.writeOnly) {
    return isAbsentOrUnknown(planned) ? [] : [problemAt(path, "is write-only, but has a value in the plan")];
  }
  if (attribute.computed && (config.kind === "null" || !attribute.optional)) return [];
  if (identical(planned, config)) return [];
  // A provider keeps the prior value to say that the configured one means the same.
  if (config.kind !== "null" && prior.kind !== "null" && identical(planned, prior)) return [];
  if (attribute.computed && config.kind === "unknown") return [];
  if (isAbsentOrUnknown(config) || isAbsentOrUnknown(planned)) return presenceProblems(comparison);
  if (!attribute.nested) {
    return [problemAt(path, "is planned with neither its configured nor its prior value")];
  }
  const countable = attribute.nested.nesting === "set" && isWhollyKnown(config) && isWhollyKnown(planned);
  return countable ? countProblems(comparison) : nestedProblems(attribute.nested, comparison);
}

function nestedProblems(nested: Nested, comparison: Comparison): string[] {
  const { config, planned } = comparison;
  if (isAbsentOrUnknown(config) || isAbsentOrUnknown(planned)) return presenceProblems(comparison);
  if (isSingle(nested)) return objectProblems(nested.block, comparison);
  // The elements of a set cannot be told apart once the provider has filled them in.
  if (nested.nesting === "set") return [];
  const miscounted = countProblems(comparison);
  if (miscounted.length > 0) return miscounted;
  return partsOf(config).flatMap(([key]) => objectProblems(nested.block, descend(comparison, key)));
}

function countProblems({ path, config, planned }: Comparison): string[] {
  const [wanted, got] = [partsOf(config).length, partsOf(planned).length];
  return wanted === got
    ? []
    : [problemAt(path, `has ${wanted} in the configuration, but ${got} in the plan`)];
}
