/** The proxies and certificate authorities with which a block reaches AWS. */
import type { NodeHttpHandler } from "@smithy/node-http-handler";
import { messageOf } from "../diagnostics/mod.ts";
import { trustedAuthorities } from "../platform/mod.ts";
import { connectionPool } from "../platform/network/connection_pool.ts";
import { parseProxy, proxiesByRules, type ProxyRules } from "../platform/network/proxies.ts";
import type { Arguments, Refuse } from "../values/mod.ts";

export interface TransportSettings extends ProxyRules {
  readonly caBundlePath?: string;
  readonly insecure: boolean;
}

/** An empty argument means no proxy, whatever the environment says. */
function proxySetting(given: Arguments, name: string): string | undefined {
  const text = given.literal(name) ?? given.text(name, name.toUpperCase(), name);
  try {
    if (text?.trim()) parseProxy(text, `"${name}" or ${name.toUpperCase()}`);
    return text;
  } catch (thrown) {
    return given.refuse(`${messageOf(thrown)}.`);
  }
}

/** As in Terraform, the argument `http_proxy` also serves for HTTPS if nothing else does. Its variable does not. */
export function transportSettings(given: Arguments): TransportSettings {
  const httpProxy = proxySetting(given, "http_proxy");
  return {
    caBundlePath: given.path("custom_ca_bundle", "AWS_CA_BUNDLE"),
    insecure: given.flag("insecure"),
    httpProxy,
    httpsProxy: proxySetting(given, "https_proxy") ?? (given.has("http_proxy") ? httpProxy : undefined),
    noProxy: given.text("no_proxy", "NO_PROXY", "no_proxy"),
  };
}

/** The certificates to trust, as PEM: the user's bundle, which replaces those of the system. */
export async function readAuthorities(
  { caBundlePath: path }: TransportSettings,
  refuse: Refuse,
): Promise<string> {
  if (!path) return (await trustedAuthorities()).join("\n");
  const text = await Deno.readTextFile(path).catch((thrown) =>
    refuse(`"custom_ca_bundle" (or AWS_CA_BUNDLE) cannot be read: ${messageOf(thrown)}`)
  );
  if (text.includes("-----BEGIN CERTIFICATE-----")) return text;
  return refuse(
    `"custom_ca_bundle" (or AWS_CA_BUNDLE) names ${path}, which holds no PEM certificate.`,
  );
}

export async function requestHandler(
  settings: TransportSettings,
  timeoutMs: number,
  refuse: Refuse,
): Promise<NodeHttpHandler> {
  const { PooledHandler } = await import("./pooled_handler.ts");
  const tls = { ca: await readAuthorities(settings, refuse), insecure: settings.insecure };
  return new PooledHandler(connectionPool(proxiesByRules(settings), tls), timeoutMs);
}
