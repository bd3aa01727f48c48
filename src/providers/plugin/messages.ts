import type { Message } from "./protobuf.ts";

// The parts of plugin protocols 5 and 6 that holdfast uses. The two number their fields alike, except in a
// schema's attributes (see schema.ts), and differ in the names of some calls.

export type Protocol = 5 | 6;

export interface RpcMethod<Request extends Message = Message, Response extends Message = Message> {
  readonly names: Readonly<Record<Protocol, string>>;
  readonly request: Request;
  readonly response: Response;
}

export const DYNAMIC_VALUE = { msgpack: [1, "bytes"], json: [2, "bytes"] } as const;
export const IDENTITY = { data: [1, DYNAMIC_VALUE] } as const;
export const PATH = {
  steps: [1, { name: [1, "string"], key: [2, "string"], index: [3, "int"] }, "repeated"],
} as const;
export const DIAGNOSTIC = {
  severity: [1, "int"],
  summary: [2, "string"],
  detail: [3, "string"],
  path: [4, PATH],
} as const;
export const RAW_STATE = {
  json: [1, "bytes"],
  flatmap: [2, { key: [1, "string"], value: [2, "string"] }, "repeated"],
} as const;
export const TIMESTAMP = { seconds: [1, "int"], nanos: [2, "int"] } as const;
const CAPABILITIES = { writeOnlyAllowed: [2, "bool"] } as const;
const DEFERRED = { reason: [1, "int"] } as const;
const TYPE = [1, "string"] as const;

function diagnosticsAt(id: number): readonly [number, typeof DIAGNOSTIC, "repeated"] {
  return [id, DIAGNOSTIC, "repeated"];
}

function call<const Request extends Message, const Response extends Message>(
  name: string | RpcMethod["names"],
  request: Request,
  response: Response,
): RpcMethod<Request, Response> {
  return { names: typeof name === "string" ? { 5: name, 6: name } : name, request, response };
}

const VALIDATE = { type: TYPE, config: [2, DYNAMIC_VALUE] } as const;
const UPGRADE = { type: TYPE, version: [2, "int"], raw: [3, RAW_STATE] } as const;
const LEASE = { type: TYPE, private: [2, "bytes"] } as const;
const DIAGNOSTICS_ONLY = { diagnostics: diagnosticsAt(1) } as const;

