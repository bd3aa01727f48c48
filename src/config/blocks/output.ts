import { collect, type Diagnostic, error } from "../../diagnostics/mod.ts";
import type { BodySchema } from "../../hcl/mod.ts";
import { type Layers, overrideContent, readBody, requireArguments } from "./bodies.ts";
import { readConditions } from "./conditions.ts";
import { boolArgument, checkName, stringArgument } from "./constants.ts";
import { readDependsOn } from "./meta_arguments.ts";
import type { Output } from "../model.ts";
import { readType } from "./variable.ts";

const SCHEMA: BodySchema = {
  attributes: ["value", "type", "description", "sensitive", "ephemeral", "deprecated", "depends_on"],
  blocks: { precondition: [] },
};

export function readOutput(blocks: Layers, isRoot: boolean, into: Diagnostic[]): Output | undefined {
  const { labels: [name = ""], range } = blocks[0];
  checkName(name, "output", blocks[0], into);
  const layers = blocks.map((block) => readBody(block.body, SCHEMA, into));
  requireArguments(layers[0]!, ["value"], range, into);
  const content = layers.reduce(overrideContent);
  const type = content.attributes.get("type")?.expression;
  const output = {
    name,
    constraint: type && collect(into, () => readType(type)),
    description: stringArgument(content, "description", into),
    sensitive: boolArgument(content, "sensitive", into) ?? false,
    ephemeral: boolArgument(content, "ephemeral", into) ?? false,
    deprecated: stringArgument(content, "deprecated", into),
    dependsOn: readDependsOn(layers, into),
    preconditions: readConditions(layers, "precondition", into),
    range,
  };
  if (isRoot && output.ephemeral) {
    const detail = "The root module's outputs are stored in the state. Remove ephemeral, or the output.";
    into.push(error("Ephemeral output in the root module", detail, range));
  }
  if (isRoot && output.deprecated === "") {
    into.push(
      error("Invalid deprecated argument", "Say what to use instead, or remove the argument.", range),
    );
  }
  const expression = content.attributes.get("value")?.expression;
  return expression && { ...output, expression };
}
