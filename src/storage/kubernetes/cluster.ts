/** The connection to an API server: it logs in, and does so again when the credentials expire. */
import type { OutgoingHttpHeaders } from "node:http";
import { fail, messageOf } from "../../diagnostics/mod.ts";
import type { Environment } from "../../platform/mod.ts";
import { type ConnectionPool, connectionPool } from "../../platform/network/connection_pool.ts";
import { isPermanentFault } from "../../platform/network/faults.ts";
import { type HttpReply, type HttpRequest, sendRequest } from "../../platform/network/http.ts";
import { parseProxy, proxiesOf } from "../../platform/network/proxies.ts";
import type { Refuse } from "../../values/mod.ts";
import { TransientError } from "../errors.ts";
import type { RequestTiming } from "../retry.ts";
import { type ClusterCredentials, refuseLogIn } from "./credentials.ts";
import { type ExecPlugin, runExecPlugin } from "./exec_plugin.ts";
import type { AuthProvider } from "./kubeconfig.ts";
import { oidcLogIn } from "./oidc.ts";

/** What a kubeconfig says about one cluster and one user. Certificates and keys are PEM. */
export interface ClusterSettings {
  readonly server?: string;
  readonly ca?: string;
  readonly insecure?: boolean;
  /** The name to expect in the server's certificate, if it is not the server's host. */
  readonly serverName?: string;
  /** Used whatever `NO_PROXY` says, and for this machine too. */
  readonly proxy?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly token?: string;
  readonly tokenFile?: string;
  readonly username?: string;
  readonly password?: string;
  readonly exec?: ExecPlugin;
  readonly authProvider?: AuthProvider;
  readonly impersonation?: Readonly<Record<string, string[]>>;
}

export interface Cluster {
  /** Ends with a slash, and holds no secret. */
  readonly server: URL;
  /** Sends a request with credentials. It throws a `TransientError` if there is no answer. */
  send(request: HttpRequest): Promise<HttpReply>;
}

export interface ClusterContext {
  /** Where an exec plugin runs. */
  readonly dir: string;
  readonly env: Environment;
  readonly timing: RequestTiming;
}

/** The kubelet replaces a service account's token long before it expires. */
const TOKEN_FILE_MS = 60_000;

