import { MAX_DELAY_MS } from "../../abort/mod.ts";
import { processEnvironment } from "../../platform/mod.ts";
import { REQUEST_TIMING, type RequestTiming } from "../../storage/mod.ts";
import type { Pacing } from "../backend.ts";

/** Few snapshots keep a version history readable, and 20 journal writes a second stay under rate limits. */
export const REMOTE_PACING: Pacing = { snapshotDelayMs: 20_000, snapshotTimeShare: 1, commitIntervalMs: 50 };

/**
 * `TF_STATE_PERSIST_INTERVAL` can put more seconds between snapshots. As in Terraform, a value that is lower or
 * no whole number leaves the default.
 */
export function remotePacing(): Pacing {
  const seconds = processEnvironment().TF_STATE_PERSIST_INTERVAL ?? "";
  const wantedMs = /^\d+$/.test(seconds) ? Math.min(Number(seconds) * 1000, MAX_DELAY_MS) : 0;
  return { ...REMOTE_PACING, snapshotDelayMs: Math.max(REMOTE_PACING.snapshotDelayMs, wantedMs) };
}

/** The durations of a remote backend. Tests make them short. */
export interface Timing extends RequestTiming {
  /** How long a lock may go without renewal before another run takes it over. */
  readonly leaseMs: number;
  /** How long a run that has opened the state waits for a store that is down. */
  readonly patienceMs: number;
}

export const REMOTE_TIMING: Timing = { ...REQUEST_TIMING, leaseMs: 30_000, patienceMs: 600_000 };
