import assert from "node:assert/strict";
import {
  formatInstance,
  formatProviderConfig,
  parseInstance,
  parseProviderConfig,
  parseTarget,
} from "../../src/addresses/mod.ts";
import { applyChange, emptyState, storedObjects } from "../../src/state/mod.ts";
import {
  checkPush,
  createsAnsweredBy,
  findInstances,
  forgetInstances,
  planMove,
  replaceProvider,
} from "../../src/state/edits/mod.ts";
import { addressOf, intent, objectWith, put, stateWith } from "../support/store.ts";

/** Each object's id is its first address. */
function stateOf(...addresses) {
  const state = emptyState();
  for (const address of addresses) {
    applyChange(state, { ...put("a", address), address: parseInstance(address) });
  }
  return state;
}

const doubt = (address, action = "create") => ({ id: address, address: parseInstance(address), action });
const names = (state, target?) => findInstances(state, target && parseTarget(target)).map(formatInstance);

function move(state, from, to, inDoubt = []) {
  const planned = planMove({ state, inDoubt }, state, parseTarget(from), parseTarget(to));
  for (const change of [...planned.leaving.changes, ...planned.arriving.changes]) applyChange(state, change);
  return planned;
}

Deno.test("only the last key of an address may be left out", () => {
  const state = stateOf("t.a[0]", "t.a[1]", "module.m[0].t.a", "module.m[1].module.k.t.a");
  assert.deepEqual(names(state, "t.a"), ["t.a[0]", "t.a[1]"]);
  assert.deepEqual(names(state, "module.m"), ["module.m[0].t.a", "module.m[1].module.k.t.a"]);
  for (const target of ["module.m.t.a", "module.m.module.k", "t.a[2]"]) {
    assert.deepEqual(names(state, target), []);
  }
});

Deno.test("a move that would overwrite or convert something is refused", () => {
  const state = stateOf("t.a", "t.b[0]", "module.m.module.k.t.a", "module.n.module.k.t.b");
  for (
    const [from, to, expected] of [
      ["t.a", "t.b[0]", /already has/],
      ["t.a", "t.a", /already has/],
      ["t.b", "t.a", /already has/],
      ["module.m", "module.n", /already has/],
      ["module.m", "module.m", /already has/],
      ["t.b", "t.c[0]", /several instances/],
      ["t.a", "u.a", /same resource type/],
      ["t.a", "data.t.a", /data source/],
      ["t.a", "module.z", /both must be/],
      ["t.b[1]", "t.c", /nothing at the source/],
      ["module.z", "module.y", /nothing at the source/],
    ]
  ) assert.throws(() => move(state, from, to), expected, `${from} ${to}`);
});

Deno.test("an instance without a key moves alone, although its resource has others", () => {
  for (const to of ["t.a[0]", "t.b"]) {
    const state = stateOf("t.a", "t.a[1]");
    move(state, "t.a", to);
    assert.deepEqual(
      [...storedObjects(state)].map(({ address }) => formatInstance(address)).sort(),
      [to, "t.a[1]"].sort(),
    );
  }
});

Deno.test("a module can move below itself, onto a child that moves too", () => {
  const state = stateOf("module.m.t.a", "module.m.module.k.t.a");
  move(state, "module.m", "module.m.module.k");
  assert.deepEqual(
    Object.fromEntries(
      [...storedObjects(state)].map((
        each,
      ) => [formatInstance(each.address), JSON.parse(each.object.attributesJson).id]),
    ),
    { "module.m.module.k.t.a": "module.m.t.a", "module.m.module.k.module.k.t.a": "module.m.module.k.t.a" },
  );
});

