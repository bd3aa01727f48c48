import { sleep } from "../abort/mod.ts";
import { messageOf } from "../diagnostics/mod.ts";
import type { HttpReply, HttpRequest, HttpSender } from "../platform/network/http.ts";
import { isPermanentFault } from "../platform/network/faults.ts";
import { AzureError, isTransientStatus } from "./errors.ts";

/** The pause before each retry of a request that failed with this status. */
type RetrySchedule = (status: number) => readonly number[];

const BRIEF_PAUSES_MS = [200, 400, 800];
const MAX_PAUSE_MS = 30_000;

/** Key Vault counts requests over ten seconds, and asks for these pauses. */
const SERVICE_RETRIES: RetrySchedule = (status) =>
  status === 429 ? [1000, 2000, 4000, 8000, 16_000] : isTransientStatus(status) ? BRIEF_PAUSES_MS : [];

/** While it is being updated, the instance metadata service answers 404 or 410, for up to 70 s. */
export const METADATA_RETRIES: RetrySchedule = (status) =>
  [404, 410].includes(status) || isTransientStatus(status) ? [2000, 6000, 14_000, 30_000, 30_000] : [];

/** Resource Manager and Key Vault nest an error. The token services and Azure DevOps do not. */
interface ErrorBody {
  readonly error?: string | { readonly code?: string; readonly message?: string };
  readonly error_description?: string;
  readonly message?: string;
}

function parse({ body }: HttpReply): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    return undefined;
  }
}

function reasonOf(reply: HttpReply): string {
  const { error, error_description, message } = (parse(reply) ?? {}) as ErrorBody;
  const parts = typeof error === "object"
    ? [error?.code, error?.message]
    : [error, error_description, message];
  return [reply.status, ...parts].filter(Boolean).join(": ").split(/\r?\n/)[0]!.replace(/\.$/, "");
}

/**
 * Sends a request that is safe to repeat, and returns the JSON of its answer. Throws an `AzureError` whose message
 * begins with `doing`.
 */
export async function callJson<T>(
  send: HttpSender,
  doing: string,
  request: HttpRequest,
  schedule: RetrySchedule = SERVICE_RETRIES,
): Promise<Partial<T>> {
  for (let tried = 0;; tried++) {
    const reply = await send(request).catch((thrown: Error) => thrown);
    const failed = reply instanceof Error;
    if (!failed && reply.status === 200) {
      const json = parse(reply);
      if (json && typeof json === "object") return json;
      throw new AzureError(`${doing}: the answer is not a JSON object`);
    }
    const pausesMs = failed ? (isPermanentFault(reply) ? [] : BRIEF_PAUSES_MS) : schedule(reply.status);
    const pauseMs = pausesMs[tried];
    if (pauseMs === undefined) {
      throw new AzureError(`${doing}: ${failed ? messageOf(reply) : reasonOf(reply)}`, pausesMs.length > 0);
    }
    const askedMs = failed ? 0 : Number(reply.headers["retry-after"]) * 1000;
    await sleep(Math.min(askedMs || pauseMs, MAX_PAUSE_MS));
  }
}
