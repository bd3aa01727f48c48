/** The requests, answers and errors that all of Google's JSON APIs share. */
import { messageOf } from "../diagnostics/mod.ts";
import type { HttpReply, HttpRequest } from "../platform/network/http.ts";
import { isPermanentFault, isTlsRefusal } from "../platform/network/faults.ts";

interface Failure {
  readonly status?: number;
  readonly reason?: string;
  readonly isTransient: boolean;
  readonly mayHaveRun: boolean;
}

/** The body of an error. Cloud Storage has `errors`, and newer APIs have `status`. */
interface ErrorBody {
  readonly message?: string;
  readonly status?: string;
  readonly errors?: readonly { readonly reason?: string }[];
}

const MAX_QUOTED_LENGTH = 500;

/** A request to a Google API failed. The message is one line, without a full stop. */
export class GoogleError extends Error {
  /** The HTTP status of the API's answer, if there was one. */
  readonly status: number | undefined;
  /** The API's code for the error, such as `notFound`, or empty. */
  readonly reason: string;
  /** Whether the same request may succeed later. */
  readonly isTransient: boolean;
  /** Whether the request may have taken effect all the same. */
  readonly mayHaveRun: boolean;

  constructor(message: string, { status, reason = "", isTransient, mayHaveRun }: Failure) {
    super(message.replace(/[\p{C}\s]+/gu, " ").trim().slice(0, MAX_QUOTED_LENGTH).replace(/\.$/, ""));
    this.status = status;
    this.reason = reason;
    this.isTransient = isTransient;
    this.mayHaveRun = mayHaveRun;
  }
}

export function isTransientStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

function errorBodyOf({ headers, body }: HttpReply): ErrorBody {
  const text = new TextDecoder().decode(body);
  try {
    return { ...JSON.parse(text).error };
  } catch {
    // A download's error is one line of text. A proxy's may be a whole page.
    return { message: /<html|<!doctype/i.test(text) ? headers["content-type"] : text };
  }
}

/** The body of a success. Any other answer is thrown as a `GoogleError`. */
export function bodyOf(reply: HttpReply): Uint8Array {
  const { status } = reply;
  if (status < 300) return reply.body;
  const body = errorBodyOf(reply);
  const reason = String(body.errors?.[0]?.reason ?? body.status ?? "");
  throw new GoogleError(`${status}${reason && ` ${reason}`}: ${body.message || "no reason given"}`, {
    status,
    reason,
    isTransient: isTransientStatus(status) || /^(user)?RateLimitExceeded$/i.test(reason),
    mayHaveRun: status === 408 || status >= 500,
  });
}

/** For a request that got no answer. */
export function errorOfNetwork(thrown: unknown): GoogleError {
  const refused = isPermanentFault(thrown);
  const isUntrusted = thrown instanceof Error && isTlsRefusal(thrown);
  const advice = isUntrusted ? ". To trust another authority, set SSL_CERT_FILE" : "";
  return new GoogleError(messageOf(thrown) + advice, {
    isTransient: !refused,
    mayHaveRun: !refused,
  });
}

/** Parses the body of a successful answer. */
export function jsonOf<T>(body: Uint8Array): T {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    throw new GoogleError("the answer is not JSON", { isTransient: true, mayHaveRun: true });
  }
}

export function jsonRequest(method: string, url: URL, content: unknown): HttpRequest {
  const headers = { "content-type": "application/json" };
  return { method, url, headers, body: Buffer.from(JSON.stringify(content)) };
}
