/** Applies `examples/demo` in a temporary folder, kills the run half way, and types the same command again. */
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const PROJECT_DIR = fileURLToPath(new URL("..", import.meta.url));
const KILL_AFTER = 7;
const APPLY = ["apply", "-parallelism=3", "approved"];
/** The lines of the plan would bury the few that tell the story. */
const NOISE =
  /^( |$)|Provisioning|Refreshing|Resource actions|execution plan|will perform|^To perform|^Saved|^Changes to/;

const dir: string = await Deno.makeTempDir({ prefix: "holdfast-demo-" });

/** Runs holdfast and returns the resources that it reported as created. */
async function holdfast(args: readonly string[], killAfter: number = Infinity): Promise<string[]> {
  console.log(`\n%c$ holdfast ${args.join(" ")}`, "font-weight: bold");
  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "-qA", "-c", join(PROJECT_DIR, "deno.json"), join(PROJECT_DIR, "cli.ts"), ...args],
    cwd: dir,
    env: Deno.build.os === "windows" ? { TF_VAR_setup: "ping -n 2 127.0.0.1 > nul" } : {},
    stdout: "piped",
  }).spawn();
  const created: string[] = [];
  let partial = "";
  for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
    const lines = (partial + text).split("\n");
    partial = lines.pop() ?? "";
    for (const line of lines) {
      if (!NOISE.test(line)) console.log(line);
      const address = /^(\S+): Creation complete/.exec(line)?.[1];
      if (address !== undefined && created.push(address) === killAfter) child.kill("SIGKILL");
    }
  }
  if (!(await child.status).success && created.length < killAfter) {
    throw new Error(`holdfast ${args[0]} failed`);
  }
  return created;
}

try {
  await Deno.copyFile(join(PROJECT_DIR, "examples", "demo", "main.tf"), join(dir, "main.tf"));
  await holdfast(["plan", "-out=approved"]);
  const before = await holdfast(APPLY, KILL_AFTER);
  console.log(`%cKilled with SIGKILL after ${before.length} of 13 resources.`, "color: red");
  const after = await holdfast(APPLY);
  const twice = after.filter((address) => before.includes(address));
  if (twice.length > 0) throw new Error(`Lost and created again: ${twice.join(", ")}`);
  console.log(
    `\n%cAll ${before.length} resources that were reported before the kill were kept; the second run made the other ${after.length}.`,
    "color: green",
  );
  console.log("A server whose setup the kill cut short was known as tainted, and was replaced.");
  console.log("With the AWS provider, a create that was still running is finished too: see docs/gateway.md.");
} finally {
  await Deno.remove(dir, { recursive: true });
}