function serverOf({ server, ca, cert, insecure }: ClusterSettings, refuse: Refuse): URL {
  if (!server) {
    refuse('No cluster is named. Set "config_path", "config_paths", "in_cluster_config" or "host".');
  }
  const url = URL.parse(
    server.includes("://") ? server : `${ca || cert || insecure ? "https" : "http"}://${server}`,
  );
  if (!url || !/^https?:$/.test(url.protocol)) {
    refuse('"host", or the kubeconfig\'s "server", must be an http or https URL.');
  }
  // A gateway such as Rancher's serves a cluster under a path.
  return new URL(url.origin + url.pathname.replace(/\/*$/, "/"));
}

function requireUsable(settings: ClusterSettings, refuse: Refuse): void {
  const { ca, insecure, cert, key, token, tokenFile, username, proxy } = settings;
  if (ca && insecure) refuse('"insecure" and a certificate authority exclude each other. Keep one.');
  if (!cert !== !key) refuse("A client certificate and its key must be given together.");
  if ((token || tokenFile) && username) refuse("A token and a username exclude each other. Keep one.");
  const pems = { "certificate authority": ca, "client certificate": cert, "client key": key };
  for (const [name, pem] of Object.entries(pems)) {
    if (pem && !pem.includes("-----BEGIN ")) {
      refuse(`The ${name} is not PEM. If it is Base64, decode it first.`);
    }
  }
  if (proxy && !/^(https?|socks5):$/.test(URL.parse(proxy)?.protocol ?? "")) {
    refuse('"proxy_url", or the kubeconfig\'s "proxy-url", must be an http, https or socks5 URL.');
  }
}

type LogIn = () => Promise<ClusterCredentials>;

async function readTokenFile(path: string): Promise<ClusterCredentials> {
  const token = await Deno.readTextFile(path).catch((thrown) => refuseLogIn(`${messageOf(thrown)}.`));
  return { token, expiresMs: Date.now() + TOKEN_FILE_MS };
}

/**
 * The source of credentials that can be renewed, if the settings use one. As in kubectl, a plugin runs only if there
 * are no other credentials, while an `auth-provider` adds its token to a client certificate.
 */
function renewableLogIn(settings: ClusterSettings, context: ClusterContext): LogIn | undefined {
  const { token, tokenFile, username, cert, exec, authProvider } = settings;
  if (tokenFile) return () => readTokenFile(tokenFile);
  if (token || username) return undefined;
  if (exec) return cert ? undefined : () => runExecPlugin(exec, context.dir, context.env);
  if (authProvider?.name === "oidc") return oidcLogIn(authProvider, context);
  return authProvider && refuseLogIn(
    `Of the kubeconfig's auth-providers only "oidc" is left in Kubernetes. For "${authProvider.name}", use ` +
      "an exec plugin, such as kubelogin or gke-gcloud-auth-plugin.",
  );
}

/** One set of credentials, with the connections that use its certificate. */
interface Session {
  readonly pool: ConnectionPool;
  readonly headers: OutgoingHttpHeaders;
  expiresMs: number;
}

async function openSession(
  settings: ClusterSettings,
  logIn: LogIn | undefined,
  env: Environment,
): Promise<Session> {
  const { username, password = "", impersonation, ca, insecure, serverName: servername, proxy } = settings;
  const { token, cert, key, expiresMs } = { ...settings, expiresMs: Infinity, ...await logIn?.() };
  const authorization = token
    ? `Bearer ${token.trim()}`
    : username && `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
  if (/[^ -~]/.test(authorization ?? "")) {
    refuseLogIn("The token holds a line break or a sign that is not ASCII.");
  }
  const proxyFor = proxy ? () => parseProxy(proxy, '"proxy_url"') : proxiesOf(env);
  const headers = { "user-agent": "holdfast", ...impersonation, ...authorization && { authorization } };
  return { pool: connectionPool(proxyFor, { ca, insecure, servername, cert, key }), headers, expiresMs };
}

/** Logs in, but sends no request yet. */
export async function connectToCluster(
  settings: ClusterSettings,
  context: ClusterContext,
  refuse: Refuse,
): Promise<Cluster> {
  const server = serverOf(settings, refuse);
  requireUsable(settings, refuse);
  const logIn = renewableLogIn(settings, context);
  let session = await openSession(settings, logIn, context.env);
  let renewing: Promise<Session> | undefined;

  /** A log-in that has worked once may work again, so its failure must not end an apply at once. */
  function renew(): Promise<Session> {
    return renewing ??= openSession(settings, logIn, context.env).then(
      (renewed) => session = renewed,
      (thrown) => Promise.reject(new TransientError(messageOf(thrown), { cause: thrown })),
    ).finally(() => renewing = undefined);
  }

  async function sendIn({ pool, headers }: Session, request: HttpRequest): Promise<HttpReply> {
    try {
      const outgoing = { ...request, headers: { ...headers, ...request.headers } };
      return await sendRequest(outgoing, pool, context.timing.requestTimeoutMs);
    } catch (thrown) {
      const problem = `${server.origin}: ${messageOf(thrown)}`;
      if (isPermanentFault(thrown)) {
        fail("Cannot connect to the Kubernetes cluster", `${problem}.`);
      }
      throw new TransientError(problem, { cause: thrown });
    }
  }

  return {
    server,
    async send(request: HttpRequest): Promise<HttpReply> {
      const used = Date.now() < session.expiresMs ? session : await renew();
      const reply = await sendIn(used, request);
      if (reply.status !== 401 || !logIn) return reply;
      // The credentials have ended before their time.
      used.expiresMs = 0;
      return await sendIn(used === session ? await renew() : session, request);
    },
  };
}
