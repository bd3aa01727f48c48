/** `remote-exec`: uploads each script, runs it, and empties the copy. */
import { randomInt } from "node:crypto";
import { createInterface } from "node:readline";
import { messageOf } from "../../diagnostics/mod.ts";
import { type Arguments, isMapping, isSequence, type Value } from "../../values/mod.ts";
import type { ProvisionerContext } from "../provisioner.ts";
import { asArgument, withSlashes } from "./remote_path.ts";
import { PlainFailure, type RemoteTask, runRemoteTask } from "./remote_task.ts";
import { uploadBytes } from "./scp.ts";
import type { RemoteProcess, SshSession } from "./session.ts";

const BYTE_ORDER_MARK = Buffer.from("\uFEFF");

function listOf(config: Value, name: string): string[] | undefined {
  const list = isMapping(config) ? config.entries.get(name) : undefined;
  if (list === undefined || !isSequence(list)) return undefined;
  return list.items.map((item) => {
    if (item.kind === "string" && item.value !== "") return item.value;
    throw new PlainFailure(`"${name}" has an element that is null or empty`);
  });
}

/** All are read first, so that a missing one stops the provisioner before any has run. */
async function readScripts(config: Value, given: Arguments): Promise<Buffer[]> {
  const inline = listOf(config, "inline");
  if (inline) return [Buffer.from(inline.map((line) => `${line}\n`).join(""))];
  return await Promise.all((listOf(config, "scripts") ?? given.literals("script")).map(async (path) => {
    try {
      return Buffer.from(await Deno.readFile(given.resolve(path)));
    } catch (thrown) {
      throw new Error(`Failed to open script '${path}': ${messageOf(thrown)}`);
    }
  }));
}

/** A byte order mark would hide the `#!` line from the kernel. */
function asUnixProgram(script: Buffer): Buffer {
  const text = script.subarray(0, 3).equals(BYTE_ORDER_MARK) ? script.subarray(3) : script;
  return text.toString("latin1", 0, 2) === "#!" ? text : Buffer.concat([Buffer.from("#!/bin/sh\n"), text]);
}

/** A likely reason why a script has failed on Unix. */
function encodingHint(script: Buffer): string {
  if (["fffe", "feff"].includes(script.toString("hex", 0, 2))) {
    return ". The script is UTF-16: save it as UTF-8";
  }
  return script.includes("\r\n")
    ? ". The script has Windows line ends (CRLF), which a Unix shell misreads"
    : "";
}

/** Returns how the process failed, or undefined. */
function showOutput(
  { channel, ended }: RemoteProcess,
  onLine: (line: string) => void,
): Promise<string | undefined> {
  const drained = [channel, channel.stderr].map((input) =>
    new Promise((done) =>
      createInterface({ input }).on("close", done).on("error", done)
        .on("line", (line) => line.trim() && onLine(line.trimEnd()))
    )
  );
  return Promise.all(drained).then(() => ended);
}

async function install(session: SshSession, path: string, script: Buffer): Promise<void> {
  if (session.platform === "windows") return await uploadBytes(session, path, script);
  await uploadBytes(session, path, asUnixProgram(script));
  const output: string[] = [];
  const chmod = await session.start(`chmod 0755 ${asArgument(path, "unix")}`);
  const problem = await showOutput(chmod, (line) => output.push(line));
  if (problem !== undefined) throw new Error([problem, ...output].join(": "));
}

async function runScript(
  session: SshSession,
  script: Buffer,
  { settings, onOutput }: RemoteTask,
): Promise<void> {
  const { platform } = session;
  const path = withSlashes(settings.scriptPath, platform).replaceAll("%RAND%", String(randomInt(2 ** 31)));
  // A Unix shell would look for a bare name on its PATH.
  const command = asArgument(platform === "unix" && !path.includes("/") ? `./${path}` : path, platform);
  await install(session, path, script).catch((thrown) => {
    throw new PlainFailure(`Failed to upload script: ${messageOf(thrown)}`);
  });
  const problem = await showOutput(await session.start(command, { isScript: true }), onOutput);
  if (problem !== undefined) {
    throw new PlainFailure(
      `error executing "${path}": ${problem}${platform === "unix" ? encodingHint(script) : ""}`,
    );
  }
  // The copy may hold secrets. This fails if the script has stopped the server, which is no failure of the script.
  await uploadBytes(session, path, new Uint8Array()).catch(() => {});
}

export function runScripts(config: Value, context: ProvisionerContext): Promise<string | undefined> {
  return runRemoteTask(config, context, { verbose: true }, async (task) => {
    const scripts = await readScripts(config, task.given);
    using sessions = new DisposableStack();
    let session = sessions.use(await task.connect());
    for (const script of scripts) {
      // The script before may have restarted the machine.
      if (!session.isOpen()) session = sessions.use(await task.connect());
      await runScript(session, script, task);
    }
  });
}
