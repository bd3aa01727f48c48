/** The engine in this process, with a provider that poses as hashicorp/aws and a gateway that takes notes. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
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
  resource: () => ({ version: 1, block: BLOCK }),
  function: () => ({ parameters: [{ name: "text", type: STRING }], returns: STRING }),
};
const OK = { diagnostics: [] };
const text = (value, name) => value.entries?.get(name)?.value;
const withId = (value, id) => objectValue([...new Map(value.entries).set("id", id)]);

/**
 * `onCall` may hold a read or a change up. It may give "gone" to have a read find nothing, "fail" to fail a change,
 * or "crash" to crash the provider. `onLocalCall` may hold up a validation, an upgrade or a function, which are
 * not logged.
 */
function fakeProvider(log, onCall, onLocalCall) {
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
    async validateResource(_mode, _type, config) {
      await onLocalCall(`validate ${text(config, "name")}`);
      return OK;
    },
    configure: (config) => (log.push(`configure ${text(config, "endpoint")}`), OK),
    async upgrade(_type, { attributesJson }) {
      const value = valueFromJson(parseJson(attributesJson), impliedType(BLOCK));
      await onLocalCall(`upgrade ${text(value, "name")}`);
      return { ...OK, object: { value } };
    },
    async callFunction(name, [value]) {
      await onLocalCall(`function ${name}`);
      return { value };
    },
    import: (type, { id }) => ({
      ...OK,
      objects: [{
        type,
        value: valueFromJson({ id, name: id, value: null, type: null }, impliedType(BLOCK)),
      }],
    }),
    async read(_type, object) {
      const isGone = await call(`read ${text(object.value, "name")}`) === "gone";
      return { ...OK, object: isGone ? { value: valueFromJson(null, impliedType(BLOCK)) } : object };
    },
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
    expectChange: () => log.push("expectChange"),
  };
}

export async function gatewayScene() {
  const folder = await temporaryFolder({});
  let state = emptyState();

  /** Plans and applies, by default at `-parallelism=1`. Gives what the provider, the gateway and the journal saw. */
  async function apply(
    configuration,
    {
      onCall = () => {},
      onLocalCall = () => {},
      routes = true,
      parallelism = 1,
      durations,
      slowJournal,
      ...planOptions
    } = {},
  ) {
    folder.write({ "main.tf": configuration });
    const log = [];
    const abort = createAbort();
    const options = libraryRun({
      parallelism,
      providers: { "hashicorp/aws": () => fakeProvider(log, onCall, onLocalCall) },
    });
    const variables = new Map();
    const site = await openFolder(libraryFolder({ dir: folder.path }));
    await using opened = await openEngine(site, state, variables, { ...options, abort, onProgress() {} });
    const gateway = fakeGateway(log, routes);
    await using providers = createProviderPool(opened.source, abort, gateway);
    const engine = { ...opened.engine, gateway, providers };
    const plan = await createPlan(engine, { ...options, inDoubt: [], ...planOptions, state, variables });
    const { events, outcome } = execute(engine, plan, { inDoubt: [], durations });
    state = cloneState(state);
    for await (const { entry, acknowledge } of events) {
      if (entry.kind === "intent") log.push(`intent ${entry.operation.address.name}`);
      for (const change of entry.changes ?? []) applyChange(state, change);
      // A real journal takes a while to store a result, and the step's slot is free by then.
      if (entry.kind === "result" && slowJournal) await sleep(5);
      acknowledge();
    }
    const stored = [...storedObjects(state)].map(({ address }) =>
      JSON.parse(getObject(state, address).attributesJson)
    );
    return { log, plan, stored, errors: (await outcome).errors.map(({ summary }) => summary) };
  }

  return { ...folder, apply, state: () => state };
}

export const block = (type, label, body = `name = "${label}"`) =>
  `resource "aws_${type}" "${label}" {\n${body}\n}\n`;
export const many = (type, label, count, suffix = "") =>
  block(type, label, `count = ${count}\nname = "${type}\${count.index}${suffix}"`);
export const lines = (log, pattern) => log.filter((line) => pattern.test(line));

/** Lets a call go on only once `holds`. It gives up, so that a starved call fails the test and does not hang it. */
export async function until(holds) {
  for (const deadline = Date.now() + 30_000; !holds(); await sleep(1)) {
    assert.ok(Date.now() < deadline, "a call that was waited for never came");
  }
}

/** The most calls of each pattern that ran at once. */
export function gauge(patterns, hold) {
  const [running, most] = [patterns.map(() => 0), patterns.map(() => 0)];
  async function onCall(line, log) {
    const index = patterns.findIndex((pattern) => pattern.test(line));
    if (index < 0) return;
    most[index] = Math.max(most[index], ++running[index]);
    await hold(line, log);
    await sleep(1);
    running[index]--;
  }
  return { most, onCall };
}
