import { DiagnosticError, error, fail, isError, messageOf } from "../../diagnostics/mod.ts";
import { impliedType, nullValue, type Value } from "../../values/mod.ts";
import { ProviderFailure } from "../failure.ts";
import type { ObjectReply, Provider, ProviderSchema, RawObject, Reply, ResourceSchema } from "../provider.ts";
import type { PluginConnection } from "./connection.ts";
import {
  blockToWire,
  diagnosticsFromWire,
  fromWire,
  identityFromState,
  identityFromWire,
  identityToWire,
  leaseFromWire,
  objectFromWire,
  objectToWire,
  pathFromWire,
  rawJson,
  rawState,
  stateToUpgrade,
  toWire,
  type WireObject,
  type WireReply,
} from "./convert.ts";
import { CALLS, type RpcMethod } from "./messages.ts";
import { storableObject, storableValue } from "./storable.ts";
import { decodeMessage, encodeMessage, type Message, type MessageFields } from "./protobuf.ts";

/** The release of Terraform whose behaviour providers may count on. */
const TERRAFORM_VERSION = "1.17.0";
const capabilities = { writeOnlyAllowed: true };

/** A `Provider` that speaks the plugin protocol over `connection`. Disposing of it closes the connection. */
export function pluginProvider(connection: PluginConnection, schema: ProviderSchema): Provider {
  function schemaOf(mode: "managed" | "data" | "ephemeral", type: string): ResourceSchema {
    return schema.resource(mode, type) ?? fail(
      "Unsupported resource type",
      `The provider ${connection.name} has no ${mode} resource type "${type}". Check the name, and the ` +
        "provider's version.",
    );
  }

  function metaToWire(meta: Value | undefined): ReturnType<typeof toWire> | undefined {
    return schema.providerMeta && blockToWire(meta ?? nullValue(), schema.providerMeta);
  }

  async function send<Request extends Message, Response extends Message, Result>(
    call: RpcMethod<Request, Response>,
    request: MessageFields<Request>,
    read: (response: MessageFields<Response>) => Result,
  ): Promise<Result> {
    const method = call.names[connection.protocol];
    const bytes = await connection.call(method, encodeMessage(call.request, request));
    try {
      return read(decodeMessage(call.response, bytes));
    } catch (thrown) {
      if (thrown instanceof DiagnosticError) throw thrown;
      throw new ProviderFailure(
        "Provider gave an invalid answer",
        `The answer of ${connection.name} to ${method} does not fit its own schema: ${messageOf(thrown)}. ` +
          "Report this to the provider's authors.",
      );
    }
  }

  async function upgrade(type: string, stored: RawObject): Promise<ObjectReply> {
    const resource = schemaOf("managed", type);
    const storedIdentity = resource.identity && stored.identity;
    if (
      stored.schemaVersion > resource.version ||
      (storedIdentity?.schemaVersion ?? 0) > (resource.identity?.version ?? 0)
    ) {
      const detail =
        `This ${type} was stored by a newer version of ${connection.name} than the one that is ` +
        'installed. Allow that version, and run "holdfast init -upgrade".';
      const diagnostics = [error("Resource written by a newer provider", detail)];
      return { diagnostics, object: { value: nullValue(impliedType(resource.block)) } };
    }
    const upgraded = await send(
      CALLS.upgrade,
      { type, version: stored.schemaVersion, raw: stateToUpgrade(stored, resource) },
      (response) => ({ ...reply(response), object: objectFromWire(response, resource) }),
    );
    if (!storedIdentity || upgraded.diagnostics.some(isError)) return upgraded;
    // The plugin framework refuses to upgrade an identity that is in the current version already.
    if (storedIdentity.schemaVersion === resource.identity?.version) {
      const identity = identityFromState(storedIdentity.json, resource.identity.block);
      return { ...upgraded, object: { ...upgraded.object, identity } };
    }
    return await send(
      CALLS.upgradeIdentity,
      { type, version: storedIdentity.schemaVersion, raw: rawJson(storedIdentity.json) },
      (response) => ({
        diagnostics: [...upgraded.diagnostics, ...diagnosticsFromWire(response)],
        object: { ...upgraded.object, identity: identityFromWire(response.identity, resource) },
      }),
    );
  }

  return {
    schema: () => Promise.resolve(schema),
    upgrade,
    async validateConfig(config) {
      return await send(CALLS.validateConfig, { config: blockToWire(config, schema.provider) }, reply);
    },
    async configure(config) {
      const request = {
        version: TERRAFORM_VERSION,
        config: blockToWire(config, schema.provider),
        capabilities,
      };
      return await send(CALLS.configure, request, reply);
    },
    async validateResource(mode, type, config) {
      const request = { type, config: blockToWire(config, schemaOf(mode, type).block) };
      if (mode === "managed") return await send(CALLS.validateManaged, { ...request, capabilities }, reply);
      return await send(mode === "data" ? CALLS.validateData : CALLS.validateEphemeral, request, reply);
    },
    async read(type, current, meta) {
      const resource = schemaOf("managed", type);
      return await send(
        CALLS.read,
        { type, ...objectToWire(current, resource), meta: metaToWire(meta), capabilities },
        (response) => objectReply(response, resource),
      );
    },
    async plan({ type, prior, proposed, config, meta }) {
      const resource = schemaOf("managed", type);
      return await send(CALLS.plan, {
        type,
        ...objectToWire(prior, resource),
        proposed: blockToWire(proposed, resource.block),
        config: blockToWire(config, resource.block),
        meta: metaToWire(meta),
        capabilities,
      }, (response) => ({
        ...reply(response),
        planned: objectFromWire(response, resource),
        requiresReplace: response.requiresReplace?.map(pathFromWire) ?? [],
        legacy: response.legacy ?? false,
      }));
    },
    async apply({ type, prior, planned, config, meta }) {
      const resource = schemaOf("managed", type);
      return await send(CALLS.apply, {
        type,
        prior: blockToWire(prior, resource.block),
        ...objectToWire(planned, resource),
        config: blockToWire(config, resource.block),
        meta: metaToWire(meta),
      }, (response) => ({
        ...objectReply(response, resource),
        legacy: response.legacy ?? false,
      }));
    },
    async import(type, by) {
      const resource = schemaOf("managed", type);
      if ("identity" in by && !resource.identity) {
        const detail = `In this version of ${connection.name}, ${type} has no identity. Import it by its id.`;
        return { diagnostics: [error("Cannot import by identity", detail)], objects: [] };
      }
      const key = "id" in by ? { id: by.id } : { identity: identityToWire(by.identity, resource) };
      return await send(CALLS.import, { type, ...key, capabilities }, (response) => ({
        ...reply(response),
        objects: (response.objects ?? []).map((object) => {
          const found = object.type ?? type;
          return { type: found, ...objectFromWire(object, schemaOf("managed", found)) };
        }),
      }));
    },
    async move({ source, ...request }) {
      const resource = schemaOf("managed", request.type);
      return await send(CALLS.move, {
        ...request,
        sourceVersion: source.schemaVersion,
        source: rawState(source),
        sourceIdentity: source.identity && rawJson(source.identity.json),
        sourceIdentityVersion: source.identity?.schemaVersion,
      }, (response) => objectReply(response, resource));
    },
    async readData(type, config, meta) {
      const { block } = schemaOf("data", type);
      return await send(
        CALLS.readData,
        { type, config: blockToWire(config, block), meta: metaToWire(meta), capabilities },
        (response) => {
          const diagnostics = [...diagnosticsFromWire(response)];
          return {
            diagnostics,
            value: storableValue(fromWire(response.value, impliedType(block)), block, diagnostics),
          };
        },
      );
    },
    async openEphemeral(type, config) {
      const { block } = schemaOf("ephemeral", type);
      const request = { type, config: blockToWire(config, block), capabilities };
      return await send(CALLS.openEphemeral, request, (response) => ({
        ...reply(response),
        ...leaseFromWire(response),
        value: fromWire(response.value, impliedType(block)),
      }));
    },
    renewEphemeral: (type, lease) =>
      send(
        CALLS.renewEphemeral,
        { type, private: lease.private },
        (response) => ({ ...reply(response), ...leaseFromWire(response) }),
      ),
    closeEphemeral: (type, lease) => send(CALLS.closeEphemeral, { type, private: lease.private }, reply),
    async callFunction(name, values) {
      const signature = schema.function(name);
      if (!signature) return { error: `the provider ${connection.name} has no function "${name}"` };
      const args = [];
      for (const [index, value] of values.entries()) {
        const parameter = signature.parameters[index] ?? signature.variadic;
        if (!parameter) return { error: "is one argument too many", argument: index };
        args.push(toWire(value, parameter.type));
      }
      return await send(CALLS.callFunction, { name, args }, ({ value, error }) => {
        if (error) return { error: error.text ?? "", argument: error.argument };
        return { value: fromWire(value, signature.returns) };
      });
    },
    crash: connection.crash,
    async stop() {
      // A provider that cannot be asked has nothing left to stop, and its calls report why.
      await send(CALLS.stop, {}, () => {}).catch(() => {});
    },
    [Symbol.asyncDispose]: () => connection[Symbol.asyncDispose](),
  };
}

/** Decodes a reply whose object goes into the state, and reports the attributes that cannot be stored. */
function objectReply(response: WireReply & WireObject, schema: ResourceSchema): ObjectReply {
  const diagnostics = [...diagnosticsFromWire(response)];
  return { diagnostics, object: storableObject(objectFromWire(response, schema), schema, diagnostics) };
}

function reply(response: WireReply): Reply {
  return { diagnostics: diagnosticsFromWire(response) };
}
