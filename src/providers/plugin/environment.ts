import type { ProviderAddress } from "../../addresses/mod.ts";
import { logLevel } from "../../diagnostics/mod.ts";
import type { ChildEnvironment } from "../../platform/mod.ts";
import { isStateless } from "./renewal.ts";

/** This is not a secret. It only tells a plugin that it was not started by hand. */
const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const SDK_LOGGERS = ["SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX"];
/**
 * Providers that wait for no cloud and read no files. Fewer garbage collections take a quarter off their time, and
 * renewing their processes keeps their heaps small. In a cloud's provider the setting doubles the memory.
 */
const SMALL_HEAP_TYPES: readonly string[] = ["null", "random", "time", "tls"];

/** The variables that set the level of a provider's log, the most specific first. */
export function logVariables(providerType: string): string[] {
  return [`TF_LOG_PROVIDER_${providerType.toUpperCase().replaceAll("-", "_")}`, "TF_LOG_PROVIDER"];
}

/** The user's environment, with what the handshake needs, and defaults that make a provider faster. */
export function pluginEnvironment(
  address: ProviderAddress,
  env: ChildEnvironment,
  clientCertificate: string = "",
): ChildEnvironment {
  const variables = logVariables(address.type);
  const hasSmallHeap = isStateless(address) && SMALL_HEAP_TYPES.includes(address.type);
  const loggers = [...SDK_LOGGERS.map((name) => `TF_LOG_${name}`), ...variables];
  // By default a provider formats trace logs for every call, which halves its speed.
  const level = logLevel(env, variables) ?? "off";
  return {
    ...Object.fromEntries(loggers.map((name) => [name, level])),
    ...hasSmallHeap && { GOGC: "400" },
    ...env,
    PLUGIN_CLIENT_CERT: clientCertificate,
    PLUGIN_MULTIPLEX_GRPC: "",
    TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE,
    PLUGIN_PROTOCOL_VERSIONS: "5,6",
    PLUGIN_MIN_PORT: "10000",
    PLUGIN_MAX_PORT: "25000",
  };
}
