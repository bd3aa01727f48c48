/**
 * What a remote backend must do as a command line, beside Terraform and OpenTofu. Its test file calls
 * `peerConformance` and `killConformance`. `HOLDFAST_KILLS=20 deno task test FILE` kills more often than CI does.
 */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { JsonObject } from "../../src/values/mod.ts";
import { withKeys } from "../encryption/scene.ts";
import {
  type Cli,
  holdfast,
  shortLease,
  temporaryFolder,
  terraform,
  testWithTools,
  tofu,
  waitFor,
} from "../support/mod.ts";

/** A place without a state, as all three tools reach it. */
export interface SharedBackend extends AsyncDisposable {
  /** The label of the backend block. */
  readonly type: string;
  /** The arguments of the backend block. */
  readonly settings: JsonObject;
  /** Added to the environment of every command. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /**
   * The lease of the holdfast runs that are killed.
   * @default 2000
   */
  readonly leaseMs?: number;
}

const KILLS = Number(Deno.env.get("HOLDFAST_KILLS") ?? 2);
const CREATES_PER_KILL = 20;
const APPLY = "apply -auto-approve";
const ONE_ADDED = /1 added, 0 changed, 0 destroyed/;

const CONFIGURATION = `
variable "n" { default = 0 }
variable "hang" { default = false }
resource "terraform_data" "each" { count = var.n }
resource "terraform_data" "hang" {
  count      = var.hang ? 1 : 0
  depends_on = [terraform_data.each]
  provisioner "local-exec" { command = "echo HANG''ING; sleep 600" }
}
output "n" { value = var.n }
`;

/** Always the source, since a build has no way to shorten its lease. */

const backendBlock = ({ type, settings }: SharedBackend) =>
  JSON.stringify({ terraform: { backend: { [type]: settings } } });

