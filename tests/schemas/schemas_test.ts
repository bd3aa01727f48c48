/**
 * Compares holdfast with Terraform and OpenTofu on resource types that no provider at hand has: nested attributes
 * and blocks of every kind, whose objects drift. `HOLDFAST_SEEDS=7,100-199 deno task test schemas` runs other seeds.
 */
import assert from "node:assert/strict";
import { holdfast, terraform, testWithTools, tofu } from "../support/mod.ts";
import { ASKED_SEEDS, chooserFor, seedsIn } from "../support/seeds.ts";
import { isAllowed, isPeersLimit } from "./allowances.ts";
import { configuration } from "./configuration.ts";
import { observe, type Step } from "./observe.ts";
import { resourceSchema, type Schemas } from "./schema.ts";

const STEPS = 4;
const HABITS = [{}, {}, { errs: "plan" }, { errs: "apply" }, { errs: "apply", legacy: true }, {
  errs: "failure",
}];

function schemasFor(seed: number): Schemas {
  return Object.fromEntries(
    Array.from(
      { length: 12 },
      (_, index) => [`shape_t${index}`, resourceSchema(chooserFor(`${seed} ${index}`))],
    ),
  );
}

/** Either peer is right, except about text, where holdfast follows Terraform. Returns the tools' states. */
async function assertSame(step: Step) {
  const all = await Promise.all([holdfast, terraform, tofu].map((cli) => observe(cli, step)));
  const [ours, first, second] = all;
  if (isPeersLimit(first.errors) && !isPeersLimit(ours.errors)) return [step.state, step.state];
  const subjects = new Set([...ours.facts.keys(), ...first.facts.keys()]).values()
    .filter((subject) => (ours.planned && first.planned) || /^error .* plan$/.test(subject))
    .filter((subject) => {
      const agrees = ({ facts }) => facts.get(subject) === ours.facts.get(subject);
      if (subject.includes("-text ")) {
        const actions = `plan ${subject.split(" ")[1]} actions`;
        return !agrees(first) && first.facts.get(actions) === ours.facts.get(actions);
      }
      return !agrees(first) && !(second.planned === ours.planned && agrees(second));
    })
    .filter((subject) => !isAllowed(subject, step, ours, first));
  const differences = subjects.map((subject) =>
    `${subject}\n  holdfast:  ${ours.facts.get(subject)}\n  Terraform: ${first.facts.get(subject)}`
  ).toArray();
  assert.ok(
    differences.length === 0,
    [step.configuration, `--- ${step.behaviour.seed}`, ...differences].join("\n"),
  );
  assert.ok(ours.facts.size > 0, "Nothing was compared.");
  return all.map(({ state }) => state);
}

for (const seed of seedsIn(ASKED_SEEDS ?? "6-8,11,12,15,16")) {
  testWithTools(`generated resource types plan and apply as in the peers, for seed ${seed}`, async () => {
    const schemas = schemasFor(seed);
    let state: string | undefined;
    for (let index = 0; index < STEPS; index++) {
      const behaviour = { seed: `${seed} ${index}`, ...HABITS[seed % HABITS.length] };
      const states = await assertSame({
        schemas,
        behaviour,
        state,
        configuration: configuration(schemas, seed, index),
      });
      // Each tool also plans from the other's state.
      state = states[index % 2];
    }
  });
}
