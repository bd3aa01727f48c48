/** Retries through a real protocol 6 provider, against an API that fails as it is told. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { descendantsOf, holdfast, temporaryFolder, testWithTools, waitFor } from "../support/mod.ts";
import { flakyApi, timeout } from "./flaky_api.ts";

const APPLY = ["apply", "-auto-approve"];
const DESTROY = ["destroy", "-auto-approve"];

testWithTools(
  "reads and destroys are retried three times, shown, and end with the provider's own error",
  async () => {
    await using api = await flakyApi();
    await api.run(APPLY);
    api.script = { GET: [timeout, timeout], DELETE: Array(9).fill(timeout) };
    const { stdout, stderr } = await api.run(DESTROY, 1);
    assert.equal(api.count("DELETE"), 4);
    assert.match(stdout, /restapi_object\.o: Retrying in 0\.0s \(timeout; attempt 4 of 4\)/);
    assert.match(stderr, /Timeout Exceeded/);
    await api.run([...DESTROY, "-retries=0"], 1);
    assert.equal(api.count("DELETE"), 5);
    assert.deepEqual(await api.doubts(), [{ address: "restapi_object.o", action: "delete" }]);
    api.script = {};
    await api.run(DESTROY);
    assert.deepEqual(await api.doubts(), []);
  },
);

testWithTools(
  "an update that went through in spite of its error is not sent again",
  async () => {
    await using api = await flakyApi();
    await api.run(APPLY);
    const late = (perform) => (perform(), timeout());
    api.script = { PUT: [late] };
    assert.match((await api.run([...APPLY, "-var=size=2"])).stdout, /1 changed.*\n\n1 step was retried\./);
    await api.run(["plan", "-detailed-exitcode", "-var=size=2"]);
    assert.equal(api.count("PUT"), 1);
  },
);

testWithTools("a failed update is repeated, but not once its object is gone", async () => {
  await using api = await flakyApi();
  await api.run(APPLY);
  api.script = { PUT: [timeout] };
  await api.run([...APPLY, "-var=size=2"]);
  assert.deepEqual([api.count("PUT"), api.object.size], [2, "2"]);
  api.script = { PUT: [() => (api.object = undefined, timeout())] };
  assert.match((await api.run([...APPLY, "-var=size=3"], 1)).stderr, /Timeout Exceeded/);
  assert.deepEqual([api.count("PUT"), api.count("POST")], [3, 1]);
});

testWithTools("a create is repeated only under a rule for it", async () => {
  await using api = await flakyApi();
  api.script = { POST: [timeout, timeout] };
  await api.run(APPLY, 1);
  assert.equal(api.count("POST"), 1);
  api.folder.write({
    "holdfast.hcl":
      'retry {\n types = ["restapi_*"]\n actions = ["create"]\n message = "(?i)exceeded"\n delay = "1ms"\n}',
  });
  await api.run(APPLY);
  assert.equal(api.count("POST"), 3);
});

testWithTools("a retry is journaled, and an interrupt ends its wait", async () => {
  await using api = await flakyApi('retry { delay = "1h" }');
  await api.run(APPLY);
  api.script = { DELETE: [timeout] };
  await using run = holdfast.start(api.folder, DESTROY);
  await run.waitForOutput("Retrying");
  await waitFor(() => api.folder.read("terraform.tfstate.journal").includes('"kind":"retry"'));
  assert.match((await api.run(["state", "list"])).stdout, /restapi_object\.o/);
  run.signal("SIGINT");
  assert.equal((await run.finished).code, 1);
  assert.equal(api.count("DELETE"), 1);
});

function killProvider(pid) {
  const isProvider = (each) =>
    readFileSync(`/proc/${each}/cmdline`, "utf8").split("\0")[0].includes("terraform-provider-");
  for (const each of descendantsOf(pid).filter(isProvider)) Deno.kill(each, "SIGKILL");
}

testWithTools(
  "a provider that crashes in a destroy is started again, and nothing stays in doubt",
  async () => {
    await using api = await flakyApi();
    await api.run(APPLY);
    await using run = holdfast.start(api.folder, DESTROY);
    api.script = { DELETE: [() => (killProvider(run.pid), timeout())] };
    const { code, output } = await run.finished;
    assert.equal(code, 0, output);
    assert.match(output, /provider crashed; attempt 2/);
    assert.deepEqual([api.object, await api.doubts()], [undefined, []]);
  },
);

for (const retries of [0, 3]) {
  testWithTools(`with -retries=${retries}, a crash puts only the running create in doubt`, async () => {
    await using folder = await temporaryFolder({
      "main.tf":
        'resource "time_sleep" "t" {\n count = 4\n create_duration = count.index == 0 ? "10m" : "1ms"\n}',
    });
    await holdfast.init(folder);
    await using run = holdfast.start(folder, [...APPLY, "-parallelism=1", `-retries=${retries}`]);
    await run.waitForOutput("t[0]: Creating");
    killProvider(run.pid);
    const { code, stdout } = await run.finished;
    assert.deepEqual([code, stdout.match(/Creation complete/g)?.length ?? 0], [1, retries === 0 ? 0 : 3]);
    const { in_doubt } = JSON.parse((await holdfast.run(folder, ["recover", "-json"])).stdout);
    assert.deepEqual(in_doubt.map(({ address }) => address), ["time_sleep.t[0]"]);
  });
}

Deno.test("each mistake in holdfast.hcl is reported with its line", async () => {
  await using folder = await temporaryFolder({
    "main.tf": 'resource "terraform_data" "a" {}',
    "holdfast.hcl":
      'retry {\n attempts = 0\n delay = 5\n message = "("\n actions = ["drop"]\n types = "a"\n}\nretry {\n attemps = 2\n}',
  });
  const { stderr } = await holdfast.run(folder, APPLY, { code: 1 });
  assert.deepEqual([...stderr.matchAll(/holdfast\.hcl line (\d+)/g)].map(([, line]) => +line).sort(), [
    2,
    3,
    4,
    5,
    6,
    9,
  ]);
  assert.ok(!folder.exists("terraform.tfstate"));
});
