import assert from "node:assert/strict";
import {
  holdfast,
  providerExecutable,
  startProcess,
  temporaryFolder,
  testWithTools,
} from "../support/mod.ts";
import { commandOf } from "./real.ts";

const APPLY = ["apply", "-auto-approve"];
const LOCK_FILE = ".terraform.lock.hcl";
const PET = { "main.tf": 'resource "random_pet" "a" {}' };
const reattaching = (value) => ({
  env: { TF_REATTACH_PROVIDERS: typeof value === "string" ? value : JSON.stringify(value) },
});

/** A real provider in debug mode, with what it says to put in the variable. */
async function debugging(name, folder) {
  const running = startProcess([providerExecutable(name), "-debug"], folder.path, {
    env: { TMPDIR: folder.path },
  });
  await running.waitForOutput(/PROVIDERS='.*'/);
  return Object.assign(running, { printed: JSON.parse(/PROVIDERS='(.*)'/.exec(running.output())[1]) });
}

testWithTools("a reattached provider needs no init, gets no lock entry, and is left running", async () => {
  await using folder = await temporaryFolder(PET);
  await using provider = await debugging("random", folder);
  const options = reattaching(provider.printed);
  for (const args of [["validate"], ["plan", "-out=plan"], ["apply", "plan"], ["init"]]) {
    await holdfast.run(folder, args, options);
  }
  assert.match((await holdfast.run(folder, ["show"], options)).stdout, /resource "random_pet" "a"/);
  assert(!folder.exists(LOCK_FILE));
  assert.notEqual(commandOf(provider.pid), "");

  await holdfast.init(folder);
  const locked = folder.read(LOCK_FILE);
  await holdfast.run(folder, ["init", "-upgrade"], options);
  assert.equal(folder.read(LOCK_FILE), locked);

  // The installed package and its cached schema do not stand in for a provider that has gone.
  await holdfast.run(folder, ["plan"]);
  await provider.killTree();
  const { stderr } = await holdfast.run(folder, ["validate"], { ...options, code: 1 });
  assert.match(stderr, /Cannot reattach to a provider/);
});

testWithTools(
  "a provider is reattached over TCP, by a short name and without a protocol version",
  async () => {
    await using folder = await temporaryFolder(PET);
    await using provider = await debugging("random", folder);
    const path = Object.values(provider.printed)[0].Addr.String;
    const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    const relayed = Array.fromAsync(listener, async (outer) => {
      const inner = await Deno.connect({ transport: "unix", path });
      return [outer.readable.pipeTo(inner.writable), inner.readable.pipeTo(outer.writable)].map((pipe) =>
        pipe.catch(() => {})
      );
    });
    const addr = { network: "tcp", string: `127.0.0.1:${listener.addr.port}` };
    await holdfast.run(folder, APPLY, reattaching({ random: { protocol: "grpc", addr } })).finally(() =>
      listener.close()
    );
    await Promise.all((await relayed).flat());
    assert.match(folder.read("terraform.tfstate"), /random_pet/);
  },
);

testWithTools("an interrupt stops a reattached provider's call, and not its process", async () => {
  await using folder = await temporaryFolder({
    "main.tf": 'resource "time_sleep" "a" { create_duration = "10m" }',
  });
  await using provider = await debugging("time", folder);
  await using running = holdfast.start(folder, APPLY, reattaching(provider.printed));
  await running.waitForOutput("Creating");
  running.signal("SIGINT");
  assert.equal((await running.finished).code, 1);
  assert.notEqual(commandOf(provider.pid), "");
});

testWithTools("a create whose reattached provider goes away stays in doubt", async () => {
  await using folder = await temporaryFolder({
    "main.tf": 'resource "time_sleep" "a" { create_duration = "10m" }',
  });
  await using provider = await debugging("time", folder);
  await using running = holdfast.start(folder, APPLY, reattaching(provider.printed));
  await running.waitForOutput("Creating");
  await provider.killTree();
  assert.match((await running.finished).stderr, /TF_REATTACH_PROVIDERS/);
  const report = JSON.parse((await holdfast.run(folder, ["recover", "-json"])).stdout);
  assert.deepEqual(report.in_doubt.map(({ address, action }) => ({ address, action })), [{
    address: "time_sleep.a",
    action: "create",
  }]);
});

Deno.test("a bad TF_REATTACH_PROVIDERS is refused by name", async () => {
  await using folder = await temporaryFolder({ "main.tf": "" });
  const Addr = { Network: "unix", String: folder.join("socket") };
  for (
    const [command, value, expected] of [
      ["init", "{", /not JSON/],
      ["plan", "[]", /not a JSON object/],
      ["validate", { "a/b/c/d": {} }, /not a provider's address/],
      ["validate", { "a/b": null }, /needs an "Addr"/],
      ["validate", { "a/b": { Addr: { Network: "tcp", String: "127.0.0.1" } } }, /HOST:PORT/],
      ["validate", { "a/b": { Addr, Protocol: "grpc", ProtocolVersion: 4 } }, /5 or 6/],
    ]
  ) {
    const { stderr } = await holdfast.run(folder, [command], { ...reattaching(value), code: 1 });
    assert.match(stderr, /Invalid TF_REATTACH_PROVIDERS/);
    assert.match(stderr, expected);
  }
});
