/** Fails or crashes a run at every file operation, then its recovery at every one, and checks promises 1 to 3 and 7. */
import assert from "node:assert/strict";
import { createAbort } from "../../src/abort/mod.ts";
import { localBackend } from "../../src/backends/mod.ts";
import { DiagnosticError } from "../../src/diagnostics/mod.ts";
import { fold } from "../../src/persist/mod.ts";
import { plainCodec } from "../../src/state/mod.ts";
import { idsIn, intent, openFor, result, startRecording, stateBytes } from "../support/store.ts";
import { type Interceptor, seededLuck, SimulatedDisk, systemError } from "./simulated_disk.ts";

const STATE = "/work/terraform.tfstate";
const SEED = Number(Deno.env.get("SIMULATION_SEED") ?? 1);
const OLD = { kept: "kept-1", changed: "changed-1", gone: "gone-1" };
/** Each list runs in order, and the lists side by side. */
const WORK = [
  [["a", "create", "a-1"], ["changed", "update", "changed-2"]],
  [["gone", "delete", null], ["b", "create", "b-1"]],
] as const;

interface Setting {
  writer: "rename" | "in-place";
  before: Record<string, string> | undefined;
  /** Whether a sync is to be left out, as a fault in the product would. */
  skips?: (call: string, path: string, previous: string) => boolean;
}

/** What the world outside the disk has seen. */
interface Witness {
  begun: Set<string>;
  /** The creates whose recorded answer has been passed on to the provider. */
  answered: Set<string>;
  reported: Set<string>;
}

function backendOn(disk: SimulatedDisk, setting: Setting, intercept?: Interceptor) {
  let previous = "";
  const files = disk.mount((call, path) => {
    intercept?.(call, path);
    const skipped = call.startsWith("sync") && setting.skips?.(call, path, previous);
    if (["rename", "create", "remove"].includes(call)) previous = `${call} ${path}`;
    if (skipped) return "skip";
  });
  return { files, backend: localBackend({ path: STATE, writer: setting.writer, files }) };
}

async function apply(disk: SimulatedDisk, setting: Setting, witness: Witness, intercept: Interceptor) {
  const { files, backend } = backendOn(disk, setting, intercept);
  const abort = createAbort();
  await using session = await openFor(backend, { abort, files, dir: "/work" });
  const { send, end } = startRecording(session);
  send({ kind: "plan", progress: { id: "p", slots: {}, done: [] }, running: true }).catch(() => {});
  // From here on a snapshot follows every result, with no timer to make the order of calls vary.
  abort.stop("hurry");
  await Promise.allSettled(WORK.map(async (steps) => {
    for (const [name, action, id] of steps) {
      await send(intent(name, action));
      witness.begun.add(name);
      if (name === "a") {
        await send({ kind: "log", id: name, records: [{ answer: id }] });
        witness.answered.add(name);
      }
      await send(result(name, id));
      witness.reported.add(name);
      for (let turn = 0; turn < 100; turn++) await null;
    }
  }));
  await end();
}

async function recover(disk: SimulatedDisk, setting: Setting, intercept?: Interceptor) {
  await using _session = await openFor(backendOn(disk, setting, intercept).backend);
}

async function checkPromises(disk: SimulatedDisk, setting: Setting, witness: Witness) {
  const { backend } = backendOn(disk, setting);
  const { state, inDoubt, savedPlan } = fold(await backend.read(), STATE, []);
  const ids = idsIn(state);
  assert.equal(ids.kept, setting.before?.kept, "promise 3: the state is whole");
  const raw = disk.read(STATE);
  if (setting.writer === "rename" && (raw || setting.before)) {
    assert.equal(
      idsIn(plainCodec.decode(raw!, STATE)).kept,
      setting.before?.kept,
      "promise 3, for any reader",
    );
  }
  for (const [name, , id] of WORK.flat()) {
    const stored = ids[name] === (id ?? undefined);
    if (witness.answered.has(name) && !stored) {
      assert.deepEqual(
        inDoubt.get(name)?.log,
        [{ answer: id }],
        `promise 7: ${name} was answered`,
      );
    }
    if (witness.reported.has(name)) assert.ok(stored, `promise 1: ${name} was reported`);
    else if (witness.begun.has(name)) {
      assert.ok(stored || inDoubt.has(name), `promise 2: ${name} had begun`);
    } else assert.equal(ids[name], setting.before?.[name], `${name} never began`);
  }
  for (
    const [name, action] of WORK.flat().filter(([name, action]) =>
      witness.reported.has(name) && action !== "delete"
    )
  ) {
    assert.ok(
      savedPlan.progress?.done.includes(`${action} terraform_data.${name}`),
      `promise 6: ${name} would be repeated`,
    );
  }
  return ids;
}

function aftermaths(disk: SimulatedDisk, step: number): SimulatedDisk[] {
  const lucks = [() => false, seededLuck(SEED * 7919 + step), seededLuck(SEED * 104729 - step)];
  return [disk.afterKill(), ...lucks.map((luck) => disk.afterPowerLoss(luck))];
}