export const CALLS = {
  validateConfig: call(
    { 5: "PrepareProviderConfig", 6: "ValidateProviderConfig" },
    { config: [1, DYNAMIC_VALUE] },
    { diagnostics: diagnosticsAt(2) },
  ),
  configure: call(
    { 5: "Configure", 6: "ConfigureProvider" },
    { version: [1, "string"], config: [2, DYNAMIC_VALUE], capabilities: [3, CAPABILITIES] },
    DIAGNOSTICS_ONLY,
  ),
  validateManaged: call(
    { 5: "ValidateResourceTypeConfig", 6: "ValidateResourceConfig" },
    { ...VALIDATE, capabilities: [3, CAPABILITIES] },
    DIAGNOSTICS_ONLY,
  ),
  validateData: call(
    { 5: "ValidateDataSourceConfig", 6: "ValidateDataResourceConfig" },
    VALIDATE,
    DIAGNOSTICS_ONLY,
  ),
  validateEphemeral: call("ValidateEphemeralResourceConfig", VALIDATE, DIAGNOSTICS_ONLY),
  upgrade: call("UpgradeResourceState", UPGRADE, {
    value: [1, DYNAMIC_VALUE],
    diagnostics: diagnosticsAt(2),
  }),
  upgradeIdentity: call("UpgradeResourceIdentity", UPGRADE, {
    identity: [1, IDENTITY],
    diagnostics: diagnosticsAt(2),
  }),
  read: call("ReadResource", {
    type: TYPE,
    value: [2, DYNAMIC_VALUE],
    private: [3, "bytes"],
    meta: [4, DYNAMIC_VALUE],
    capabilities: [5, CAPABILITIES],
    identity: [6, IDENTITY],
  }, {
    value: [1, DYNAMIC_VALUE],
    diagnostics: diagnosticsAt(2),
    private: [3, "bytes"],
    deferred: [4, DEFERRED],
    identity: [5, IDENTITY],
  }),
  plan: call("PlanResourceChange", {
    type: TYPE,
    value: [2, DYNAMIC_VALUE],
    proposed: [3, DYNAMIC_VALUE],
    config: [4, DYNAMIC_VALUE],
    private: [5, "bytes"],
    meta: [6, DYNAMIC_VALUE],
    capabilities: [7, CAPABILITIES],
    identity: [8, IDENTITY],
  }, {
    value: [1, DYNAMIC_VALUE],
    requiresReplace: [2, PATH, "repeated"],
    private: [3, "bytes"],
    diagnostics: diagnosticsAt(4),
    legacy: [5, "bool"],
    deferred: [6, DEFERRED],
    identity: [7, IDENTITY],
  }),
  apply: call("ApplyResourceChange", {
    type: TYPE,
    prior: [2, DYNAMIC_VALUE],
    value: [3, DYNAMIC_VALUE],
    config: [4, DYNAMIC_VALUE],
    private: [5, "bytes"],
    meta: [6, DYNAMIC_VALUE],
    identity: [7, IDENTITY],
  }, {
    value: [1, DYNAMIC_VALUE],
    private: [2, "bytes"],
    diagnostics: diagnosticsAt(3),
    legacy: [4, "bool"],
    identity: [5, IDENTITY],
  }),
  import: call("ImportResourceState", {
    type: TYPE,
    id: [2, "string"],
    capabilities: [3, CAPABILITIES],
    identity: [4, IDENTITY],
  }, {
    objects: [
      1,
      { type: TYPE, value: [2, DYNAMIC_VALUE], private: [3, "bytes"], identity: [4, IDENTITY] },
      "repeated",
    ],
    diagnostics: diagnosticsAt(2),
    deferred: [3, DEFERRED],
  }),
  move: call("MoveResourceState", {
    sourceProvider: [1, "string"],
    sourceType: [2, "string"],
    sourceVersion: [3, "int"],
    source: [4, RAW_STATE],
    type: [5, "string"],
    sourcePrivate: [6, "bytes"],
    sourceIdentity: [7, RAW_STATE],
    sourceIdentityVersion: [8, "int"],
  }, {
    value: [1, DYNAMIC_VALUE],
    diagnostics: diagnosticsAt(2),
    private: [3, "bytes"],
    identity: [4, IDENTITY],
  }),
  readData: call(
    "ReadDataSource",
    { ...VALIDATE, meta: [3, DYNAMIC_VALUE], capabilities: [4, CAPABILITIES] },
    { value: [1, DYNAMIC_VALUE], diagnostics: diagnosticsAt(2), deferred: [3, DEFERRED] },
  ),
  openEphemeral: call("OpenEphemeralResource", { ...VALIDATE, capabilities: [3, CAPABILITIES] }, {
    ...DIAGNOSTICS_ONLY,
    renewAt: [2, TIMESTAMP],
    value: [3, DYNAMIC_VALUE],
    private: [4, "bytes"],
    deferred: [5, DEFERRED],
  }),
  renewEphemeral: call("RenewEphemeralResource", LEASE, {
    ...DIAGNOSTICS_ONLY,
    renewAt: [2, TIMESTAMP],
    private: [3, "bytes"],
  }),
  closeEphemeral: call("CloseEphemeralResource", LEASE, DIAGNOSTICS_ONLY),
  callFunction: call(
    "CallFunction",
    { name: [1, "string"], args: [2, DYNAMIC_VALUE, "repeated"] },
    { value: [1, DYNAMIC_VALUE], error: [2, { text: [1, "string"], argument: [2, "int"] }] },
  ),
  stop: call({ 5: "Stop", 6: "StopProvider" }, {}, {}),
} as const;
