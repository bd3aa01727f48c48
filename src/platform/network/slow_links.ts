/** How much time a slow network gets, so that a timeout ends only what would never finish. */
import { getDefaultAutoSelectFamilyAttemptTimeout, setDefaultAutoSelectFamilyAttemptTimeout } from "node:net";

/** An upload is written in pieces of this size, since only a write that ends shows progress. */
export const UPLOAD_PIECE_BYTES: number = 1 << 16;
/** What the slowest link sends in one timeout. With the usual 15 s, that is 35 kB a second. */
const BYTES_PER_TIMEOUT = 1 << 19;
/** How much the system and a nearby proxy may accept before they have passed any of it on. */
const MAX_BUFFERED_BYTES = 8 << 20;
/** Enough for a satellite link's round trip, after a first packet that was lost and sent again a second later. */
const ADDRESS_LIMIT_MS = 2500;

/** How long to wait for the answer to `sizeBytes` that are sent without any sign of progress. */
export function sendingLimitMs(timeoutMs: number, sizeBytes: number): number {
  return timeoutMs * (1 + Math.floor(sizeBytes / BYTES_PER_TIMEOUT));
}

/** How long an upload may be silent once it has written `sizeBytes`, which may still be on their way. */
export function silenceLimitMs(timeoutMs: number, sizeBytes: number): number {
  return sendingLimitMs(timeoutMs, Math.min(sizeBytes, MAX_BUFFERED_BYTES));
}

/**
 * `node:net` tries the addresses of a host in turn, and abandons each but the last after half a second. On a
 * slower link only the last can connect, and that is often an IPv6 address with no route. The limit is raised for
 * the whole process, since libraries and proxy tunnels open sockets that take no options.
 */
export function waitForDistantHosts(): void {
  setDefaultAutoSelectFamilyAttemptTimeout(
    Math.max(ADDRESS_LIMIT_MS, getDefaultAutoSelectFamilyAttemptTimeout()),
  );
}
