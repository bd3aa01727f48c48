/** Reads a `connection` block. */
import { MAX_DELAY_MS } from "../../abort/mod.ts";
import { IS_WINDOWS } from "../../platform/mod.ts";
import type { Address } from "../../platform/network/address.ts";
import { PROXY_PORTS, type ProxySettings } from "../../platform/network/proxies.ts";
import { parseDurationMs } from "../../retry/mod.ts";
import type { Arguments } from "../../values/mod.ts";
import type { AgentSettings } from "./agent.ts";
import { identitiesOfKey, type Identity } from "./identity.ts";
import { blobsIn } from "./keys.ts";

/** One server to log in to: the target, or its bastion. */
export interface Hop extends Address {
  readonly user: string;
  readonly password?: string;
  /** From the private key and its certificate. */
  readonly identities: readonly Identity[];
  /** Empty if any host key will do. */
  readonly hostKeys: readonly Buffer[];
}

export type TargetPlatform = "unix" | "windows";

export interface ConnectionSettings {
  readonly target: Hop;
  readonly bastion?: Hop;
  readonly proxy?: ProxySettings;
  readonly agent?: AgentSettings;
  readonly platform: TargetPlatform;
  /** May contain `%RAND%`. */
  readonly scriptPath: string;
  readonly timeoutMs: number;
}

const DEFAULT_TIMEOUT_MS = 300_000;
const WINDOWS_AGENT = "\\\\.\\pipe\\openssh-ssh-agent";
const SCRIPT_PATHS: Readonly<Record<TargetPlatform, string>> = {
  unix: "/tmp/terraform_%RAND%.sh",
  windows: "C:/windows/temp/terraform_%RAND%.cmd",
};

function address(given: Arguments, prefix: string, defaultPort: number): Address {
  const host = given.text(`${prefix}host`)?.trim().replace(/^\[(.*)\]$/, "$1") ||
    given.refuse(`The connection's "${prefix}host" is empty`);
  if (/[\s/@]/.test(host)) given.refuse(`"${prefix}host" must be a name or an IP address, and nothing more`);
  const port = given.count(`${prefix}port`) || defaultPort;
  return port > 65_535 ? given.refuse(`"${prefix}port" must be at most 65535`) : { host, port };
}

/** A bastion takes from the target whatever it does not set, except the host key. */
function hop(given: Arguments, prefix: string, defaults: Omit<Hop, "host" | "hostKeys">): Hop {
  const text = (name: string): string | undefined => given.text(prefix + name);
  const [certificate, hostKey] = [text("certificate"), text("host_key")];
  const privateKey = text("private_key") ?? (certificate && given.text("private_key"));
  if (certificate && !privateKey) given.refuse(`"${prefix}certificate" needs "${prefix}private_key"`);
  const hostKeys = blobsIn(hostKey ?? "");
  if (hostKey && hostKeys.length === 0) {
    given.refuse(`"${prefix}host_key" is not a public key such as "ssh-ed25519 AAAA..."`);
  }
  return {
    ...address(given, prefix, defaults.port),
    user: text("user") ?? defaults.user,
    password: text("password") ?? defaults.password,
    identities: privateKey ? identitiesOfKey(privateKey, certificate, prefix) : defaults.identities,
    hostKeys,
  };
}

function proxy(given: Arguments): ProxySettings {
  const scheme = given.choice("proxy_scheme", ["http", "https", "socks5"]) ?? "http";
  return {
    ...address(given, "proxy_", PROXY_PORTS[scheme]),
    scheme,
    user: given.text("proxy_user_name"),
    password: given.text("proxy_user_password"),
  };
}

function agent(given: Arguments): AgentSettings | undefined {
  const { SSH_AUTH_SOCK } = given.env;
  if (!(given.has("agent") ? given.flag("agent") : SSH_AUTH_SOCK)) return undefined;
  const socket = SSH_AUTH_SOCK ||
    (IS_WINDOWS ? WINDOWS_AGENT : given.refuse('"agent" is true, but SSH_AUTH_SOCK is not set'));
  const name = given.text("agent_identity");
  return { socket, preferred: name === undefined ? undefined : { name, path: given.resolve(name) } };
}

/** Terraform and OpenTofu use the default for a timeout that they cannot read, such as `300`. */
function timeoutMs(given: Arguments, warn: (line: string) => void): number {
  const text = given.text("timeout");
  const parsed = text === undefined ? DEFAULT_TIMEOUT_MS : parseDurationMs(text);
  if (parsed === undefined) warn('"timeout" is not a duration such as "30s", so the default of 5m applies.');
  return Math.min(Math.ceil(parsed ?? DEFAULT_TIMEOUT_MS), MAX_DELAY_MS);
}

export function connectionSettings(given: Arguments, warn: (line: string) => void): ConnectionSettings {
  const target = hop(given, "", { port: 22, user: "root", identities: [] });
  const platform = given.choice("target_platform", ["unix", "windows"]) ?? "unix";
  return {
    target,
    bastion: given.has("bastion_host") ? hop(given, "bastion_", target) : undefined,
    proxy: given.has("proxy_host") ? proxy(given) : undefined,
    agent: agent(given),
    platform,
    scriptPath: given.text("script_path") ?? SCRIPT_PATHS[platform],
    timeoutMs: timeoutMs(given, warn),
  };
}

/** What Terraform and OpenTofu print before each attempt to connect. */
export function connectingLines({ target, bastion, proxy, agent, platform }: ConnectionSettings): string[] {
  const describe = ({ host, user, password, identities, hostKeys }: Hop): string[] => [
    `  Host: ${host}`,
    `  User: ${user}`,
    `  Password: ${password !== undefined}`,
    `  Private key: ${identities.length > 0}`,
    `  Certificate: ${identities.length > 1}`,
    `  SSH Agent: ${agent !== undefined}`,
    `  Checking Host Key: ${hostKeys.length > 0}`,
  ];
  const lines = [
    "Connecting to remote host via SSH...",
    ...describe(target),
    `  Target Platform: ${platform}`,
  ];
  if (bastion) lines.push("Using configured bastion host...", ...describe(bastion));
  if (!proxy) return lines;
  return [
    ...lines,
    "Using configured proxy host...",
    `  ProxyHost: ${proxy.host}`,
    `  ProxyPort: ${proxy.port}`,
    `  ProxyUserName: ${proxy.user ?? ""}`,
    `  ProxyUserPassword: ${proxy.password !== undefined}`,
  ];
}
