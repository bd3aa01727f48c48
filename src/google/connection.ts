import { sleep } from "../abort/mod.ts";
import { coreLog, fail, messageOf } from "../diagnostics/mod.ts";
import { type HttpReply, type HttpRequest, httpSender } from "../platform/network/http.ts";
import type { SenderFactory } from "./auth_client.ts";
import { bodyOf, errorOfNetwork, GoogleError, isTransientStatus } from "./json_api.ts";
import { type GoogleLoginSettings, LOGIN_ADVICE } from "./login_settings.ts";

/** Sends a request once, with credentials. Returns the body of a success, or throws a `GoogleError`. */
export type GoogleConnection = (request: HttpRequest) => Promise<Uint8Array>;

interface ConnectionTiming {
  readonly retryDelayMs: number;
  readonly requestTimeoutMs: number;
}

/** Gives the headers that carry a token. With `anew`, it does not use the token that it has kept. */
type Authorize = (anew?: boolean) => Promise<Record<string, string>>;

const LOGIN_RETRIES = 2;

async function authorizer(login: GoogleLoginSettings, senderWith: SenderFactory): Promise<Authorize> {
  const { source, impersonate } = login;
  if (!source) return () => Promise.resolve({});
  if (source.kind === "token" && !impersonate) {
    return () => Promise.resolve({ authorization: `Bearer ${source.token}` });
  }
  const { createAuthClient } = await import("./auth_client.ts");
  let client: ReturnType<typeof createAuthClient> | undefined;
  let pending: Promise<Headers> | undefined;
  return async (anew) => {
    if (anew || !client) client = createAuthClient(source, login, senderWith);
    pending ??= client.getRequestHeaders().finally(() => pending = undefined);
    return Object.fromEntries(await pending);
  };
}

function refuseLogin({ source, impersonate }: GoogleLoginSettings, thrown: unknown): never {
  const problem = messageOf(thrown).replace(/\.$/, "");
  return fail(
    `Cannot log in to Google Cloud${impersonate ? ` as ${impersonate}` : ""}`,
    source?.kind === "metadata"
      ? `No credentials are set, so holdfast used the metadata server: ${problem}. ${LOGIN_ADVICE}`
      : `${source?.kind === "file" ? source.origin : '"access_token"'} does not work: ${problem}.`,
  );
}

/** Logs in at once, so that wrong or missing credentials show before anything else is tried. */
export async function connectToGoogle(
  login: GoogleLoginSettings,
  timing: ConnectionTiming,
): Promise<GoogleConnection> {
  const senderWith: SenderFactory = (tls) => httpSender(login.env, timing.requestTimeoutMs, tls);
  const send = senderWith();
  const authorize = await authorizer(login, senderWith);
  for (let tried = 0;; tried++) {
    try {
      await authorize();
      break;
    } catch (thrown) {
      const { status } = thrown as { status?: number };
      if (tried === LOGIN_RETRIES || (status && !isTransientStatus(status))) refuseLogin(login, thrown);
      await sleep(timing.retryDelayMs * 2 ** tried);
    }
  }
  const attempt = async (request: HttpRequest, anew: boolean): Promise<HttpReply> => {
    const credentials = await authorize(anew).catch((thrown) => {
      // The source of the credentials has worked before, so its failure counts as transient.
      const failure = { isTransient: true, mayHaveRun: false };
      throw new GoogleError(`renewing the Google credentials: ${messageOf(thrown)}`, failure);
    });
    const reply = await send({ ...request, headers: { ...request.headers, ...credentials } })
      .catch((thrown) => Promise.reject(errorOfNetwork(thrown)));
    coreLog().debug?.(`${request.method} ${request.url.origin}${request.url.pathname}: ${reply.status}`);
    return reply;
  };
  return async (request) => {
    const reply = await attempt(request, false);
    // A token may be revoked, or expire early by this machine's clock. The request was not carried out.
    return bodyOf(reply.status === 401 ? await attempt(request, true) : reply);
  };
}
