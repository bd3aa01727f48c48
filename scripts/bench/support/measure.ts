/** Times whole processes, and takes turns between the programs that are compared. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { ifPossible } from "../../../src/platform/mod.ts";
import {
  type Cli,
  descendantsOf,
  type Folder,
  holdfast,
  type ProcessOptions,
  terraform,
  tofu,
} from "../../../tests/support/mod.ts";

export interface Tool {
  readonly label: string;
  readonly cli: Cli;
}

export const HOLDFAST: Tool = { label: "holdfast", cli: holdfast };
export const OPENTOFU: Tool = { label: "OpenTofu", cli: tofu };
export const TERRAFORM: Tool = { label: "Terraform", cli: terraform };
export const TOOLS: readonly Tool[] = [HOLDFAST, OPENTOFU, TERRAFORM];

export interface Cost {
  readonly seconds: number;
  /** The most memory that was held. NaN where the system does not say. */
  readonly megabytes: number;
}

/** A command, and what it prints only if it did all of the work. */
export interface Step {
  readonly args: readonly string[];
  readonly expected: string;
}

export interface MeasureOptions extends ProcessOptions {
  /** Counts the private memory of all the run's processes, in place of the program's own resident size. */
  readonly withProviders?: boolean;
}

const SAMPLE_EVERY_MS = 10;
const TIMEOUT_MS = 20 * 60_000;

function statusOf(pid: number): { readonly name?: string; bytes(field: "VmHWM" | "RssAnon"): number } {
  // There is no such file if the process has ended, or this is not Linux.
  const text = ifPossible(() => readFileSync(`/proc/${pid}/status`, "utf8")) ?? "";
  const valueOf = (field: string): string | undefined =>
    new RegExp(`^${field}:\\s*(\\S+)`, "m").exec(text)?.[1];
  return { name: valueOf("Name"), bytes: (field) => 1024 * Number(valueOf(field) ?? 0) };
}

/** Linux keeps the high-water mark, so sampling can miss only what a process gains in its last moment. */
function ownPeakBytes(pid: number): number {
  return statusOf(pid).bytes("VmHWM");
}

/** Leaves out the pages of programs' files, which processes share and Linux can drop. */
function privateBytesOfTree(pid: number): number {
  const root = statusOf(pid);
  // Between fork and exec, a child has its parent's name and shows its parent's memory.
  const started = descendantsOf(pid).map(statusOf).filter(({ name }) => name !== root.name);
  return [root, ...started].reduce((sum, status) => sum + status.bytes("RssAnon"), 0);
}

/** From the start of the process to its end. A run that fails or does too little ends the benchmark. */
export async function measure(
  { label, cli }: Tool,
  folder: Pick<Folder, "path">,
  { args, expected }: Step,
  { withProviders, ...options }: MeasureOptions = {},
): Promise<Cost> {
  const sample = withProviders ? privateBytesOfTree : ownPeakBytes;
  let bytes = 0;
  const startedMs = performance.now();
  await using running = cli.start(folder, args, options);
  const sampler = setInterval(() => bytes = Math.max(bytes, sample(running.pid)), SAMPLE_EVERY_MS);
  const timer = setTimeout(running.killTree, TIMEOUT_MS);
  const { code, signal, output } = await running.finished.finally(() => {
    clearInterval(sampler);
    clearTimeout(timer);
  });
  const seconds = (performance.now() - startedMs) / 1000;
  assert.ok(
    code === 0 && output.includes(expected),
    `${label} ${args.join(" ")} ended with ${signal ?? code}, and should have printed "${expected}":\n` +
      output.slice(-2000),
  );
  return { seconds, megabytes: bytes > 0 ? bytes / 1e6 : NaN };
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)]! + sorted[Math.floor(sorted.length / 2)]!) / 2;
}

/** The median time and the highest peak of several runs. */
export interface Summary extends Cost {
  readonly fastestSeconds: number;
  readonly slowestSeconds: number;
}

export type Results<Contestant> = (contestant: Contestant, step: string) => Summary;

/**
 * Runs `round` for one contestant after the other, again and again, so that a slow spell of the machine hits
 * them all. `round` returns a cost for each of its steps.
 */
export async function inTurns<Contestant>(
  contestants: readonly Contestant[],
  roundsOf: (contestant: Contestant) => number,
  round: (contestant: Contestant) => Promise<Readonly<Record<string, Cost>>>,
): Promise<Results<Contestant>> {
  const rounds = new Map<Contestant, Readonly<Record<string, Cost>>[]>(contestants.map((one) => [one, []]));
  for (let done = 0; done < Math.max(...contestants.map(roundsOf)); done++) {
    for (const [contestant, costs] of rounds) {
      if (done < roundsOf(contestant)) costs.push(await round(contestant));
    }
  }
  return (contestant, step) => {
    const costs = rounds.get(contestant)!.map((steps) => steps[step]!);
    const times = costs.map(({ seconds }) => seconds);
    return {
      seconds: median(times),
      megabytes: Math.max(...costs.map(({ megabytes }) => megabytes)),
      fastestSeconds: Math.min(...times),
      slowestSeconds: Math.max(...times),
    };
  };
}

/** How many times as fast as the faster peer holdfast was. */
export function leadOf(results: Results<Tool>, step: string): number {
  return Math.min(results(OPENTOFU, step).seconds, results(TERRAFORM, step).seconds) /
    results(HOLDFAST, step).seconds;
}
