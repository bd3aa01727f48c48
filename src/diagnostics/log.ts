/** The debug log that `TF_LOG` and `TF_LOG_PATH` turn on. */
import { type Environment, processEnvironment } from "../platform/mod.ts";
import { messageOf } from "./diagnostic.ts";

export type LogLevel = "trace" | "debug" | "info" | "warn" | "error";

/**
 * A level that is off has no function, so `log.debug?.(...)` does not even build its text. holdfast logs the
 * names of objects and steps, and never a value.
 */
export type Log = Readonly<Partial<Record<LogLevel, (message: string) => void>>>;

type LogSink = Pick<Deno.FsFile, "writeSync">;

const LEVELS: readonly LogLevel[] = ["trace", "debug", "info", "warn", "error"];

/**
 * The open log files, by the value of `TF_LOG_PATH`. Each is opened once, so a later change of the working folder
 * does not move it.
 */
const sinks = new Map<string, LogSink>();
let core: Log | undefined;

export function parseLogLevel(text: string): LogLevel | undefined {
  return LEVELS.find((level) => level === text.toLowerCase());
}

/**
 * The level set by the first of the variables `names` that has a value, or else by `TF_LOG`. As in Terraform and
 * OpenTofu, an unknown word means `trace`.
 */
export function logLevel(env: Environment, names: readonly string[]): LogLevel | undefined {
  const word = [...names, "TF_LOG"].map((name) => env[name]?.trim()).find(Boolean);
  return word === undefined || word.toLowerCase() === "off" ? undefined : parseLogLevel(word) ?? "trace";
}

/** Writes synchronously, so that the log of a killed run is complete. */
function write(sink: LogSink, text: string): void {
  try {
    let rest = new TextEncoder().encode(text);
    while (rest.length > 0) rest = rest.subarray(sink.writeSync(rest));
  } catch {
    // A log that cannot be written must not end an apply.
  }
}

function openSink(path: string): LogSink {
  try {
    return Deno.openSync(path, { append: true, create: true, mode: 0o600 });
  } catch (thrown) {
    write(Deno.stderr, `Cannot open TF_LOG_PATH, so the log follows here: ${messageOf(thrown)}\n`);
    return Deno.stderr;
  }
}

function sinkFor(path: string | undefined): LogSink {
  if (!path) return Deno.stderr;
  if (!sinks.has(path)) sinks.set(path, openSink(path));
  return sinks.get(path)!;
}

/** Opens the log of `source`. The environment variables in `names` set its level. */
export function openLog(source: string, env: Environment, names: readonly string[]): Log {
  const lowest = logLevel(env, names);
  if (lowest === undefined) return {};
  const sink = sinkFor(env.TF_LOG_PATH);
  const asJson = env.TF_LOG?.toLowerCase() === "json";
  const writer = (level: LogLevel) => (message: string): void => {
    const now = new Date().toISOString();
    const entry = asJson
      ? JSON.stringify({ "@level": level, "@message": message, "@module": source, "@timestamp": now })
      : `${now} ${`[${level.toUpperCase()}]`.padEnd(7)} ${source}: ${message.replaceAll("\n", "\n  | ")}`;
    write(sink, `${entry}\n`);
  };
  return Object.fromEntries(LEVELS.slice(LEVELS.indexOf(lowest)).map((level) => [level, writer(level)]));
}

/** holdfast's own log. It is silent in a program that may not read the environment. */
export function coreLog(): Log {
  return core ??= Deno.permissions.querySync({ name: "env" }).state === "granted"
    ? openLog("holdfast", processEnvironment(), ["TF_LOG_CORE"])
    : {};
}

/** Runs `work`, and logs its start at `trace` and its end, with the duration, at `level`. */
export function logged<T>(level: LogLevel, describe: () => string, work: () => Promise<T>): Promise<T> {
  const log = coreLog();
  if (log[level] === undefined) return work();
  const [what, startedMs] = [describe(), performance.now()];
  const end = (how: string): void =>
    log[level]?.(`${what}: ${how} after ${(performance.now() - startedMs).toFixed(1)} ms`);
  log.trace?.(`${what}: started`);
  const result = work();
  result.then(() => end("done"), () => end("failed"));
  return result;
}
