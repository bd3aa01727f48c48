/** `HOLDFAST_SEEDS=7,100-199 deno task test differential` runs other seeds, with longer series of edits. */
import assert from "node:assert/strict";
import { testWithTools } from "../support/mod.ts";
import { ASKED_SEEDS, seedsIn } from "../support/seeds.ts";
import { compareStep } from "./compare.ts";
import { scenario, withVanished } from "./scenario.ts";

for (const seed of seedsIn(ASKED_SEEDS ?? "1-3,13,24")) {
  testWithTools(`holdfast plans and applies as OpenTofu does, for seed ${seed}`, async () => {
    let state: string | undefined;
    let applies = 0;
    for (const [index, step] of scenario(seed, ASKED_SEEDS ? 6 : 3).entries()) {
      state = withVanished(state, step);
      const result = await compareStep(step, state);
      const report = [
        `Seed ${seed}, step ${index}: FAILING=${step.failing} plan ${step.flags.join(" ")}`,
        ...Object.entries({ ...step.files, "terraform.tfstate": state }).map(([name, text]) =>
          `--- ${name}\n${text}`
        ),
        result.outputs,
        "--- differences",
        ...result.differences,
      ];
      assert.ok(result.differences.length === 0, report.join("\n"));
      if (result.facts.has("exit apply")) applies++;
      state = result.state;
    }
    assert.ok(
      applies > 0,
      `Seed ${seed} gave no configuration that could be applied, so it compared nothing.`,
    );
  });
}