/** A crash changes nothing that came before it, so one run gives the disk as every crash would leave it. */
async function atEveryCall(
  disk: SimulatedDisk,
  witness: Witness,
  run: (intercept: Interceptor) => Promise<void>,
): Promise<[SimulatedDisk, Witness][]> {
  const moments = new Map<string, [SimulatedDisk, Witness]>();
  const note = () => void moments.set(disk.shape(), [disk.afterKill(), structuredClone(witness)]);
  await run(note);
  note();
  return [...moments.values()];
}

function freshStart(setting: Setting): [SimulatedDisk, Witness] {
  const disk = new SimulatedDisk(setting.before && { [STATE]: stateBytes(setting.before) });
  return [disk, { begun: new Set(), answered: new Set(), reported: new Set() }];
}

async function crashRecovery(disk: SimulatedDisk, setting: Setting, witness: Witness) {
  const expected = await checkPromises(disk, setting, witness);
  const moments = await atEveryCall(disk, witness, (intercept) => recover(disk, setting, intercept));
  assert.deepEqual(disk.read(STATE) ? idsIn(plainCodec.decode(disk.read(STATE)!, STATE)) : {}, expected);
  for (const [step, [moment]] of moments.entries()) {
    for (const left of aftermaths(moment, step)) await checkPromises(left, setting, witness);
  }
}

async function crashEverywhere(setting: Setting) {
  const [disk, witness] = freshStart(setting);
  const moments = await atEveryCall(disk, witness, (intercept) => apply(disk, setting, witness, intercept));
  assert.equal(witness.reported.size, WORK.flat().length);
  assert.ok(plainCodec.decode(disk.read(STATE)!, STATE).serial > 2, "the run stored several snapshots");
  for (const [step, [moment, seen]] of moments.entries()) {
    for (const left of aftermaths(moment, step)) await crashRecovery(left, setting, seen);
  }
}

/** Calls `run` with the first call failing, then the second, until a run has no such call. */
async function failEverywhere(run: (intercept: Interceptor, step: number) => Promise<void>) {
  for (const lasting of [false, true]) {
    // A run that ends at the failing call has made no more calls than that, so it must not end the loop.
    for (let step = 0, calls = Infinity; step <= calls; step++) {
      calls = 0;
      await run((call) => {
        const number = calls++;
        if (!lasting && number === step) throw systemError("EIO");
        if (lasting && number >= step && /^(write|create|link)$/.test(call)) throw systemError("ENOSPC");
      }, step);
    }
  }
}

function requireDiagnostic(thrown: unknown) {
  if (!(thrown instanceof DiagnosticError)) throw thrown;
  assert.match(thrown.message, /EIO|ENOSPC/);
}

for (const writer of ["rename", "in-place"] as const) {
  for (const before of [OLD, undefined]) {
    const setting = { writer, before };
    const name = `${writer}, ${before ? "with a state" : "first run"}`;

    Deno.test(`${name}: a crash at any call, and again in recovery, loses nothing`, () =>
      crashEverywhere(setting));

    Deno.test(`${name}: a failure of any call is named and loses nothing`, () =>
      failEverywhere(async (intercept, step) => {
        const [disk, witness] = freshStart(setting);
        await apply(disk, setting, witness, intercept).catch(requireDiagnostic);
        for (const left of aftermaths(disk, step)) await checkPromises(left, setting, witness);
        await recover(disk, setting);
        await checkPromises(disk.afterPowerLoss(() => false), setting, witness);
      }));

    Deno.test(`${name}: a failure of any call in recovery loses nothing`, async () => {
      const [disk, witness] = freshStart(setting);
      const moments = await atEveryCall(
        disk,
        witness,
        (intercept) => apply(disk, setting, witness, intercept),
      );
      for (const [index, [moment, seen]] of moments.entries()) {
        if (index % 8 !== SEED % 8) continue;
        await failEverywhere(async (intercept, step) => {
          const left = moment.afterPowerLoss(seededLuck(SEED + index));
          await recover(left, setting, intercept).catch(requireDiagnostic);
          await checkPromises(left.afterPowerLoss(seededLuck(SEED + step)), setting, seen);
        });
      }
    });
  }
}

const SYNCS: [string, Setting["writer"], RegExp][] = [
  ["an append to the journal", "rename", /^sync \S+\.journal /],
  ["a new journal", "rename", /^sync \S+\.journal\.holdfast-tmp /],
  ["the folder for a new journal", "rename", /^syncFolder .* rename \S+\.journal$/],
  ["the state's next content", "rename", /^sync \S+\.tfstate\.holdfast-tmp /],
  ["the folder for the renamed state", "rename", /^syncFolder .* rename \S+\.tfstate$/],
  ["the sidecar", "in-place", /^sync \S+\.sidecar /],
  ["the folder for the sidecar", "in-place", /^syncFolder .* create \S+\.sidecar$/],
  ["the overwritten state", "in-place", /^sync \S+\.tfstate /],
];

for (const [what, writer, pattern] of SYNCS) {
  Deno.test(`the simulation fails without the sync of ${what}`, () =>
    assert.rejects(
      crashEverywhere({ writer, before: OLD, skips: (...call) => pattern.test(call.join(" ")) }),
      /promise \d|is damaged|is empty/,
    ));
}

Deno.test("the simulation fails without the sync of the placeholder", () =>
  assert.rejects(
    crashEverywhere({
      writer: "rename",
      before: undefined,
      skips: (_, path) => path.includes("holdfast-new"),
    }),
    /is damaged/,
  ));
