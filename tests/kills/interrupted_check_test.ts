import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { holdfast, temporaryFolder, testWithTools } from "../support/mod.ts";
import { startCloud } from "./cloud.ts";

const APPLY = ["apply", "-auto-approve"];
/** For this long after a create, holdfast does not believe a read that misses the object. */
const CONSISTENCY_MS = 10_000;

testWithTools(
  "a bucket is not taken for gone when an interrupt cancels the read that checks it",
  async () => {
    await using cloud = await startCloud();
    const { env, providerBlock } = cloud;
    await using folder = await temporaryFolder({
      "main.tf": `${providerBlock}resource "aws_s3_bucket" "it" {}`,
    });
    await holdfast.init(folder);
    await using first = holdfast.start(folder, APPLY, { env });
    cloud.intercept = async (_call, deliver) =>
      cloud.creations.length > 0 ? void await first.killTree() : deliver();
    await first.finished;
    await sleep(CONSISTENCY_MS);

    await using second = holdfast.start(folder, APPLY, { env });
    cloud.intercept = async ({ operation }, deliver) => {
      if (operation || !second.output().includes("Plan:")) return deliver();
      second.signal("SIGINT");
      await second.finished;
    };
    assert.match((await second.finished).output, /Interrupted/);
    cloud.intercept = (_call, deliver) => deliver();
    assert.match((await holdfast.run(folder, ["plan"], { env })).output, /this one finishes it/);
  },
);
