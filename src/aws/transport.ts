/** The proxies and certificate authorities with which a block reaches AWS. */
import type { NodeHttpHandler } from "@smithy/node-http-handler";
import { messageOf } from "../diagnostics/mod.ts";
import { adjustAgent, unproxiedHosts } from "../platform/http.ts";
import { trustedAuthorities } from "../platform/mod.ts";
import type { Arguments, Refuse } from "../values/mod.ts";

export interface TransportSettings {
  readonly caBundlePath?: string;
  readonly insecure: boolean;
  readonly httpProxy?: string;
  readonly httpsProxy?: string;
  readonly noProxy?: string;
}

export function transportSettings(given: Arguments): TransportSettings {
  return {
    caBundlePath: given.path("custom_ca_bundle", "AWS_CA_BUNDLE"),
    insecure: given.flag("insecure"),
    httpProxy: given.url("http_proxy", ["HTTP_PROXY", "http_proxy"], "http"),
    httpsProxy: given.url("https_proxy", ["HTTPS_PROXY", "https_proxy"], "http"),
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
  const [{ UploadHandler }, { Agent: HttpAgent }, { Agent: HttpsAgent }] = await Promise.all([
    import("./upload_handler.ts"),
    import("node:http"),
    import("node:https"),
  ]);
  const { httpProxy, httpsProxy } = settings;
  const proxyEnv = {
    HTTP_PROXY: httpProxy,
    HTTPS_PROXY: httpsProxy,
    NO_PROXY: unproxiedHosts(settings.noProxy),
  };
  const shared = { keepAlive: true, ...(httpProxy || httpsProxy) && { proxyEnv } };
  return new UploadHandler({
    connectionTimeout: timeoutMs,
    socketTimeout: timeoutMs,
    httpAgent: adjustAgent(new HttpAgent(shared)),
    httpsAgent: adjustAgent(
      new HttpsAgent({
        ...shared,
        rejectUnauthorized: !settings.insecure,
        ca: await readAuthorities(settings, refuse),
      }),
    ),
  });
}
