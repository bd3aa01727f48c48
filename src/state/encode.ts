import { compareKeys, formatModule, formatProviderConfig } from "../addresses/mod.ts";
import { compareUtf8 } from "../values/mod.ts";
import { encodeChecks } from "./check_codec.ts";
import { indent, type JsonMember } from "./json_text.ts";
import type { ResourceState, State, StoredObject, StoredOutput } from "./model.ts";
import { encodeObjectJson, type Placement } from "./object_codec.ts";
import { encodeOutput } from "./output_codec.ts";

/**
 * The `terraform_version` that holdfast writes. Both Terraform and OpenTofu have this release, and neither
 * refuses a state because of this field.
 */
const WRITER_VERSION = "1.11.0";

const objectCache = new WeakMap<StoredObject, Placement & { readonly bytes: Uint8Array }>();
const outputCache = new WeakMap<StoredOutput, Uint8Array>();
const encoder = new TextEncoder();

/** The file in pieces: bytes from the caches, and the short texts between them. */
type Pieces = (string | Uint8Array)[];

function objectBytes(object: StoredObject, placement: Placement): Uint8Array {
  const cached = objectCache.get(object);
  const { key, deposed, provider } = placement;
  if (cached && cached.key === key && cached.deposed === deposed && cached.provider === provider) {
    return cached.bytes;
  }
  const bytes = encoder.encode(`\n        ${indent(encodeObjectJson(object, placement), 4)}`);
  objectCache.set(object, { key, deposed, provider, bytes });
  return bytes;
}

function outputBytes(output: StoredOutput): Uint8Array {
  const bytes = outputCache.get(output) ?? encoder.encode(indent(encodeOutput(output), 2));
  outputCache.set(output, bytes);
  return bytes;
}

function lines(members: Iterable<JsonMember>, depth: number): string[] {
  return [...members].flatMap(([name, text]) =>
    text === undefined ? [] : `\n${"  ".repeat(depth)}${indent(`${JSON.stringify(name)}:${text}`, depth)}`
  );
}

function addResource(pieces: Pieces, resource: ResourceState, module: string): void {
  const instances = [...resource.instances].sort(([a], [b]) => compareKeys(a, b));
  // Only OpenTofu reads a provider on an instance, so it is written there only for its provider for_each.
  const perInstance = instances.some(([, instance]) => instance.provider.key !== undefined);
  const shared = perInstance ? undefined : instances[0]?.[1].provider;
  const head = lines([
    ["module", module === "" ? undefined : JSON.stringify(module)],
    ["mode", JSON.stringify(resource.address.mode)],
    ["type", JSON.stringify(resource.address.type)],
    ["name", JSON.stringify(resource.address.name)],
    ["provider", shared && JSON.stringify(formatProviderConfig(shared))],
    ...resource.unknownFields ?? [],
  ], 3);
  pieces.push(`\n    {${head.join(",")},\n      "instances": [`);
  for (const [instanceKey, instance] of instances) {
    const key = JSON.stringify(instanceKey);
    const provider = perInstance ? JSON.stringify(formatProviderConfig(instance.provider)) : undefined;
    if (instance.current) pieces.push(objectBytes(instance.current, { key, provider }), ",");
    for (const [deposed, object] of [...instance.deposed].sort(([a], [b]) => compareUtf8(a, b))) {
      pieces.push(objectBytes(object, { key, deposed: JSON.stringify(deposed), provider }), ",");
    }
  }
  closeList(pieces, "      ", "]\n    }");
}

/**
 * Closes a list or an object. Every element is followed by a comma, so the last comma is replaced by the line
 * break before the bracket.
 */
function closeList(pieces: Pieces, padding: string, bracket: string): void {
  if (pieces.at(-1) === ",") pieces[pieces.length - 1] = `\n${padding}`;
  pieces.push(bracket);
}

function addResources(pieces: Pieces, state: State): void {
  const sorted = [...state.resources.values()]
    .map((resource) => ({ resource, ...resource.address, module: formatModule(resource.address.module) }))
    .sort((a, b) =>
      compareUtf8(a.module, b.module) || compareUtf8(a.mode, b.mode) || compareUtf8(a.type, b.type) ||
      compareUtf8(a.name, b.name)
    );
  pieces.push('\n  "resources": [');
  for (const { resource, module } of sorted) {
    addResource(pieces, resource, module);
    pieces.push(",");
  }
  closeList(pieces, "  ", "],");
}

function addOutputs(pieces: Pieces, state: State): void {
  pieces.push('\n  "outputs": {');
  for (const [name, output] of [...state.outputs].sort(([a], [b]) => compareUtf8(a, b))) {
    pieces.push(`\n    ${indent(JSON.stringify(name), 0)}: `, outputBytes(output), ",");
  }
  closeList(pieces, "  ", "},");
}

function concatenate(pieces: Pieces): Uint8Array {
  // One UTF-16 unit takes at most three bytes.
  const limit = pieces.reduce((sum, piece) => sum + piece.length * (typeof piece === "string" ? 3 : 1), 0);
  const bytes = new Uint8Array(limit);
  let size = 0;
  for (const piece of pieces) {
    if (typeof piece === "string") size += encoder.encodeInto(piece, bytes.subarray(size)).written;
    else {
      bytes.set(piece, size);
      size += piece.length;
    }
  }
  return bytes.subarray(0, size);
}

/** The state as Terraform writes it. Objects and outputs that were encoded before are only copied. */
export function encodeState(state: State): Uint8Array {
  const head = lines([
    ["version", "4"],
    ["terraform_version", JSON.stringify(WRITER_VERSION)],
    ["serial", String(state.serial)],
    ["lineage", JSON.stringify(state.lineage)],
  ], 1);
  const tail = lines([["check_results", encodeChecks(state.checkResults)], ...state.unknownFields ?? []], 1);
  const pieces: Pieces = [`{${head.join(",")},`];
  addOutputs(pieces, state);
  addResources(pieces, state);
  pieces.push(`${tail.join(",")}\n}\n`);
  return concatenate(pieces);
}