Deno.test("a moved instance keeps its deposed objects, and takes the provider of the resource that it joins", () => {
  const state = stateWith({ a: "new" });
  const provider = parseProviderConfig('provider["terraform.io/builtin/terraform"].other');
  applyChange(state, put("a", "old", "00000001"));
  applyChange(state, { ...put("b[1]", objectWith("b")), provider });
  move(state, "terraform_data.a", "terraform_data.b[0]");
  const moved = [...storedObjects(state)].filter(({ address }) => address.key === 0);
  assert.deepEqual(moved.map((each) => [each.deposed, each.provider]), [[undefined, provider], [
    "00000001",
    provider,
  ]]);
});

Deno.test("operations in doubt move along, also where there is no object yet", () => {
  const inDoubt = [doubt("t.a[0]", "update"), doubt("t.a[1]"), doubt("t.b"), doubt("module.m.t.a")];
  for (
    const [from, to, expected] of [
      ["t.a", "t.z", ["t.z[0] update", "t.z[1] create"]],
      ["t.a[0]", "t.z", ["t.z update"]],
      ["t.b", "t.z[3]", ["t.z[3] create"]],
      ["module.m", "module.z", ["module.z.t.a create"]],
    ]
  ) {
    const { leaving, arriving } = move(stateOf("t.a[0]"), from, to, inDoubt);
    assert.deepEqual(
      arriving.opened.map(({ address, action }) => `${formatInstance(address)} ${action}`),
      expected,
    );
    assert.equal(leaving.settled.length, expected.length);
  }
});

Deno.test("forgetting an object settles its delete, and not the create of its successor", () => {
  const inDoubt = [doubt("t.a", "delete"), doubt("t.a"), doubt("t.b", "update")];
  const { settled } = forgetInstances({ state: stateOf("t.a", "t.b"), inDoubt }, [parseInstance("t.a")]);
  assert.deepEqual(settled, [inDoubt[0]]);

  const [state, unfinished] = [emptyState(), { ...intent("a").operation, request: {} }];
  applyChange(state, put("a", objectWith("1", { tainted: true })));
  assert.deepEqual(forgetInstances({ state, inDoubt: [unfinished] }, [unfinished.address]).settled, [
    unfinished,
  ]);
});

Deno.test("a provider's replacement keeps the alias and the state's registry", () => {
  const state = emptyState();
  applyChange(state, {
    ...put("a", "a"),
    provider: parseProviderConfig('provider["registry.terraform.io/x/y"].eu'),
  });
  applyChange(state, { ...put("b", "b"), provider: parseProviderConfig('provider["example.test/x/y"]') });
  const replaced = (host?) =>
    replaceProvider(state, { host, namespace: "x", type: "y" }, { namespace: "z", type: "y" })
      .map(({ provider }) => formatProviderConfig(provider));
  assert.deepEqual(replaced(), ['provider["registry.terraform.io/z/y"].eu']);
  assert.deepEqual(replaced("example.test"), ['provider["registry.terraform.io/z/y"]']);
  assert.deepEqual(replaced("registry.opentofu.org"), []);
});

Deno.test("only a successor may be pushed, or a state with the results of operations in doubt", () => {
  const inDoubt = [{ id: "1", address: addressOf("b"), action: "create" }];
  const current = { state: stateWith({ a: "1" }, 5), inDoubt };
  assert.throws(() => checkPush(current, stateWith({ a: "1" }, 9, "other")), /unrelated lineage/);
  assert.throws(() => checkPush(current, stateWith({ a: "1" }, 4)), /is newer/);
  assert.throws(() => checkPush(current, stateWith({ a: "2", b: "2" }, 5)), /same serial/);
  checkPush(current, stateWith({ a: "2" }, 6));
  checkPush(current, stateWith({ a: "1", b: "2" }, 5));
  checkPush({ state: stateWith({}, 5), inDoubt }, stateWith({ a: "1" }, 1, "other"));

  assert.deepEqual(createsAnsweredBy(current, stateWith({ b: "2" }, 5)), inDoubt);
  assert.deepEqual(createsAnsweredBy(current, stateWith({ b: "older" }, 4)), []);
  assert.deepEqual(createsAnsweredBy(current, stateWith({ a: "1" }, 6)), []);
});
