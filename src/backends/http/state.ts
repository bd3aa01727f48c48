import { fail } from "../../diagnostics/mod.ts";
import { md5 } from "../../platform/mod.ts";
import type { HttpReply } from "../../platform/network/http.ts";
import { TransientError } from "../../storage/mod.ts";
import { type HttpClient, succeeded } from "./client.ts";

export function checkDigest({ body, headers }: HttpReply): void {
  const promised = String(headers["content-md5"]);
  if (/^[\w+/]{22}==$/.test(promised) && promised !== md5(body)) {
    throw new TransientError(
      `the state has the MD5 digest ${md5(body)}, but the server announced ${promised}`,
    );
  }
}

/** Servers say "no state" with 404, 204 or an empty 200. */
export async function getState(client: HttpClient): Promise<Uint8Array | undefined> {
  const reply = await client.send({ method: "GET", url: client.settings.address });
  if (reply.status === 404 || reply.status === 204) return undefined;
  if (reply.status !== 200) throw new Error(client.describe(reply));
  // Of a compressed answer, servers disagree on what the digest covers.
  if (!reply.headers["content-encoding"]) checkDigest(reply);
  return reply.body.length > 0 ? reply.body : undefined;
}

export function refuseChangedState(location: string): never {
  fail(
    "Another run changed the state",
    `${location} is no longer what this run read or wrote, so it was not overwritten. ` +
      "Run a new plan when the other run has ended.",
  );
}

export async function postState(
  client: HttpClient,
  bytes: Uint8Array,
  lockId: string | undefined,
): Promise<void> {
  const url = new URL(client.settings.address);
  if (lockId !== undefined) url.search += `${url.search && "&"}ID=${encodeURIComponent(lockId)}`;
  const reply = await client.send({ method: client.settings.updateMethod, url }, bytes);
  if (!succeeded(reply)) throw new Error(client.describe(reply));
}

/** Some servers keep the JSON and not its bytes. */
export function sameState(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  if (!a || !b) return a === b;
  if (Buffer.compare(a, b) === 0) return true;
  try {
    const [first, second] = [a, b].map((bytes): unknown => JSON.parse(new TextDecoder().decode(bytes)));
    return process.getBuiltinModule("node:util").isDeepStrictEqual(first, second);
  } catch {
    return false;
  }
}
