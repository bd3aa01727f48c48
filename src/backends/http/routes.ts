/** Requests to the routes that `holdfast serve` has beside Terraform's. docs/server.md describes them. */
import type { HttpReply } from "../../platform/network/http.ts";
import { TransientError } from "../../storage/mod.ts";
import type { Stored } from "../backend.ts";
import { displayUrl, type HttpClient, PROTOCOL_HEADER } from "./client.ts";
import type { Endpoint } from "./settings.ts";
import { checkDigest } from "./state.ts";

export const NO_JOURNAL = "none";
export const CONDITION_FAILED = 409;
export const LOCK_GONE = 410;
export const LOCKED = 423;

export interface RouteRequest {
  readonly method: string;
  readonly route: string;
  /** What is undefined is left out. */
  readonly query?: Readonly<Record<string, string | number | undefined>>;
  readonly body?: Uint8Array;
}

/** What the server holds, and the conditions under which it can be replaced. */
export interface ServedState {
  readonly stored: Stored;
  readonly version: number;
  readonly journalId: string;
}

export function unlockRoute({ settings }: HttpClient): Endpoint {
  return { method: "UNLOCK", url: settings.address };
}

export function routeUrl({ settings }: HttpClient, route: string): URL {
  const url = new URL(settings.address);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/-/${route}`;
  return url;
}

/** Sends once. Returns a reply whose status is 200 or one of `refusals`, and throws for any other. */
export async function call(
  client: HttpClient,
  { method, route, query = {}, body }: RouteRequest,
  refusals: readonly number[] = [],
): Promise<HttpReply> {
  const url = routeUrl(client, route);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.search += `${url.search && "&"}${name}=${encodeURIComponent(value)}`;
  }
  const reply = await client.send({ method, url }, body);
  const understood = reply.status === 200 || refusals.includes(reply.status);
  // A proxy may answer for a server that is down, and its 200 has stored nothing.
  if (!reply.headers[PROTOCOL_HEADER] && (understood || reply.status === 404)) {
    throw new TransientError(`${client.describe(reply)}, without the header of holdfast serve`);
  }
  if (!understood) throw new Error(client.describe(reply));
  return reply;
}

function textIn({ headers }: HttpReply, name: string, form: RegExp): string {
  const text = headers[name.toLowerCase()];
  if (typeof text === "string" && form.test(text)) return text;
  throw new Error(`its answer has no valid ${name} header`);
}

export function versionIn(reply: HttpReply): number {
  return Number(textIn(reply, "Holdfast-Version", /^\d+$/));
}

/** The journal is not a file that a person could edit, so its repair goes through the server's routes. */
function mendingByRoutes(
  client: HttpClient,
  stateLength: number,
  journalId: string,
  goodLines: number,
): string {
  const curl = (route: string, query: string = ""): string =>
    `curl -f -u ":$TF_HTTP_PASSWORD" '${displayUrl(routeUrl(client, route))}${query}'`;
  const replacing = curl("journal", `?over=${journalId}&journal=${crypto.randomUUID()}`);
  const [outcome, change] = goodLines === 0
    ? ["remove the journal", `${curl("journal", `?over=${journalId}`)} -X DELETE`]
    : [
      `cut the journal down to its first ${goodLines} lines`,
      `tail -c +${stateLength + 1} stored.txt | head -n ${goodLines} | ${replacing} -X PUT --data-binary @-`,
    ];
  return `These commands keep a copy of the state and the journal, and ${outcome}:\n\n` +
    `  ${curl("stored")} -o stored.txt &&\n  ${change}\n\n` +
    'Then run "holdfast recover", and import what the dropped lines at the end of stored.txt name. If the ' +
    'server answers 423, a killed run still has the lock: run "holdfast recover" first, which frees it.';
}

export async function getStored(client: HttpClient): Promise<ServedState> {
  const reply = await call(client, { method: "GET", route: "stored" });
  checkDigest(reply);
  const { body } = reply;
  const length = Number(textIn(reply, "Holdfast-State-Length", /^\d+$/));
  const journalId = textIn(reply, "Holdfast-Journal", /^[a-z\d-]+$/);
  if (length > body.length) throw new TransientError(`it sent ${body.length} of the state's ${length} bytes`);
  const journal = {
    bytes: body.subarray(length),
    location: `the journal of ${client.location}`,
    mending: (goodLines: number): string => mendingByRoutes(client, length, journalId, goodLines),
  };
  const stored = {
    state: length > 0 ? body.subarray(0, length) : undefined,
    journal: journalId === NO_JOURNAL ? undefined : journal,
  };
  return { stored, version: versionIn(reply), journalId };
}
