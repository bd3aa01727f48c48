import { formatInstance } from "../addresses/mod.ts";
import type { Provisioner } from "../config/mod.ts";
import { DiagnosticError, error, messageOf } from "../diagnostics/mod.ts";
import { decodeBody } from "../lang/mod.ts";
import {
  type Handle,
  inScope,
  inSlot,
  LOCAL_EXEC_SCHEMA,
  type Place,
  type Step,
  throwIfAborted,
} from "../runtime/mod.ts";
import { deepMarks, isMapping, isSequence, isWhollyKnown, type Value } from "../values/mod.ts";
import type { Command } from "./local_exec.ts";
import type { Run } from "./run.ts";

/** How much of a failed command's output its error repeats. */
const MAX_TAIL_LINES = 40;

function text(value: Value | undefined): string | undefined {
  return value?.kind === "string" ? value.value : undefined;
}

function commandOf(config: Value, dir: string): Command {
  const argument = (name: string): Value | undefined =>
    isMapping(config) ? config.entries.get(name) : undefined;
  const [interpreter, environment] = [argument("interpreter"), argument("environment")];
  const command = text(argument("command"));
  if (!command || !isWhollyKnown(config)) throw new Error("the command is empty or not known");
  const variables = environment && isMapping(environment) ? [...environment.entries] : [];
  return {
    command,
    interpreter: interpreter && isSequence(interpreter)
      ? interpreter.items.flatMap((item) => text(item) ?? [])
      : [],
    environment: Object.fromEntries(
      variables.flatMap(([name, value]) => value.kind === "string" ? [[name, value.value]] : []),
    ),
    dir,
    workingDir: text(argument("working_dir")),
  };
}

/** Runs one provisioner. Returns what went wrong, if anything. */
async function runOne(run: Run, step: Step, config: Value): Promise<string | undefined> {
  const { onProgress, dir, abort } = run.walk.engine;
  const say = (line: string): void => onProgress({ kind: "provisioner-output", step, line });
  const secret = deepMarks(config) !== 0;
  const quiet = isMapping(config) ? config.entries.get("quiet") : undefined;
  const tail: string[] = [];
  const onLine = (line: string): void => {
    if (secret) return;
    say(line);
    if (tail.push(line) > MAX_TAIL_LINES) tail.shift();
  };
  try {
    const command = commandOf(config, dir);
    const { argumentsOf, localExec } = await import("./local_exec.ts");
    if (secret) say("(output suppressed: the provisioner has a sensitive or ephemeral value)");
    else if (quiet?.kind !== "bool" || !quiet.value) {
      say(`Executing: [${argumentsOf(command).map((each) => JSON.stringify(each)).join(" ")}]`);
    }
    const ending = await localExec(command, onLine, abort);
    if (ending === undefined) return undefined;
    const output = tail.length > 0 ? ` Output:\n${tail.join("\n")}` : "";
    return `${secret ? "The command" : `The command '${command.command}'`} ended with ${ending}.${output}`;
  } catch (thrown) {
    return `The command could not be started${secret ? "" : `: ${messageOf(thrown)}`}.`;
  }
}

async function runAll(
  run: Run,
  step: Step,
  place: Place,
  provisioners: readonly Provisioner[],
): Promise<void> {
  const { walk } = run;
  for (const { body, onFailure, range } of provisioners) {
    throwIfAborted(walk);
    const config = await inScope(walk, place, (scope) => decodeBody(body, LOCAL_EXEC_SCHEMA, scope));
    walk.engine.onProgress({ kind: "provisioning", step, phase: "started" });
    const problem = await runOne(run, step, config);
    walk.engine.onProgress({
      kind: "provisioning",
      step,
      phase: problem === undefined ? "finished" : "failed",
    });
    if (problem === undefined || (onFailure === "continue" && !walk.engine.abort.graceful.aborted)) continue;
    throw new DiagnosticError([{
      ...error("local-exec provisioner error", problem, range),
      address: formatInstance(step.address),
    }]);
  }
}

/** Runs provisioners in order. Throws at the first failure that `on_failure` does not excuse. */
export function provision(
  run: Run,
  { address, connection }: Handle,
  step: Step,
  place: Place,
  provisioners: readonly Provisioner[],
): Promise<void> {
  const task = (): Promise<void> => runAll(run, step, place, provisioners);
  // A batched change holds no slot of `-parallelism`, but its commands must.
  return connection.route?.batchesChanges(address.type) ? inSlot(run.walk, task) : task();
}
