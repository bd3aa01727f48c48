import assert from "node:assert/strict";
import { block, gatewayScene, gauge } from "../apply/gateway_scene.ts";

Deno.test("a loop calls a provider's function fifty times at once, and gets every result", async () => {
  await using scene = await gatewayScene();
  const { most, onCall } = gauge([/^function/], () => {});
  const { stored } = await scene.apply(
    'terraform {\nrequired_providers {\naws = { source = "hashicorp/aws" }\n}\n}\n' +
      block("plain", "a", "name = sum([for n in range(200) : provider::aws::same(n)])"),
    { onLocalCall: onCall },
  );
  assert.deepEqual([most, stored[0].name], [[50], "19900"]);
});
