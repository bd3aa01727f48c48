/** Decodes a provider's schemas from the plugin protocol, one resource type at a time. */
import { type Diagnostic, fail } from "../../diagnostics/mod.ts";
import {
  type AttributeSchema,
  type BlockSchema,
  impliedType,
  isSingle,
  listType,
  mapType,
  type NestedBlockSchema,
  type Nesting,
  setType,
  type Type,
  typeFromJson,
} from "../../values/mod.ts";
import type { FunctionParameter, FunctionSignature, ProviderSchema, ResourceSchema } from "../provider.ts";
import { diagnosticsFromWire } from "./convert.ts";
import { DIAGNOSTIC, type Protocol } from "./messages.ts";
import { decodeMessage, type MessageFields } from "./protobuf.ts";

/** A provider's answers to the two calls for schemas, as it sent them. */
export interface RawSchema {
  readonly protocol: Protocol;
  readonly schemas: Uint8Array;
  readonly identities: Uint8Array;
}

export interface PluginSchema extends ProviderSchema {
  /** Unless this is set, each process must be asked for its schema before any other call. */
  readonly fetchOptional: boolean;
  readonly diagnostics: readonly Diagnostic[];
  readonly raw: RawSchema;
}

// A message is declared as bytes if it can be decoded later, or if it is recursive.
const ENTRY = { name: [1, "string"], content: [2, "bytes"] } as const;
const SCHEMAS = {
  provider: [1, "bytes"],
  managed: [2, ENTRY, "repeated"],
  data: [3, ENTRY, "repeated"],
  diagnostics: [4, DIAGNOSTIC, "repeated"],
  meta: [5, "bytes"],
  capabilities: [6, { plansDestroy: [1, "bool"], fetchOptional: [2, "bool"], movesState: [3, "bool"] }],
  functions: [7, ENTRY, "repeated"],
  ephemeral: [8, ENTRY, "repeated"],
} as const;
const IDENTITIES = { managed: [1, ENTRY, "repeated"], diagnostics: [2, DIAGNOSTIC, "repeated"] } as const;
const SCHEMA = { version: [1, "int"], block: [2, "bytes"] } as const;
const BLOCK = {
  attributes: [2, "bytes", "repeated"],
  blocks: [
    3,
    {
      name: [1, "string"],
      block: [2, "bytes"],
      nesting: [3, "int"],
      minItems: [4, "int"],
      maxItems: [5, "int"],
    },
    "repeated",
  ],
} as const;
const BLOCK_FLAGS = { deprecated: [6, "bool"] } as const;
const ATTRIBUTE_5 = {
  name: [1, "string"],
  type: [2, "bytes"],
  required: [4, "bool"],
  optional: [5, "bool"],
  computed: [6, "bool"],
  sensitive: [7, "bool"],
  deprecated: [9, "bool"],
  writeOnly: [10, "bool"],
} as const;
const ATTRIBUTE_6 = {
  ...ATTRIBUTE_5,
  nested: [10, { attributes: [1, "bytes", "repeated"], nesting: [3, "int"] }],
  writeOnly: [11, "bool"],
} as const;
const IDENTITY = {
  version: [1, "int"],
  attributes: [2, { name: [1, "string"], type: [2, "bytes"], required: [3, "bool"] }, "repeated"],
} as const;
const PARAMETER = {
  name: [1, "string"],
  type: [2, "bytes"],
  allowNull: [3, "bool"],
  allowUnknown: [4, "bool"],
} as const;
const FUNCTION = {
  parameters: [1, PARAMETER, "repeated"],
  variadic: [2, PARAMETER],
  returns: [3, { type: [1, "bytes"] }],
} as const;
export const SCHEMA_MESSAGES = {
  ENTRY,
  SCHEMAS,
  IDENTITIES,
  SCHEMA,
  BLOCK,
  ATTRIBUTE_5,
  ATTRIBUTE_6,
  IDENTITY,
  PARAMETER,
  FUNCTION,
} as const;
const NESTINGS: readonly (Nesting | undefined)[] = [undefined, "single", "list", "set", "map", "group"];
const NOTHING = new Uint8Array();

