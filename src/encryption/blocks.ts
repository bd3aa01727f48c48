/** Finds the implementation of each method and key provider, and checks all that needs no key. */
import { fail, type SourceRange, throwIfErrors } from "../diagnostics/mod.ts";
import {
  asNative,
  type Attribute,
  type Body,
  type BodyContent,
  didYouMean,
  type Expression,
} from "../hcl/mod.ts";
import { bodyExpressions, bodyLayoutOf } from "../lang/mod.ts";
import type { BlockSchema } from "../values/mod.ts";
import type { KeyProvider } from "./key_providers/key_provider.ts";
import { KEY_PROVIDERS } from "./key_providers/registry.ts";
import { aesGcm } from "./methods/aes_gcm.ts";
import { external } from "./methods/external.ts";
import type { Method } from "./methods/method.ts";
import { addressOf, type NamedBlock } from "./settings.ts";

export interface LinkedBlock<T extends { readonly schema: BlockSchema }> extends NamedBlock {
  readonly implementation: T;
  /** The key providers that its arguments refer to. */
  readonly providers: readonly LinkedKeyProvider[];
  /** The functions that its arguments call. */
  readonly functions: readonly string[];
}

export type LinkedKeyProvider = LinkedBlock<KeyProvider>;
export type LinkedMethod = LinkedBlock<Method>;

const METHODS: ReadonlyMap<string, Method> = new Map([["aes_gcm", aesGcm], ["external", external]]);
const UNENCRYPTED = "unencrypted";

function writtenText(expression: Expression): string | undefined {
  if (expression.kind === "jsonString") return expression.text;
  return expression.kind === "literal" && expression.value.kind === "string"
    ? expression.value.value
    : undefined;
}

/** A reference to a key provider may stand in a string without `${}`, in either syntax. */
function withBareReferences(body: Body): Body {
  const parsed = (attribute: Attribute): Attribute => {
    const { name, expression } = attribute;
    const text = name === "keys" || name === "chain" ? writtenText(expression) : undefined;
    if (!text?.startsWith("key_provider")) return attribute;
    return { ...attribute, expression: asNative({ kind: "jsonString", text, range: expression.range }) };
  };
  const read = <T extends BodyContent>(content: T): T => ({
    ...content,
    attributes: new Map([...content.attributes].map(([name, attribute]) => [name, parsed(attribute)])),
  });
  return {
    range: body.range,
    content: (schema) => read(body.content(schema)),
    partialContent: (schema) => read(body.partialContent(schema)),
    justAttributes: () => body.justAttributes(),
  };
}

function refuseType({ type, range }: NamedBlock, kind: string, known: readonly string[]): never {
  return fail(
    `Unsupported ${kind} "${type}"`,
    `holdfast has ${known.join(", ")}.${didYouMean(type, known)}`,
    range,
  );
}

/** Links blocks as they are asked for, so that one which nothing uses is neither checked nor loaded. */
export class Linker {
  readonly #blocks: ReadonlyMap<string, NamedBlock>;
  readonly #providers: Map<string, LinkedKeyProvider> = new Map();

  constructor(blocks: ReadonlyMap<string, NamedBlock>) {
    this.#blocks = blocks;
  }

  #find(address: string, range: SourceRange): NamedBlock {
    return this.#blocks.get(address) ?? fail(
      `Reference to an undeclared ${address.startsWith("method") ? "method" : "key provider"}`,
      `Neither the encryption block nor TF_ENCRYPTION has ${address}.${
        didYouMean(address, this.#blocks.keys())
      }`,
      range,
    );
  }

  /** `users` are the blocks that wait for this one. */
  async #link<T extends { readonly schema: BlockSchema }>(
    block: NamedBlock,
    implementation: T,
    users: readonly string[],
  ): Promise<LinkedBlock<T>> {
    const body = withBareReferences(block.body);
    throwIfErrors(bodyLayoutOf(body, implementation.schema).errors);
    const { traversals, calls } = bodyExpressions(body, implementation.schema);
    const providers: LinkedKeyProvider[] = [];
    for (const traversal of traversals.filter(({ root }) => root === "key_provider")) {
      const address = addressOf(traversal) ??
        fail("Invalid reference", "Refer to a key provider as key_provider.TYPE.NAME.", traversal.range);
      providers.push(await this.#provider(this.#find(address, traversal.range), [...users, block.address]));
    }
    return { ...block, body, implementation, providers, functions: calls.map(({ name }) => name) };
  }

  async #provider(block: NamedBlock, users: readonly string[]): Promise<LinkedKeyProvider> {
    const { address, type, range } = block;
    if (users.includes(address)) {
      fail("Cycle in key providers", `${address} needs its own key. Break the loop.`, range);
    }
    const load = KEY_PROVIDERS.get(type) ?? refuseType(block, "key provider", [...KEY_PROVIDERS.keys()]);
    const linked = this.#providers.get(address) ?? await this.#link(block, (await load()).keyProvider, users);
    this.#providers.set(address, linked);
    return linked;
  }

  /** Returns undefined for a method of the type `unencrypted`. */
  async method(address: string, range: SourceRange): Promise<LinkedMethod | undefined> {
    const block = this.#find(address, range);
    if (block.type === UNENCRYPTED) return void block.body.content({});
    const method = METHODS.get(block.type) ??
      refuseType(block, "encryption method", [...METHODS.keys(), UNENCRYPTED]);
    return await this.#link(block, method, []);
  }
}
