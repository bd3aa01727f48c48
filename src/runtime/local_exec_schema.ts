import { type AttributeSchema, type BlockSchema, BOOL, listType, mapType, STRING } from "../values/mod.ts";

/** The arguments of a `local-exec` provisioner. */
export const LOCAL_EXEC_SCHEMA: BlockSchema = {
  attributes: new Map<string, AttributeSchema>([
    ["command", { type: STRING, required: true }],
    ["environment", { type: mapType(STRING), optional: true }],
    ["interpreter", { type: listType(STRING), optional: true }],
    ["quiet", { type: BOOL, optional: true }],
    ["working_dir", { type: STRING, optional: true }],
  ]),
  blocks: new Map(),
};