/** Indexes the types by name. Each is decoded when it is first asked for. */
export function decodeSchema(raw: RawSchema): PluginSchema {
  const { protocol, schemas, identities } = raw;
  const all = decodeMessage(SCHEMAS, schemas);
  const allIdentities = decodeMessage(IDENTITIES, identities);
  const identityOf = lazyIndex(allIdentities.managed, decodeIdentity);
  const decodeType = (bytes: Uint8Array = NOTHING): ResourceSchema => {
    const { version = 0, block } = decodeMessage(SCHEMA, bytes);
    return { version, block: decodeBlock(block, protocol) };
  };
  const types = {
    managed: lazyIndex(all.managed, (bytes, name) => ({ ...decodeType(bytes), identity: identityOf(name) })),
    data: lazyIndex(all.data, decodeType),
    ephemeral: lazyIndex(all.ephemeral, decodeType),
  };
  return {
    provider: decodeType(all.provider).block,
    providerMeta: all.meta?.length ? decodeType(all.meta).block : undefined,
    plansDestroy: all.capabilities?.plansDestroy ?? false,
    movesState: all.capabilities?.movesState ?? false,
    fetchOptional: all.capabilities?.fetchOptional ?? false,
    diagnostics: [...diagnosticsFromWire(all), ...diagnosticsFromWire(allIdentities)],
    raw,
    resource: (mode, type) => types[mode](type),
    function: lazyIndex(all.functions, decodeFunction),
  };
}

function lazyIndex<T>(
  entries: readonly MessageFields<typeof ENTRY>[] | undefined,
  decode: (bytes: Uint8Array, name: string) => T,
): (name: string) => T | undefined {
  const encoded = new Map(entries?.map(({ name, content = NOTHING }) => [name, content]));
  const decoded = new Map<string, T>();
  return (name) => {
    const bytes = encoded.get(name);
    if (bytes && !decoded.has(name)) decoded.set(name, decode(bytes, name));
    return decoded.get(name);
  };
}

function decodeBlock(bytes: Uint8Array | undefined, protocol: Protocol): BlockSchema {
  const { attributes = [], blocks = [] } = decodeMessage(BLOCK, bytes ?? NOTHING);
  return {
    attributes: byName(attributes.map((attribute) => decodeAttribute(attribute, protocol))),
    blocks: byName(blocks.map(({ name = "", block, nesting, ...limits }): [string, NestedBlockSchema] => [
      name,
      {
        ...limits,
        ...decodeMessage(BLOCK_FLAGS, block ?? NOTHING),
        nesting: nestingOf(name, nesting),
        block: decodeBlock(block, protocol),
      },
    ])),
  };
}

function decodeAttribute(bytes: Uint8Array, protocol: Protocol): [string, AttributeSchema] {
  const { name = "", type, nested, ...flags }: MessageFields<typeof ATTRIBUTE_6> = protocol === 5
    ? decodeMessage(ATTRIBUTE_5, bytes)
    : decodeMessage(ATTRIBUTE_6, bytes);
  if (!nested) return [name, { ...flags, type: decodeTypeJson(type) }];
  const attributes = byName((nested.attributes ?? []).map((inner) => decodeAttribute(inner, protocol)));
  const block: BlockSchema = { attributes, blocks: new Map() };
  const object = impliedType(block);
  const nesting = nestingOf(name, nested.nesting);
  if (isSingle(nesting)) {
    return [name, { ...flags, type: object, nested: { nesting: "single", block } }];
  }
  const collection = { list: listType, set: setType, map: mapType }[nesting];
  return [name, { ...flags, type: collection(object), nested: { nesting, block } }];
}

export function nestingOf(name: string, code: number = 0): Nesting {
  return NESTINGS[code] ?? fail(
    "Unsupported provider schema",
    `The provider nests "${name}" in a way (${code}) that holdfast does not know. Upgrade holdfast.`,
  );
}

function decodeIdentity(bytes: Uint8Array): ResourceSchema["identity"] {
  const { version = 0, attributes = [] } = decodeMessage(IDENTITY, bytes);
  const entries = attributes.map(({ name = "", type, required = false }): [string, AttributeSchema] => [
    name,
    { type: decodeTypeJson(type), required, optional: !required },
  ]);
  return { version, block: { attributes: byName(entries), blocks: new Map() } };
}

function decodeFunction(bytes: Uint8Array): FunctionSignature {
  const { parameters = [], variadic, returns } = decodeMessage(FUNCTION, bytes);
  return {
    parameters: parameters.map(decodeParameter),
    variadic: variadic && decodeParameter(variadic),
    returns: decodeTypeJson(returns?.type),
  };
}

function decodeParameter(parameter: MessageFields<typeof PARAMETER>): FunctionParameter {
  const { name = "", type, allowNull = false, allowUnknown = false } = parameter;
  return { name, type: decodeTypeJson(type), allowNull, allowUnknown };
}

function decodeTypeJson(bytes: Uint8Array | undefined): Type {
  return typeFromJson(JSON.parse(new TextDecoder().decode(bytes)));
}

function byName<T>(entries: [string, T][]): Map<string, T> {
  return new Map(entries.sort(([a], [b]) => a < b ? -1 : 1));
}
