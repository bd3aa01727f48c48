import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { renewing } from "../../src/providers/plugin/renewal.ts";

const NOTHING = new Uint8Array();

/** Processes that note each kind of call they get. `launching` may hold a successor's start up. */
function processes(launching = () => {}) {
  const started = [];
  function start() {
    const process = { methods: new Set(), hasEnded: false };
    started.push(process);
    return {
      protocol: 5,
      call: (method) => (process.methods.add(method), Promise.resolve(NOTHING)),
      [Symbol.asyncDispose]: () => Promise.resolve(void (process.hasEnded = true)),
    };
  }
  const connection = renewing(start(), async () => (await launching(), start()));
  return {
    async call(method, times = 1) {
      for (let made = 0; made < times; made++) await connection.call(method, NOTHING);
      await setImmediate();
    },
    seen: () => started.map(({ methods, hasEnded }) => `${[...methods]}${hasEnded ? " (ended)" : ""}`),
  };
}

Deno.test("a process that has answered 2,000 calls gives way to one with its configuration", async () => {
  const { call, seen } = processes();
  await call("Configure");
  await call("ReadResource", 1999);
  await call("PlanResourceChange");
  assert.deepEqual(seen(), ["Configure,ReadResource (ended)", "Configure,PlanResourceChange"]);
});

Deno.test("a process that was never configured is renewed too", async () => {
  const { call, seen } = processes();
  await call("CallFunction", 2000);
  await call("Configure");
  assert.deepEqual(seen(), ["CallFunction (ended)", "Configure"]);
});

Deno.test("a successor that missed the configuration gets no calls", async () => {
  const launch = Promise.withResolvers();
  const { call, seen } = processes(() => launch.promise);
  await call("CallFunction", 2000);
  await call("Configure");
  launch.resolve();
  await setImmediate();
  await call("ReadResource");
  assert.deepEqual(seen(), ["CallFunction,Configure,ReadResource", " (ended)"]);
});

Deno.test("a process that has opened an ephemeral resource stays", async () => {
  const { call, seen } = processes();
  await call("Configure");
  await call("OpenEphemeralResource");
  await call("ReadResource", 2000);
  assert.deepEqual(seen(), ["Configure,OpenEphemeralResource,ReadResource"]);
});
