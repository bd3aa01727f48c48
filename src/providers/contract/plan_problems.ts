/** Checks that a provider's plan is consistent with the configuration. */
import {
  type AttributeSchema,
  type BlockSchema,
  identical,
  isSingle,
  isWhollyKnown,
  type Value,
} from "../../values/mod.ts";
import {
  extendPath,
  isAbsentOrUnknown,
  type Key,
  type Nested,
  partOf,
  partsOf,
  problemAt,
} from "./nesting.ts";

/** The prior, configured and planned values at one path. */
interface ComparedValues {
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

function descend(compared: ComparedValues, key: Key, sensitive: boolean = false): ComparedValues {
  return {
    path: compared.hidden ? compared.path : extendPath(compared.path, compared.planned, key),
    hidden: compared.hidden || sensitive,
    prior: partOf(compared.prior, key),
    config: partOf(compared.config, key),
    planned: partOf(compared.planned, key),
  };
}

/** Checks a path at which the configured or the planned value is null or unknown. */
function presenceProblems({ path, config, planned }: ComparedValues): string[] {
  if (config.kind === planned.kind) return [];
  if (config.kind === "null") return [problemAt(path, "is planned, but is not in the configuration")];
  if (planned.kind === "null") return [problemAt(path, "is in the configuration, but not in the plan")];
  if (planned.kind === "unknown") return [problemAt(path, "is configured, but is unknown in the plan")];
  return [problemAt(path, "is unknown in the configuration, but known in the plan")];
}

function objectProblems(block: BlockSchema, compared: ComparedValues): string[] {
  if (compared.config.kind === "null" || compared.planned.kind === "null") {
    return presenceProblems(compared);
  }
  const problems: string[] = [];
  for (const [name, attribute] of block.attributes) {
    problems.push(...attributeProblems(attribute, descend(compared, name, attribute.sensitive)));
  }
  for (const [name, nested] of block.blocks) {
    problems.push(...nestedProblems(nested, descend(compared, name)));
  }
  return problems;
}

function attributeProblems(attribute: AttributeSchema, compared: ComparedValues): string[] {
  const { path, prior, config, planned } = compared;
  if (attribute.writeOnly) {
    return isAbsentOrUnknown(planned) ? [] : [problemAt(path, "is write-only, but has a value in the plan")];
  }
  if (attribute.computed && (config.kind === "null" || !attribute.optional)) return [];
  if (identical(planned, config)) return [];
  // A provider keeps the prior value to say that the configured one means the same.
  if (config.kind !== "null" && prior.kind !== "null" && identical(planned, prior)) return [];
  if (attribute.computed && config.kind === "unknown") return [];
  if (isAbsentOrUnknown(config) || isAbsentOrUnknown(planned)) return presenceProblems(compared);
  if (!attribute.nested) {
    return [problemAt(path, "is planned with neither its configured nor its prior value")];
  }
  const countable = attribute.nested.nesting === "set" && isWhollyKnown(config) && isWhollyKnown(planned);
  return countable ? countProblems(compared) : nestedProblems(attribute.nested, compared);
}

function nestedProblems(nested: Nested, compared: ComparedValues): string[] {
  const { config, planned } = compared;
  if (isAbsentOrUnknown(config) || isAbsentOrUnknown(planned)) return presenceProblems(compared);
  if (isSingle(nested.nesting)) return objectProblems(nested.block, compared);
  // The elements of a set cannot be told apart once the provider has filled them in.
  if (nested.nesting === "set") return [];
  const miscounted = countProblems(compared);
  if (miscounted.length > 0) return miscounted;
  return partsOf(config).flatMap(([key]) => objectProblems(nested.block, descend(compared, key)));
}

function countProblems({ path, config, planned }: ComparedValues): string[] {
  const [wanted, got] = [partsOf(config).length, partsOf(planned).length];
  return wanted === got
    ? []
    : [problemAt(path, `has ${wanted} in the configuration, but ${got} in the plan`)];
}
