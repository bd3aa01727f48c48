/** The engine in this process, with a provider that poses as hashicorp/aws and a gateway that takes notes. */
import { createAbort } from "../../src/abort/mod.ts";
import { execute } from "../../src/apply/mod.ts";
import { groupByName, isRecordSwap } from "../../src/aws/gateway/route53/resource_types.ts";
import { libraryFolder, libraryRun } from "../../src/operations/library_options.ts";
import { openEngine } from "../../src/operations/run/engine.ts";
import { openFolder } from "../../src/operations/mod.ts";
import { createPlan } from "../../src/plan/mod.ts";
import { createProviderPool } from "../../src/runtime/provider_pool.ts";
import { applyChange, cloneState, emptyState, getObject, storedObjects } from "../../src/state/mod.ts";
import {
  impliedType,
  objectValue,
  parseJson,
  STRING,
  stringValue,
  unknownValue,
  valueFromJson,
} from "../../src/values/mod.ts";
import { temporaryFolder } from "../support/mod.ts";

const blockOf = (attributes) => ({ attributes: new Map(Object.entries(attributes)), blocks: new Map() });
const OPTIONAL = { type: STRING, optional: true };
const BLOCK = blockOf({
  id: { type: STRING, computed: true },
  name: OPTIONAL,
  value: OPTIONAL,
  type: OPTIONAL,
});
const SCHEMA = {
  provider: blockOf({ endpoint: OPTIONAL }),
  plansDestroy: false,
  movesState: false,
  resource: () => ({ version: 0, block: BLOCK }),
  function: () => undefined,
};
const OK = { diagnostics: [] };
const text = (value, name) => value.entries?.get(name)?.value;
const withId = (value, id) => objectValue([...new Map(value.entries).set("id", id)]);

/** `onCall` may hold a read or a change up, fail a change by giving "fail", or crash the provider by giving "crash". */
function fakeProvider(log, onCall) {
  let crash;
  const call = async (line) => {
    log.push(line);
    const verdict = await onCall(line, log);
    if (verdict === "crash") crash = new Error("crashed");
    return verdict;
  };
  return {
    schema: () => SCHEMA,
    validateConfig: () => OK,
    validateResource: () => OK,
    configure: (config) => (log.push(`configure ${text(config, "endpoint")}`), OK),
    upgrade: (_type, { attributesJson }) => ({
      ...OK,
      object: { value: valueFromJson(parseJson(attributesJson), impliedType(BLOCK)) },
    }),
    import: (type, { id }) => ({
      ...OK,
      objects: [{
        type,
        value: valueFromJson({ id, name: id, value: null, type: null }, impliedType(BLOCK)),
      }],
    }),
    read: async (_type, object) => (await call(`read ${text(object.value, "name")}`), { ...OK, object }),
    plan: ({ prior, proposed }) => ({
      ...OK,
      planned: { value: prior.value.kind === "null" ? withId(proposed, unknownValue(STRING)) : proposed },
      requiresReplace: [[{ kind: "attribute", name: "type" }]],
    }),
    async apply({ prior, planned: { value } }) {
      const action = value.kind === "null" ? "delete" : prior.kind === "null" ? "create" : "update";
      const name = text(value, "name") ?? text(prior, "name");
      if (await call(`${action} ${name}`) === "fail") {
        return { diagnostics: [{ severity: "error", summary: "Refused" }], object: { value: prior } };
      }
      return { ...OK, object: { value: action === "create" ? withId(value, stringValue(name)) : value } };
    },
    crash: () => crash,
    stop() {},
    [Symbol.asyncDispose]() {},
  };
}

function fakeGateway(log, routes) {
  const names = new Map();
  const label = ({ action, before, after }) => `${action} ${(after ?? before).name}`;
  const route = {
    environment: {},
    configure: (configure) => configure(objectValue([["endpoint", stringValue("gateway")]])),
    recorder: () => undefined,
    batchesReads: (type) => type === "aws_batched",
    batchesChanges: (type) => type !== "aws_plain",
    groupChanges: groupByName,
    willRefresh: (objects) => log.push(`willRefresh ${objects.map(({ attributes }) => attributes.id)}`),
    released(change) {
      if (names.get(change.key) !== label(change)) log.push(`released ${label(change)}`);
      names.set(change.key, label(change));
    },
    ended: (key) => log.push(`ended ${names.get(key)}`),
  };
  return {
    serves: ({ type }) => type === "aws",
    environment: {},
    canSwap: isRecordSwap,
    route: (name) => (log.push(`route ${name}`), routes ? route : undefined),
    willChange: () => log.push("willChange"),
  };
}

export async function gatewayScene() {
  const folder = await temporaryFolder({});
  let state = emptyState();

  /** Plans and applies at `-parallelism=1`, and gives what the provider, the gateway and the journal saw. */
  async function apply(configuration, { onCall = () => {}, routes = true, ...planOptions } = {}) {
    folder.write({ "main.tf": configuration });
    const log = [];
    const abort = createAbort();
    const options = libraryRun({
      parallelism: 1,
      providers: { "hashicorp/aws": () => fakeProvider(log, onCall) },
    });
    const variables = new Map();
    const site = await openFolder(libraryFolder({ dir: folder.path }));
    await using opened = await openEngine(site, state, variables, { ...options, abort, onProgress() {} });
    const gateway = fakeGateway(log, routes);
    await using providers = createProviderPool(opened.source, abort, gateway);
    const engine = { ...opened.engine, gateway, providers };
    const plan = await createPlan(engine, { ...options, ...planOptions, state, variables, inDoubt: [] });
    const { events, outcome } = execute(engine, plan);
    state = cloneState(state);
    for await (const { entry, acknowledge } of events) {
      if (entry.kind === "intent") log.push(`intent ${entry.operation.address.name}`);
      for (const change of entry.changes ?? []) applyChange(state, change);
      acknowledge();
    }
    const stored = [...storedObjects(state)].map(({ address }) =>
      JSON.parse(getObject(state, address).attributesJson)
    );
    return { log, stored, errors: (await outcome).errors.map(({ summary }) => summary) };
  }

  return { ...folder, apply };
}
