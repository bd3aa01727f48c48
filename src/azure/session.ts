import { coreLog, DiagnosticError, messageOf } from "../diagnostics/mod.ts";
import { type HttpSender, httpSender } from "../platform/network/http.ts";
import type { Arguments } from "../values/mod.ts";
import { type Cloud, findCloud } from "./cloud.ts";
import { chooseTokenSource } from "./credentials.ts";
import { AzureError } from "./errors.ts";
import { callJson } from "./json_call.ts";
import { AzureLoginSettings } from "./settings.ts";
import type { AccessToken, TokenSource } from "./token_source.ts";

/** Access to one Azure cloud. It logs in only when a token is first needed. Its methods throw `AzureError`. */
export interface AzureSession {
  readonly cloud: Cloud;
  readonly send: HttpSender;
  /** A token for `audience`, which is renewed before it expires. */
  token(audience: string): Promise<string>;
  /** The subscription in the settings, or else the one that the Azure CLI has selected. */
  subscription(): Promise<string>;
  /** Calls a JSON service with a token: a GET, or a POST of `body`. The call must be safe to repeat. */
  call<T>(doing: string, audience: string, url: string, body?: object): Promise<Partial<T>>;
}

/** The Azure CLI and Azure's library hand out a stored token until it has about five minutes left. */
const RENEW_BEFORE_MS = 4 * 60_000;

function loginError({ method }: TokenSource, thrown: unknown): Error {
  if (thrown instanceof DiagnosticError) return thrown;
  const reason = messageOf(thrown).split(/\r?\n/)[0]!.replace(/\.$/, "");
  return new AzureError(`logging in with ${method}: ${reason}`);
}

/** Keeps one audience's token. While that is still valid, a renewal holds up no request, and may fail. */
function renewing(source: TokenSource, audience: string): () => Promise<string> {
  let current: AccessToken | undefined;
  let pending: Promise<AccessToken> | undefined;
  const renew = (): Promise<AccessToken> =>
    pending ??= source.token(audience)
      .then((token) => current = token, (thrown) => Promise.reject(loginError(source, thrown)))
      .finally(() => pending = undefined);
  return async () => {
    const leftMs = (current?.expiresOnTimestamp ?? 0) - Date.now();
    if (!current || !(leftMs > RENEW_BEFORE_MS / 4)) return (await renew()).token;
    if (leftMs < RENEW_BEFORE_MS) renew().catch((thrown) => coreLog().warn?.(messageOf(thrown)));
    return current.token;
  };
}

/** A request fails once nothing has moved for `silenceMs`. */
export async function openAzure(given: Arguments, silenceMs: number): Promise<AzureSession> {
  const settings = new AzureLoginSettings(given);
  const send = httpSender(given.env, silenceMs);
  const cloud = await findCloud(settings, send);
  let chosen: TokenSource | undefined;
  const source = (): TokenSource => chosen ??= chooseTokenSource(settings, cloud, send);
  const tokens = new Map<string, () => Promise<string>>();
  const token = async (audience: string): Promise<string> => {
    if (!tokens.has(audience)) tokens.set(audience, renewing(source(), audience));
    return await tokens.get(audience)!();
  };
  return {
    cloud,
    send,
    token,
    subscription: async (): Promise<string> =>
      settings.text("subscription_id") ??
        await source().subscription?.().catch((thrown) => Promise.reject(loginError(source(), thrown))) ??
        settings.refuse("subscription_id", "is not set, and a call to Resource Manager needs it"),
    call: async <T>(doing: string, audience: string, url: string, body?: object): Promise<Partial<T>> =>
      await callJson<T>(send, doing, {
        url: new URL(url),
        method: body ? "POST" : "GET",
        headers: { authorization: `Bearer ${await token(audience)}`, "content-type": "application/json" },
        body: body && new TextEncoder().encode(JSON.stringify(body)),
      }),
  };
}