/** A new folder in which `cli` has run `init`. Commands are words apart by spaces. */
export async function checkout(
  shared: SharedBackend,
  cli: Cli,
  files: Record<string, string> = { "backend.tf.json": backendBlock(shared), "main.tf": CONFIGURATION },
) {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(await temporaryFolder(files));
  const env = { ...shared.env, TEST_LEASE_MS: String(shared.leaseMs ?? 2000) };
  const run = (words: string, code = 0) => cli.run(folder, words.split(" "), { env, code });
  await run("init");
  const kept = stack.move();
  return {
    folder,
    run,
    start: (words: string) => kept.use(cli.start(folder, words.split(" "), { env })),
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}

type Checkout = Awaited<ReturnType<typeof checkout>>;

/** `other` is refused while `holder` applies. After a kill, it removes the lock by the id that it was shown. */
async function excludeAndUnlock(holder: Checkout, other: Checkout, n: number) {
  const running = holder.start(`${APPLY} -var=n=${n} -var=hang=true`);
  await running.waitForOutput("HANGING");
  const { stderr } = await other.run("plan", 1);
  assert.match(stderr, /Error acquiring the state lock[^]*OperationTypeApply/);
  await running.killTree();
  await other.run(`force-unlock -force ${/\bID: +(\S+)/.exec(stderr)![1]}`);
}

export function peerConformance(name: string, create: () => Promise<SharedBackend>) {
  const test = (behaviour: string, body: (shared: SharedBackend) => Promise<void>) =>
    testWithTools(`${name}: ${behaviour}`, async () => {
      await using shared = await create();
      await body(shared);
    });

  test("the three tools take turns on one state, and see each other's workspaces", async (shared) => {
    await using ours = await checkout(shared, holdfast);
    await using first = await checkout(shared, terraform);
    await using second = await checkout(shared, tofu);
    for (const [index, each] of [first, ours, second, ours].entries()) {
      assert.match((await each.run(`${APPLY} -var=n=${index + 1}`)).stdout, ONE_ADDED);
    }
    const listed = async (each: Checkout) =>
      (await each.run("workspace list")).stdout.match(/(?<=^[* ] )\S+$/gm)!.sort();
    await ours.run("workspace new ours");
    assert.match((await ours.run(`${APPLY} -var=n=1`)).stdout, ONE_ADDED);
    await second.run("workspace new theirs");
    for (const each of [ours, first, second]) {
      assert.deepEqual(await listed(each), ["default", "ours", "theirs"]);
    }
    await first.run("workspace select ours");
    await first.run("plan -detailed-exitcode -var=n=1");
    await ours.run("workspace delete theirs");
    assert.deepEqual(await listed(first), ["default", "ours"]);
  });

  for (const peer of [terraform, tofu]) {
    test(`${peer.name} and holdfast exclude each other, and can force each other's lock`, async (shared) => {
      await using ours = await checkout(shared, shortLease);
      await using theirs = await checkout(shared, peer);
      await excludeAndUnlock(ours, theirs, 2);
      await ours.run("recover");
      assert.match((await theirs.run("state list")).stdout, /each\[0\]\n.*each\[1\]\n/);
      await excludeAndUnlock(theirs, ours, 2);
      await theirs.run("plan");
    });
  }

  test("OpenTofu and holdfast share an encrypted state, whose journal outlives a runner", async (shared) => {
    const encrypted = { ...shared, env: { ...shared.env, ...withKeys("a").env } };
    await using theirs = await checkout(encrypted, tofu);
    await theirs.run(`${APPLY} -var=n=1`);
    await using lost = await checkout(encrypted, shortLease);
    const running = lost.start(`${APPLY} -var=n=3 -var=hang=true`);
    await running.waitForOutput("HANGING");
    await running.killTree();
    await using next = await checkout(encrypted, shortLease);
    await next.run("recover");
    assert.match((await theirs.run("state list")).stdout, /each\[2\]/);
    const keyless = await holdfast.run(next.folder, ["state", "list"], { env: shared.env, code: 1 });
    assert.match(keyless.stderr, /is encrypted/);
  });

  test("a state is migrated there, read by terraform_remote_state, and migrated back", async (shared) => {
    await using ours = await checkout(shared, holdfast, { "main.tf": CONFIGURATION });
    await ours.run(`${APPLY} -var=n=3`);
    ours.folder.write({ "backend.tf.json": backendBlock(shared) });
    await ours.run("init -migrate-state -force-copy");
    await using theirs = await checkout(shared, tofu);
    assert.match((await theirs.run(`${APPLY} -var=n=4`)).stdout, ONE_ADDED);
    await using reader = await checkout(shared, holdfast, {
      "main.tf.json": JSON.stringify({
        data: { terraform_remote_state: { other: { backend: shared.type, config: shared.settings } } },
        output: { seen: { value: "${data.terraform_remote_state.other.outputs.n}" } },
      }),
    });
    assert.match((await reader.run(APPLY)).stdout, /seen = "?4/);
    Deno.removeSync(ours.folder.join("backend.tf.json"));
    await ours.run("init -migrate-state -force-copy");
    await ours.run("plan -detailed-exitcode -var=n=4");
  });
}

/** The id of each object in the state, by address. */
async function storedIds({ run }: Checkout): Promise<Map<string, string>> {
  const { resources } = JSON.parse((await run("state pull")).stdout);
  return new Map(
    resources.flatMap(({ name, instances }) =>
      instances.map(({ index_key, attributes }) => [`terraform_data.${name}[${index_key}]`, attributes.id])
    ),
  );
}

/** Kills an apply at a seeded moment, deletes its folder, and returns what it had printed. */
async function loseRunner(shared: SharedBackend, seed: number): Promise<string> {
  const random = createHash("sha256").update(`kill ${seed}`).digest();
  await using runner = await checkout(shared, shortLease);
  // Earlier rounds left creates to do, so the last moments fall into the last snapshot only in some rounds.
  const running = runner.start(`${APPLY} -parallelism=3 -var=n=${seed * CREATES_PER_KILL}`);
  let ended = false;
  void running.finished.then(() => ended = true);
  const reports = () => running.output().split("Creation complete").length - 1;
  await waitFor(() => ended || reports() > random[0]! % CREATES_PER_KILL);
  assert.ok(reports() > 0, running.output());
  await sleep(random[1]! % 64);
  return (await running.killTree()).stdout;
}

export function killConformance(name: string, create: () => Promise<SharedBackend>) {
  testWithTools(`${name}: ${KILLS} kills with the folder thrown away lose nothing`, async () => {
    await using shared = await create();
    const reported = new Map<string, string>();
    let cutShort = 0;
    for (let seed = 1; seed <= KILLS; seed++) {
      const output = await loseRunner(shared, seed);
      if (!output.includes("Apply complete")) cutShort++;
      for (const [, address, id] of output.matchAll(/^(\S+): Creation complete.*\[id=(.+)\]/gm)) {
        assert.ok(!reported.has(address!), `kill ${seed}: ${address} was made twice`);
        reported.set(address!, id!);
      }
      await using next = await checkout(shared, shortLease);
      const recovery = JSON.parse((await next.run("recover -json -lookup=false")).stdout);
      assert.deepEqual(recovery.conflicts, []);
      const stored = await storedIds(next);
      for (const [address, id] of reported) assert.equal(stored.get(address), id, `kill ${seed}: ${address}`);
      const named = new Set([...stored.keys(), ...recovery.in_doubt.map(({ address }) => address)]);
      for (const [, address] of output.matchAll(/^(\S+): Creating\.\.\./gm)) {
        assert.ok(named.has(address), `kill ${seed}: ${address} began, and is neither stored nor in doubt`);
      }
    }
    assert.ok(cutShort > 0, "Every apply had ended before its kill.");
    console.log(`${cutShort} of ${KILLS} applies were cut short, with ${reported.size} creations reported.`);
    await using theirs = await checkout(shared, terraform);
    const stored = await storedIds(theirs);
    for (const [address, id] of reported) assert.equal(stored.get(address), id, `Terraform: ${address}`);
  });
}
