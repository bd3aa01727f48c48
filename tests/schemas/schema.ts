/** Generates the schemas of resource types, with every kind of nesting that plugin protocol 6 has. */
import { encodeMessage } from "../../src/providers/plugin/protobuf.ts";
import { SCHEMA_MESSAGES } from "../../src/providers/plugin/schema.ts";
import type { Chooser } from "../support/seeds.ts";

export const NESTINGS = ["single", "list", "set", "map", "group"] as const;
export type Nesting = typeof NESTINGS[number];

/** A type as the protocol writes it in JSON. */
export type Type = string | [string, unknown];

/** An attribute with a `type`, an attribute with nested `members`, or a nested block. */
export interface Member {
  readonly name: string;
  readonly type?: Type;
  readonly nesting?: Nesting;
  readonly members?: readonly Member[];
  readonly isBlock?: boolean;
  readonly required?: boolean;
  readonly optional?: boolean;
  readonly computed?: boolean;
  readonly sensitive?: boolean;
  readonly writeOnly?: boolean;
  /** A change replaces the object. */
  readonly replaces?: boolean;
  /** An update keeps the computed value, and does not make it unknown. */
  readonly stable?: boolean;
}

export const isSingle = ({ nesting }: Member) => nesting === "single" || nesting === "group";

const TYPES: readonly Type[] = [
  ...["string", "string", "string", "number", "bool"],
  ["list", "string"],
  ["set", "string"],
  ["map", "string"],
  ["object", { p: "string", q: "number" }],
  ["list", ["object", { p: "string", q: ["set", "number"] }]],
  ["set", ["object", { p: "string", q: "bool" }]],
  ["map", ["list", "string"]],
];

const MODES = [
  { required: true },
  ...Array(4).fill({ optional: true }),
  ...Array(3).fill({ optional: true, computed: true }),
  ...Array(2).fill({ computed: true }),
];

/** What the members around a new one allow. */
interface Place {
  readonly depth: number;
  readonly inAttribute?: boolean;
  readonly inSet?: boolean;
  readonly inCollection?: boolean;
  /** Inside an attribute that the provider may compute, and inside one that only the provider sets. */
  readonly inComputed?: boolean;
  readonly readOnly?: boolean;
}

function member(dice: Chooser, name: string, place: Place): Member {
  const isNested = place.depth < 3 && dice.chance([0.6, 0.35, 0.2][place.depth]!);
  const isBlock = isNested && !place.inAttribute && dice.chance(0.4);
  const mode = isBlock ? {} : place.readOnly ? { computed: true } : dice.pick(MODES);
  const common = {
    name,
    ...mode,
    sensitive: !isBlock && dice.chance(0.07),
    replaces: (isBlock || !mode.computed) && dice.chance(0.07),
    stable: dice.chance(0.4),
  };
  if (!isNested) {
    const writeOnly = mode.optional && !mode.computed && !place.inSet && !place.inComputed &&
      dice.chance(0.12);
    return {
      ...common,
      writeOnly,
      type: !place.inCollection && dice.chance(0.08) ? "dynamic" : dice.pick(TYPES),
    };
  }
  const nesting = dice.pick(NESTINGS.slice(0, isBlock && dice.chance(0.4) ? 5 : 4));
  const members = membersAt(dice, {
    depth: place.depth + 1,
    inAttribute: !isBlock,
    inSet: place.inSet || nesting === "set",
    inCollection: place.inCollection || !isSingle({ name, nesting }),
    inComputed: place.inComputed || mode.computed,
    readOnly: mode.computed && !mode.optional,
  });
  return { ...common, isBlock, nesting, members };
}

function membersAt(dice: Chooser, place: Place): Member[] {
  return ["a", "bb", "c"].slice(0, dice.pick([1, 2, 3])).map((name) => member(dice, name, place));
}

export function resourceSchema(dice: Chooser): Member[] {
  const id = { name: "id", type: "string", computed: true, stable: true };
  return [...membersAt(dice, { depth: 0 }), id, { name: "label", type: "string", required: true }];
}

const { ATTRIBUTE_6, BLOCK, IDENTITIES, IDENTITY, SCHEMA, SCHEMAS } = SCHEMA_MESSAGES;
const codeOf = ({ nesting }: Member) => NESTINGS.indexOf(nesting!) + 1;

function encodeAttribute(attribute: Member): Uint8Array {
  const { type, members } = attribute;
  return encodeMessage(ATTRIBUTE_6, {
    ...attribute,
    type: type && new TextEncoder().encode(JSON.stringify(type)),
    nested: members && { attributes: members.map(encodeAttribute), nesting: codeOf(attribute) },
  });
}

function encodeBlock(members: readonly Member[]): Uint8Array {
  return encodeMessage(BLOCK, {
    attributes: members.filter(({ isBlock }) => !isBlock).map(encodeAttribute),
    blocks: members.filter(({ isBlock }) => isBlock).map((block) => ({
      name: block.name,
      block: encodeBlock(block.members!),
      nesting: codeOf(block),
    })),
  });
}

export type Schemas = Readonly<Record<string, readonly Member[]>>;

/** The answer to `GetProviderSchema`. Each type is both a resource and a data source. */
export function encodeSchemas(schemas: Schemas): Uint8Array {
  const encode = (members: readonly Member[]) => encodeMessage(SCHEMA, { block: encodeBlock(members) });
  const types = Object.entries(schemas).map(([name, members]) => ({ name, content: encode(members) }));
  return encodeMessage(SCHEMAS, {
    provider: encode([]),
    managed: types,
    data: types,
    capabilities: { plansDestroy: true },
  });
}

/** The answer to `GetResourceIdentitySchemas`. An object's label is its identity. */
export function encodeIdentities(schemas: Schemas): Uint8Array {
  const label = { name: "label", type: new TextEncoder().encode('"string"'), required: true };
  const content = encodeMessage(IDENTITY, { attributes: [label] });
  return encodeMessage(IDENTITIES, { managed: Object.keys(schemas).map((name) => ({ name, content })) });
}
