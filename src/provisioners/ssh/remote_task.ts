/** What `remote-exec` and `file` share: their settings, and keeping secrets out of what they say. */
import { messageOf } from "../../diagnostics/mod.ts";
import { processEnvironment } from "../../platform/mod.ts";
import { Arguments, deepMarks, isMapping, isWhollyKnown, numToJs, type Value } from "../../values/mod.ts";
import { type ProvisionerContext, suppressionNotice } from "../provisioner.ts";
import { connect, type SshSession } from "./session.ts";
import { type ConnectionSettings, connectionSettings } from "./settings.ts";

export interface RemoteTask {
  /** The provisioner's arguments. */
  readonly given: Arguments;
  readonly settings: ConnectionSettings;
  /** Shows a line that the target has printed. */
  readonly onOutput: (line: string) => void;
  connect(): Promise<SshSession>;
}

/** A failure whose message holds none of the provisioner's paths, and so can be shown even if they are secret. */
export class PlainFailure extends Error {}

/** The arguments of a connection that its messages may quote. Keys and passwords are never quoted. */
const QUOTED = /(^|_)(host|port|user|user_name|path|scheme|platform)$/;

/** Messages quote paths and parts of them, but never the text of a script or a file. */
function hasSecretPath(config: Value): boolean {
  return [...isMapping(config) ? config.entries : []]
    .some(([name, value]) => name !== "inline" && name !== "content" && deepMarks(value) !== 0);
}

function refuse(problem: string): never {
  throw new Error(problem);
}

/** Gives a function that takes the connection's sensitive and ephemeral values out of a message. */
function redactor(connection: Value): (message: string) => string {
  const secrets = [...isMapping(connection) ? connection.entries : []].flatMap(([name, value]) => {
    if (!QUOTED.test(name) || deepMarks(value) === 0) return [];
    if (value.kind === "number") return [String(numToJs(value.value))];
    return value.kind === "string" ? value.value.trim().split(/%RAND%|[[\]]/).filter(Boolean) : [];
  });
  if (secrets.length === 0) return (message) => message;
  const longestFirst = secrets.toSorted((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map(RegExp.escape).join("|"), "g");
  return (message) => message.replace(pattern, "(sensitive value)");
}

/** Runs `work`, and returns how it failed. Without `verbose` it prints nothing, like Terraform's `file`. */
export async function runRemoteTask(
  config: Value,
  { connection, dir, abort, onLine }: ProvisionerContext,
  { verbose }: { readonly verbose: boolean },
  work: (task: RemoteTask) => Promise<void>,
): Promise<string | undefined> {
  if (connection === undefined) {
    return "Missing connection configuration for provisioner. Add a connection block.";
  }
  if (!isWhollyKnown(config) || !isWhollyKnown(connection)) return "Its arguments are not all known.";
  const redact = redactor(connection);
  const notice = suppressionNotice(config);
  const onOutput = verbose && notice === undefined ? onLine : (): void => {};
  const say = (line: string): void => onOutput(redact(line));
  const asPlain = (thrown: unknown): never => {
    throw new PlainFailure(messageOf(thrown));
  };
  const argumentsOf = (block: Value): Arguments => new Arguments(block, dir, processEnvironment(), refuse);
  if (verbose && notice !== undefined) onLine(notice);
  try {
    const settings = await Promise.try(() => connectionSettings(argumentsOf(connection), say)).catch(asPlain);
    const open = (): Promise<SshSession> => connect(settings, abort.graceful, say).catch(asPlain);
    await work({ given: argumentsOf(config), settings, onOutput, connect: open });
    return undefined;
  } catch (thrown) {
    if (abort.graceful.aborted) return "It was interrupted.";
    if (!hasSecretPath(config) || thrown instanceof PlainFailure) {
      return redact(messageOf(thrown)).replace(/\.?$/, ".");
    }
    return "It failed. The reason is not shown, since it may quote a sensitive or ephemeral argument.";
  }
}
