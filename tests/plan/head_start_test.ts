import assert from "node:assert/strict";
import { DiagnosticError, error } from "../../src/diagnostics/mod.ts";
import { applyChange, storedObjects } from "../../src/state/mod.ts";
import { block, gatewayScene, gauge, lines, many, until } from "../apply/gateway_scene.ts";

const EIGHT = many("plain", "a", 8);

Deno.test("waiting instances are upgraded and validated once, and only the reads keep to -parallelism", async () => {
  await using scene = await gatewayScene();
  await scene.apply(EIGHT);
  const local = [];
  const { most, onCall } = gauge([/^read/], () => until(() => lines(local, /plain/).length >= 16));
  await scene.apply(EIGHT, { parallelism: 2, onCall, onLocalCall: (line) => local.push(line) });
  assert.deepEqual(most, [2]);
  assert.deepEqual(
    lines(local, /plain/).sort(),
    ["upgrade", "validate"].flatMap((call) => Array.from({ length: 8 }, (_, at) => `${call} plain${at}`)),
  );
});

Deno.test("only a hundred waiting instances have a head start", async () => {
  await using scene = await gatewayScene();
  const configuration = many("plain", "a", 150);
  await scene.apply(configuration, { parallelism: 50 });
  let [upgraded, read, mostAhead] = [0, 0, 0];
  await scene.apply(configuration, {
    parallelism: 2,
    onLocalCall(line) {
      if (line.startsWith("upgrade")) mostAhead = Math.max(mostAhead, ++upgraded - read);
    },
    onCall: () => until(() => upgraded >= 102).then(() => void read++),
  });
  assert.deepEqual([upgraded, mostAhead], [150, 102]);
});

Deno.test("with -parallelism=1 or a limit of 1, a provider never gets two calls at once", async () => {
  await using scene = await gatewayScene();
  await scene.apply(EIGHT);
  for (const [parallelism, settings] of [[1, ""], [10, 'limit {\ntypes = ["aws_*"]\nparallelism = 1\n}']]) {
    scene.write({ "holdfast.hcl": settings });
    const { most, onCall } = gauge([/plain/], () => {});
    await scene.apply(EIGHT, { parallelism, onCall, onLocalCall: onCall });
    assert.deepEqual(most, [1]);
  }
});

Deno.test("objects of an older schema are upgraded within -parallelism", async () => {
  await using scene = await gatewayScene();
  await scene.apply(EIGHT);
  for (const { object, ...slot } of [...storedObjects(scene.state())]) {
    applyChange(scene.state(), { kind: "object", ...slot, object: { ...object, schemaVersion: 0 } });
  }
  const { most, onCall } = gauge([/^upgrade/], () => {});
  await scene.apply(EIGHT, { parallelism: 2, onLocalCall: onCall });
  assert.deepEqual(most, [2]);
});

Deno.test("a failed read is reported before a precondition that failed earlier", async () => {
  await using scene = await gatewayScene();
  await scene.apply(block("plain", "a"));
  const guarded = block(
    "plain",
    "a",
    'name = "a"\nlifecycle {\nprecondition {\ncondition = path.module == ""\nerror_message = "No."\n}\n}',
  );
  const onCall = () => Promise.reject(new DiagnosticError([error("Denied", "No access.")]));
  await assert.rejects(scene.apply(guarded, { parallelism: 10, onCall }), ({ diagnostics }) => {
    assert.deepEqual(diagnostics.map(({ summary }) => summary), ["Denied"]);
    return true;
  });
  await assert.rejects(scene.apply(guarded, { parallelism: 10 }), /precondition failed/);
});

Deno.test("-minimal-refresh upgrades a changed object once, although it plans it twice", async () => {
  await using scene = await gatewayScene();
  await scene.apply(block("plain", "a"));
  const local = [];
  const { log } = await scene.apply(block("plain", "a", 'name = "b"'), {
    refresh: "minimal",
    onLocalCall: (line) => local.push(line),
  });
  assert.deepEqual([lines(local, /^upgrade/), lines(log, /^read/)], [["upgrade a"], ["read a"]]);
});
