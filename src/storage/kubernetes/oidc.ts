/** Logs in with a kubeconfig's `auth-provider: oidc`: an ID token, which a refresh token renews. */
import { resolve } from "node:path";
import { decodeText, messageOf } from "../../diagnostics/mod.ts";
import { type HttpRequest, type HttpSender, httpSender } from "../../platform/network/http.ts";
import { ifPossible } from "../../platform/mod.ts";
import type { ClusterContext } from "./cluster.ts";
import { type ClusterCredentials, refuseLogIn } from "./credentials.ts";
import type { AuthProvider } from "./kubeconfig.ts";
import { lockKubeconfig, type ProviderConfig } from "./token_cache.ts";

/** The members of the issuer's answers, be they its description, new tokens or an error. */
type IssuerAnswer = Partial<
  Record<"token_endpoint" | "id_token" | "refresh_token" | "error" | "error_description", string>
>;

/** A token counts as expired this much earlier, since clocks differ and a request takes time. */
const EXPIRY_MARGIN_MS = 10_000;

function refuse(problem: string): never {
  return refuseLogIn(`The kubeconfig's auth-provider "oidc" ${problem}.`);
}

/** 0 for what is no JSON Web Token. Only the API server checks the signature. */
function expiryOf(token: string | undefined): number {
  const claims = Buffer.from(token?.split(".")[1] ?? "", "base64url").toString();
  return ifPossible(() => JSON.parse(claims).exp * 1000 - EXPIRY_MARGIN_MS) || 0;
}

/** As in kubectl, this path starts at the working folder, unlike the other paths of a kubeconfig. */
async function issuerAuthority(config: ProviderConfig, dir: string): Promise<string | undefined> {
  const { "idp-certificate-authority-data": data, "idp-certificate-authority": path } = config;
  if (data) return Buffer.from(data, "base64").toString();
  return path && await Deno.readFile(resolve(dir, path)).then((bytes) => decodeText(bytes, path))
    .catch((thrown) => refuse(`cannot read "idp-certificate-authority": ${messageOf(thrown)}`));
}

async function ask(send: HttpSender, request: HttpRequest): Promise<IssuerAnswer & { status: number }> {
  const { status, body } = await send(request)
    .catch((thrown) => refuse(`cannot reach ${request.url.origin}: ${messageOf(thrown)}`));
  return { ...ifPossible(() => JSON.parse(new TextDecoder().decode(body))), status };
}

async function tokenEndpoint(send: HttpSender, issuer: string = ""): Promise<URL> {
  const url = URL.parse(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`);
  if (!url || !/^https?:$/.test(url.protocol)) refuse('needs an https URL as "idp-issuer-url"');
  const { status, token_endpoint = "" } = await ask(send, { method: "GET", url });
  const endpoint = URL.parse(token_endpoint);
  // The refresh token never goes from TLS to plain HTTP.
  if (endpoint && ["https:", url.protocol].includes(endpoint.protocol)) return endpoint;
  return refuse(`finds no https "token_endpoint" at ${url.origin}${url.pathname}, which answers ${status}`);
}

/** The issuer's answer to the refresh token. */
async function refresh(config: ProviderConfig, { dir, env, timing }: ClusterContext): Promise<IssuerAnswer> {
  const { "client-id": id = refuse('needs a "client-id"'), "client-secret": secret } = config;
  const ca = await issuerAuthority(config, dir);
  const send = httpSender(env, timing.requestTimeoutMs, ca ? { ca } : {});
  const url = await tokenEndpoint(send, config["idp-issuer-url"]);
  const grant = { grant_type: "refresh_token", refresh_token: config["refresh-token"]! };
  const post = (fields: object, headers: object = {}): ReturnType<typeof ask> =>
    ask(send, {
      method: "POST",
      url,
      headers: {
        "content-type": "application/x-www-form-urlencoded",
        accept: "application/json",
        ...headers,
      },
      body: Buffer.from(`${new URLSearchParams({ ...grant, ...fields })}`),
    });
  // An issuer takes a client's secret either in a header or in the form, and a kubeconfig does not say which.
  const basic = secret && `Basic ${btoa([id, secret].map(encodeURIComponent).join(":"))}`;
  let answer = basic ? await post({}, { authorization: basic }) : await post({ client_id: id });
  if (secret && [400, 401].includes(answer.status) && answer.error !== "invalid_grant") {
    answer = await post({ client_id: id, client_secret: secret });
  }
  if (answer.status === 200) return answer;
  const reason = [answer.status, answer.error, answer.error_description].filter(Boolean).join(": ");
  const advice = answer.error === "invalid_grant" ? ". Log in to the issuer again" : "";
  return refuse(`cannot renew its token at ${url.origin}: ${reason.replace(/\.$/, "")}${advice}`);
}

/** Returns a function that gives the ID token. Each later call means that the last one expired or was refused. */
export function oidcLogIn(
  provider: AuthProvider,
  context: ClusterContext,
): () => Promise<ClusterCredentials> {
  let spent: string | undefined;
  /** The newest tokens, while the kubeconfig cannot take them. */
  let unsaved: ProviderConfig = {};
  const isUsable = (token: string | undefined): boolean => token !== spent && expiryOf(token) > Date.now();

  async function renewedToken(): Promise<string> {
    // Another run, or kubectl, may have used up the refresh token that was read at the start.
    using kubeconfig = await lockKubeconfig(provider);
    const config = { ...await kubeconfig.read(), ...unsaved };
    const { "id-token": token, "refresh-token": refreshToken } = config;
    if (isUsable(token) || (!refreshToken && expiryOf(token) > Date.now())) return token!;
    if (!refreshToken) {
      refuse('has neither a valid "id-token" nor a "refresh-token". Log in to the issuer again');
    }
    const { id_token, refresh_token } = await refresh(config, context);
    unsaved = { ...id_token && { "id-token": id_token }, "refresh-token": refresh_token || refreshToken };
    await kubeconfig.write(unsaved).then(() => unsaved = {}, (thrown) => {
      if (unsaved["refresh-token"] === refreshToken) return;
      process.stderr.write(
        `Warning: The new refresh token cannot be saved in ${provider.path}, so you may have to log in again ` +
          `after this run: ${messageOf(thrown)}\n`,
      );
    });
    return id_token || refuse('got no ID token from its issuer. Log in again with the scope "openid"');
  }

  return async () => {
    const first = spent === undefined && provider.config["id-token"];
    spent = first && isUsable(first) ? first : await renewedToken();
    return { token: spent, expiresMs: expiryOf(spent) };
  };
}
