/** Idempotency tokens. AWS answers a repeated request that has the same token with the object of the first. */
import { Readable } from "node:stream";
import type { Call } from "../call.ts";
import type { CallRecord } from "./log.ts";

const HOUR_MS = 3_600_000;

/** Whether AWS still knows the token of this call. EC2 keeps one for a day, and ACM only for an hour. */
export function isHonoured({ name, token, at_ms: sentMs }: CallRecord): boolean {
  // A reference stays with its object for good.
  if (token?.[0] === "CallerReference") return true;
  return Date.now() - sentMs < (name.startsWith("ec2 ") ? 24 * HOUR_MS : HOUR_MS);
}

/** `call` with the token `recorded` in place of `current`, wherever that stands. It has to be signed anew. */
export function withToken(call: Call, current: string, recorded: string): Call {
  const replace = (text: string): string =>
    text.replaceAll(current, () => recorded).replaceAll(
      encodeURIComponent(current),
      () => encodeURIComponent(recorded),
    );
  const headers = Object.entries(call.headers).map(([name, value]) => [name, replace(`${value}`)]);
  const body = call.body instanceof Readable
    ? call.body
    : Buffer.from(replace(call.body.toString("latin1")), "latin1");
  return { ...call, target: replace(call.target), headers: Object.fromEntries(headers), body };
}
